/* Live rows and what `gpuprof watch` makes of them, from spools that the real writer is writing. */
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hdf5-schema/spool/writer.h"
#include "tests/unit/unit.h"
#include "views/watch/watch.h"

#define RANKS 4
#define ORIGIN_NS (1700000000 * GP_SECOND)
#define ALL_REDUCE 97
#define READ_SHARD 52
#define SYSTEM_CALL 1 /* as a line, and as its module */

struct task {
	struct gp_store store;
	struct gp_spool_writer writer;
	struct gp_task_row row;
	int64_t compute_ns, wall_ns[100];
};

static char folder[PATH_MAX];
static struct task tasks[RANKS + 1];
static struct gp_live live;
static struct gp_pulse pulse;

static void start(struct task *task, const char *step, int32_t number, int32_t rank)
{
	struct gp_names *names = &task->store.names;
	struct gp_job_row job = { .origin_unix_ns = ORIGIN_NS, .label = "7" };
	char stem[PATH_MAX];

	*task = (struct task){ .row = { .task_id = number,
					.host = "node",
					.state = "running",
					.exit_code = GP_UNKNOWN,
					.start_unix_ns = ORIGIN_NS } };
	gp_store_init(&task->store, GP_MIB);
	gp_store_put(&task->store, GP_TABLE_JOB, &job);
	gp_store_put(&task->store, GP_TABLE_STEP,
		     &(struct gp_step_row){ RANKS, .settings = gp_names_add(names, "summary") });
	gp_store_put(&task->store, GP_TABLE_TASK, &task->row);
	gp_store_put(&task->store, GP_TABLE_PROCESS,
		     &(struct gp_process_row){
			     .rank = rank, .pid = 100, .name = gp_names_add(names, "app") });
	gp_store_put(&task->store, GP_TABLE_PYTHON_FUNCTION,
		     &(struct gp_python_function_row){ 0, gp_names_add(names, "main"),
						       gp_names_add(names, "/train.py") });
	gp_store_put(&task->store, GP_TABLE_MODULE,
		     &(struct gp_module_row){ SYSTEM_CALL,
					      .path = gp_names_add(names, "[system call]") });
	gp_format(stem, sizeof(stem), "%s/%s.%d", folder, step, number);
	assert_int_equal(
		gp_spool_create(&task->writer, stem, &task->store, ORIGIN_NS, ORIGIN_NS, 0), 0);
}

/* The task spends some seconds at a line, and its GPU computes for a part of them. */
static void run(struct task *task, int64_t seconds, int32_t line, int64_t percent)
{
	struct gp_store *store = &task->store;
	struct gp_process_row process =
		*(struct gp_process_row *)store->tables[GP_TABLE_PROCESS].rows;
	int64_t ns = seconds * GP_SECOND, device = gp_names_add(&store->names, "GPU-0");
	struct gp_wall_line_row row = { .main_thread = 1,
					.module = line == SYSTEM_CALL,
					.address = line,
					.callee_module = GP_UNKNOWN,
					.number = line,
					.samples = 1,
					.wall_ns = task->wall_ns[line] += ns };

	GP_SET_TEXT(row.state, line == ALL_REDUCE ? "mpi" : "read");
	task->compute_ns += ns * percent / 100;
	process.end_ns = task->row.end_ns += ns;
	process.user_cpu_ns += ns / 4;
	gp_store_put(store, GP_TABLE_WALL_LINE, &row);
	gp_store_put(store, GP_TABLE_PROCESS, &process);
	gp_store_put(store, GP_TABLE_TASK, &task->row);
	gp_store_put(store, GP_TABLE_TIMELINE,
		     &(struct gp_timeline_row){ .device = device,
						.duration_ns = 1LL << 40,
						task->compute_ns,
						task->compute_ns,
						task->compute_ns });
	assert_int_equal(gp_spool_flush(&task->writer), 0);
}

static void finish(struct task *task, int exit_code)
{
	gp_task_set_state(&task->row, GP_TASK_EXITED);
	task->row.exit_code = exit_code;
	gp_store_put(&task->store, GP_TABLE_TASK, &task->row);
	assert_int_equal(gp_spool_close(&task->writer), 0);
}

static void refresh(void)
{
	gp_pulse_free(&pulse);
	assert_int_equal(gp_live_refresh(&live), 0);
	assert_int_equal(gp_pulse_take(&pulse, &live), 0);
}

static void run_all(int64_t seconds, int32_t line, int64_t percent)
{
	for (int i = 0; i < RANKS; i++)
		run(&tasks[i], seconds, line, percent);
	refresh();
}

static int set_up(void **state)
{
	(void)state;
	GP_SET_TEXT(folder, "/tmp/gpuprof-live-XXXXXX");
	gp_live_init(&live);
	assert_int_equal(gp_live_add_folder(&live, mkdtemp(folder)), 0);
	pulse = (struct gp_pulse){ 0 };
	for (int i = 0; i < RANKS; i++)
		start(&tasks[i], "0", i, i);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	gp_pulse_free(&pulse);
	gp_live_free(&live);
	for (struct task *task = tasks; task < tasks + GP_COUNT(tasks); task++) {
		if (gp_task_state(&task->row) == GP_TASK_RUNNING)
			finish(task, 0);
		unlink(gp_spool_path(task->writer.stem, GP_SPOOL_DONE).text);
		gp_store_free(&task->store);
		*task = (struct task){ 0 };
	}
	return rmdir(folder);
}

static const char *screen(size_t lines)
{
	static char text[4 * GP_KIB];
	static struct gp_verdict verdict = { .text = "one\ntwo\nthree\nfour\nfive\n" };
	FILE *out = fmemopen(text, sizeof(text), "w");

	gp_print_watch_screen(out, &pulse, &verdict, (struct gp_watch_room){ lines, 80, SIZE_MAX });
	fclose(out);
	return text;
}

UNIT(a_refresh_reads_only_what_is_new)
{
	int64_t before;

	run_all(1, ALL_REDUCE, 50);
	refresh();
	assert_int_equal(live.new_bytes, 0);
	before = tasks[2].writer.log.bytes;
	run(&tasks[2], 1, ALL_REDUCE, 50);
	refresh();
	assert_int_equal(live.new_bytes, tasks[2].writer.log.bytes - before);
	assert_int_equal(live.rows.tasks[2].row.end_ns, 2 * GP_SECOND);
}

UNIT(rewritten_spools_are_followed_whenever_they_are_read)
{
	uint64_t seed = 1;

	for (int64_t second = 1; second <= 200; second++) {
		if (!seeded(&seed, 4))
			tasks[0].writer.rewrite_at_bytes = 1;
		run(&tasks[0], 1, (int32_t)seeded(&seed, 9) + 1, 50);
		if (seeded(&seed, 4))
			continue;
		refresh();
		assert_int_equal(live.rows.tasks[0].row.end_ns, second * GP_SECOND);
	}
}

UNIT(estimated_gpu_use_has_its_error_and_none_is_made_up_of_untimed_kernels)
{
	struct gp_kernel_row kernel = {
		.calls = 10, .total_ns = 1000, .untimed_calls = 5, .bias_error_ns = 100
	};

	for (int i = 0; i < RANKS; i++)
		gp_store_put(&tasks[i].store, GP_TABLE_KERNEL, &kernel);
	run_all(2, ALL_REDUCE, 50);
	assert_contains(screen(24), "GPU use ~50+-5%");
	assert_contains(screen(24), "~GPU");
	kernel.total_ns = GP_UNKNOWN;
	for (int i = 0; i < RANKS; i++)
		gp_store_put(&tasks[i].store, GP_TABLE_KERNEL, &kernel);
	run_all(2, ALL_REDUCE, 0);
	assert_null(strstr(screen(24), "GPU use"));
}

UNIT(a_write_that_is_half_done_is_read_once_it_is_whole)
{
	struct gp_spool_path path = gp_spool_path(tasks[0].writer.stem, GP_SPOOL_OPEN);
	int64_t before = tasks[0].writer.log.bytes, all;
	static char bytes[8 * GP_KIB];
	int64_t taken = 0;

	refresh();
	run(&tasks[0], 3, ALL_REDUCE, 50);
	all = gp_read_file(path.text, bytes, sizeof(bytes));
	assert_int_equal(truncate(path.text, before), 0);
	for (int64_t at = before; at < all; at++) {
		assert_int_equal(write(tasks[0].writer.log.fd, bytes + at, 1), 1);
		refresh();
		taken += live.new_bytes;
	}
	assert_int_equal(taken, all - before);
	assert_int_equal(pulse.ranks[0].recent.line.line, ALL_REDUCE);
}

UNIT(figures_are_of_the_last_seconds_and_not_of_the_whole_run)
{
	run_all(1000, READ_SHARD, 90);
	assert_float_equal(pulse.gpu_share, 0.9, 1e-6);
	for (int i = 0; i < 10; i++) {
		run_all(2, ALL_REDUCE, 30);
		assert_in_range(pulse.span_ns, 2 * GP_SECOND, 10 * GP_SECOND);
		assert_float_equal(pulse.gpu_share, 0.3, 1e-6);
		assert_int_equal(pulse.odd_count, 0);
	}
	assert_contains(screen(24),
			"     3  node  30%          -   25%  main  train.py:97, mpi (100%)\n");
}

UNIT(without_kernels_the_figures_are_the_drivers)
{
	struct gp_store *store = &tasks[0].store;
	struct gp_series_row bin = { -1, .name = gp_names_add(&store->names, GP_GPU_MEMORY) };
	struct gp_gpu_row gpu = { .process = -1 };
	struct gp_process_row *process = gp_store_single(store, GP_TABLE_PROCESS);

	for (int64_t busy_percent = 90; busy_percent > 0; busy_percent -= 40, bin.bin++) {
		bin.start_ns = tasks[0].row.end_ns;
		bin.duration_ns = 10 * GP_SECOND;
		bin.peak = (double)(busy_percent * GP_MIB);
		gpu.watched_ns = process->end_ns = tasks[0].row.end_ns += bin.duration_ns;
		gpu.busy_ns += bin.duration_ns / 100 * busy_percent;
		gp_rowset_touch(&store->tables[GP_TABLE_PROCESS], process, 1);
		gp_store_put(store, GP_TABLE_SERIES, &bin);
		gp_store_put(store, GP_TABLE_GPU, &gpu);
		gp_store_put(store, GP_TABLE_TASK, &tasks[0].row);
		assert_int_equal(gp_spool_flush(&tasks[0].writer), 0);
		refresh();
	}
	assert_contains(screen(24), "     0  node  10%   10.0 MiB    0%  -\n"
				    "     1  node    -          -");
}

UNIT(odd_ranks_come_first)
{
	run_all(60, ALL_REDUCE, 80);
	run(&tasks[0], 2, ALL_REDUCE, 80);
	run(&tasks[1], 2, ALL_REDUCE, 20);
	run(&tasks[2], 2, ALL_REDUCE, 70);
	run(&tasks[3], 2, READ_SHARD, 80);
	refresh();
	assert_int_equal(pulse.odd_count, 2);
	assert_contains(screen(24),
			"Mostly in\n"
			"!    3  node  80%          -   25%  main  train.py:52, read (100%)\n"
			"!    1  node  20%");
	finish(&tasks[2], 9);
	live.tasks[0].grew_ns -= 60 * GP_SECOND;
	refresh();
	assert_contains(screen(24),
			"Mostly in\n"
			"!    2  node    -          -     -  exited with 9\n"
			"!    0  node    -          -     -  nothing written for 60.0 s\n");
	/* Of the two that are left, the one that waits is not the odd one. */
	assert_int_equal(pulse.ranks[2].rank, 3);
	assert_int_equal(pulse.odd_count, 3);
}

UNIT(a_long_stay_is_shown_only_while_it_lasts)
{
	struct gp_wall_stay_row stay = { 0, READ_SHARD, 0, 40 * GP_SECOND };

	gp_store_put(&tasks[0].store, GP_TABLE_WALL_STAY, &stay);
	run_all(40, READ_SHARD, 0);
	assert_contains(screen(24), "train.py:52, read, for 40.0 s\n");
	run_all(3, ALL_REDUCE, 0);
	assert_null(strstr(screen(24), "train.py:52"));
}

/* Rank 3 has been at one line for that long, and the others have waited for it. */
static const char *verdict_after(int64_t seconds)
{
	static struct gp_verdict verdict;
	static struct gp_analysis analysis;

	for (int i = 0; i < RANKS; i++) {
		int32_t line = i == 3 ? READ_SHARD : ALL_REDUCE;

		gp_store_put(&tasks[i].store, GP_TABLE_WALL_STAY,
			     &(struct gp_wall_stay_row){ 0, line, 0, seconds * GP_SECOND });
		run(&tasks[i], seconds, line, 0);
	}
	refresh();
	gp_live_resolve(&live);
	assert_int_equal(gp_analysis_build(&analysis, &live.rows, &GP_NO_FILTER), 0);
	assert_int_equal(gp_verdict_make(&verdict, &analysis), 0);
	gp_analysis_free(&analysis);
	return verdict.text;
}

UNIT(a_short_wait_at_the_start_is_not_judged)
{
	assert_string_equal(verdict_after(30), "Too early for findings.\n");
}

UNIT(a_hang_is_a_finding_even_before_the_first_iteration)
{
	const char *text = verdict_after(70);

	assert_contains(text, "1. The job hung");
	assert_contains(text, "rank 3 (node): train.py:52");
}

UNIT(the_screen_fits_its_lines)
{
	run_all(1, ALL_REDUCE, 50);
	for (size_t room = 9; room < 20; room++) {
		size_t lines = 0;

		for (const char *at = screen(room); (at = strchr(at, '\n')); at++)
			lines++;
		assert_in_range(lines, 1, room);
		assert_contains(screen(room), "\none\n");
		assert_contains(screen(room), "\n     0  node");
	}
}

UNIT(only_running_steps_count_and_the_script_starts_after_them)
{
	struct task *script = &tasks[RANKS];

	start(script, "batch", 0, GP_UNKNOWN);
	run_all(50, ALL_REDUCE, 50);
	assert_int_equal(live.rows.task_count, RANKS);
	assert_int_equal(live.rows.launcher, GP_LAUNCHER_SBATCH);
	/* Rank 0's node has failed, and its spool stays open. */
	for (int i = 1; i < RANKS; i++)
		finish(&tasks[i], 0);
	gp_store_put(&script->store, GP_TABLE_STEP_TIME,
		     &(struct gp_step_time_row){ 0, ORIGIN_NS, ORIGIN_NS + 50 * GP_SECOND });
	run(script, 53, READ_SHARD, 0);
	for (int i = 0; i < 2; i++) {
		refresh();
		assert_int_equal(live.steps_changed, !i);
		assert_int_equal(live.count, 1);
		assert_int_equal(pulse.report.elapsed_ns, 3 * GP_SECOND);
	}
}

UNIT(steps_in_two_folders_are_served_together_and_the_path_is_the_newest_ones)
{
	struct task *other = &tasks[RANKS];
	char own_folder[PATH_MAX];

	gp_format(own_folder, sizeof(own_folder), "%s/own", folder);
	assert_int_equal(mkdir(own_folder, 0700), 0);
	start(other, "own/1", 0, 0);
	for (int i = 0; i < 2; i++)
		assert_int_equal(gp_live_add_folder(&live, own_folder), 0);
	assert_int_equal(live.folder_count, 2);
	run(other, 1, ALL_REDUCE, 50);
	run_all(1, ALL_REDUCE, 50);
	assert_int_equal(live.rows.task_count, RANKS + 1);
	assert_string_equal(live.rows.path, own_folder);
	finish(other, 0);
	unlink(gp_spool_path(other->writer.stem, GP_SPOOL_DONE).text);
	assert_int_equal(rmdir(own_folder), 0);
	refresh();
	assert_int_equal(live.rows.task_count, RANKS);
	assert_string_equal(live.rows.path, folder);
}

#define WITH_JOB(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

UNIT(a_rank_that_spins_through_system_calls_is_shown_at_its_line)
{
	run_all(9, SYSTEM_CALL, 0);
	assert_contains(screen(24), "[system call]");
	run_all(1, ALL_REDUCE, 0);
	assert_contains(screen(24), "train.py:97, mpi (");
	assert_null(strstr(screen(24), "[system call]"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_JOB(a_refresh_reads_only_what_is_new),
		WITH_JOB(rewritten_spools_are_followed_whenever_they_are_read),
		WITH_JOB(estimated_gpu_use_has_its_error_and_none_is_made_up_of_untimed_kernels),
		WITH_JOB(a_write_that_is_half_done_is_read_once_it_is_whole),
		WITH_JOB(figures_are_of_the_last_seconds_and_not_of_the_whole_run),
		WITH_JOB(without_kernels_the_figures_are_the_drivers),
		WITH_JOB(odd_ranks_come_first),
		WITH_JOB(a_long_stay_is_shown_only_while_it_lasts),
		WITH_JOB(a_rank_that_spins_through_system_calls_is_shown_at_its_line),
		WITH_JOB(a_short_wait_at_the_start_is_not_judged),
		WITH_JOB(a_hang_is_a_finding_even_before_the_first_iteration),
		WITH_JOB(the_screen_fits_its_lines),
		WITH_JOB(only_running_steps_count_and_the_script_starts_after_them),
		WITH_JOB(steps_in_two_folders_are_served_together_and_the_path_is_the_newest_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
