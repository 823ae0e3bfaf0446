#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hdf5-schema/live/follow.h"
#include "hdf5-schema/spool/share.h"
#include "hdf5-schema/spool/writer.h"
#include "tests/unit/unit.h"

#define TASKS 3
#define KERNELS 40

static struct task {
	struct gp_store store;
	struct gp_spool_writer own;
	struct gp_share share;
	struct gp_follower follower;
	int64_t calls;
} tasks[TASKS];

static char path[PATH_MAX], stem[PATH_MAX];
static struct gp_folder folder = { .path = path };

#define for_each_task(each) for (struct task * (each) = tasks; (each) < tasks + TASKS; (each)++)

static int start_node(void **state __attribute__((unused)))
{
	int memory_fd = memfd_create("board", 0);

	GP_SET_TEXT(path, "/tmp/gpuprof-bundle-XXXXXX");
	assert_non_null(mkdtemp(path));
	gp_format(stem, sizeof(stem), "%s/0.from0", path);
	for_each_task(task)
	{
		const struct gp_share_task joining = { (int32_t)(task - tasks), TASKS,
						       &task->own.header, &task->store };
		struct gp_board_hold hold;

		task->calls = 0;
		gp_store_init(&task->store, GP_MIB);
		gp_store_put(&task->store, GP_TABLE_TASK, &(struct gp_task_row){ .pid = 1 });
		gp_follower_init(&task->follower);
		gp_spool_init(&task->own, &task->store, 1, 2, 0);
		assert_int_equal(gp_board_attach(&hold, dup(memory_fd)), 0);
		assert_int_equal(gp_share_join(&task->share, hold, stem, joining), 0);
	}
	close(memory_fd);
	return gp_board_write(tasks->share.hold.board);
}

static int end_node(void **state __attribute__((unused)))
{
	for_each_task(task)
	{
		if (gp_share_is_open(&task->share))
			gp_board_detach(&task->share.hold);
		gp_store_free(&task->store);
		gp_spool_free(&task->follower.spool);
	}
	gp_folder_sweep(&folder, "0.");
	gp_folder_free(&folder);
	return rmdir(path);
}

static void launch(struct task *task, int kernel)
{
	struct gp_kernel_row row = { .grid_x = kernel };
	const struct gp_kernel_row *old =
		gp_rowset_find(&task->store.tables[GP_TABLE_KERNEL], &row);

	row.calls = old ? old->calls + 1 : 1;
	gp_store_put(&task->store, GP_TABLE_KERNEL, &row);
	task->calls++;
	gp_store_put(&task->store, GP_TABLE_TASK,
		     &(struct gp_task_row){ .pid = 1, .end_unix_ns = task->calls });
}

static int64_t calls_in(const struct gp_store *store)
{
	int64_t calls = 0;

	gp_rowset_for_each(kernel, struct gp_kernel_row, &store->tables[GP_TABLE_KERNEL])
		calls += kernel->calls;
	return calls;
}

static void assert_times_readable(const struct task *task, struct gp_spool_entry *entry)
{
	struct gp_spool spool;

	assert_int_equal(gp_folder_read_times(&folder, entry, &spool), 0);
	assert_memory_equal(gp_store_single(&spool.store, GP_TABLE_TASK),
			    gp_store_single(&task->store, GP_TABLE_TASK),
			    sizeof(struct gp_task_row));
	assert_int_equal(calls_in(&spool.store), 0);
	gp_spool_free(&spool);
}

static void assert_all_readable(void)
{
	struct gp_frames frames = { 0 };

	assert_int_equal(gp_folder_list(&folder), 0);
	assert_int_equal(folder.count, TASKS);
	for_each_task(task)
	{
		struct gp_spool_entry *entry = &folder.entries[task - tasks];
		struct gp_spool spool;

		assert_int_equal(gp_folder_read(&folder, entry, &spool), 0);
		assert_int_equal(calls_in(&spool.store), task->calls);
		assert_false(spool.damaged);
		assert_int_equal(spool.closed, entry->stage == GP_STAGE_DONE);
		gp_spool_free(&spool);
		assert_times_readable(task, entry);
		assert_true(gp_follower_read(&task->follower, &folder, entry, &frames) >= 0);
		assert_int_equal(calls_in(&task->follower.spool.store), task->calls);
		assert_int_equal(gp_follower_read(&task->follower, &folder, entry, &frames), 0);
	}
	gp_frames_free(&frames);
}

static void close_all(void)
{
	for_each_task(task) assert_int_equal(gp_share_close(&task->share, true), 0);
}

/* A round stands for a second. */
UNIT(a_round_is_one_write_and_the_file_is_rewritten_once_a_minute)
{
	struct gp_board *board = tasks->share.hold.board;
	int64_t rewrites = 0;
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		int64_t writes = board->writes, bytes = board->file_bytes;

		/* Only rounds count, however slow this machine is. */
		board->next_rewrite_ns = round % 60 == 59 ? 0 : INT64_MAX;
		for_each_task(task)
		{
			for (int i = 0; i < KERNELS; i++)
				launch(task, (int)seeded(&seed, KERNELS));
			board->due_ns = INT64_MAX;
			assert_int_equal(gp_share_flush(&task->share), 0);
		}
		assert_int_equal(board->writes, writes + 1);
		assert_in_range(board->file_bytes, 1,
				64 * sizeof(struct gp_kernel_row) * KERNELS * TASKS);
		rewrites += board->file_bytes < bytes;
		assert_all_readable();
	}
	assert_int_equal(rewrites, 3);
	close_all();
	assert_all_readable();
	assert_int_equal(folder.bundles->home.stage, GP_STAGE_DONE);
}

UNIT(a_closed_spool_is_compressed_and_has_every_row_in_order)
{
	const struct gp_rowset *kernels = &tasks->store.tables[GP_TABLE_KERNEL];
	struct gp_spool spool;
	uint64_t seed = 2;

	/* More than one frame holds. */
	while (kernels->count < 5000)
		launch(tasks, (int)seeded(&seed, 10000));
	close_all();
	assert_all_readable();
	assert_int_equal(gp_folder_read(&folder, folder.entries, &spool), 0);
	assert_int_equal(spool.store.tables[GP_TABLE_KERNEL].count, kernels->count);
	assert_memory_equal(spool.store.tables[GP_TABLE_KERNEL].rows, kernels->rows,
			    kernels->count * kernels->row_bytes);
	assert_in_range(folder.entries->bundled_bytes, 1, kernels->count * kernels->row_bytes / 5);
	gp_spool_free(&spool);
}

UNIT(a_recorder_that_dies_in_a_change_sends_the_others_to_their_own_spools)
{
	tasks->share.hold.board->is_taken = true;
	for_each_task(task)
	{
		char own[PATH_MAX];

		launch(task, 1);
		assert_int_equal(gp_share_flush(&task->share), -EOWNERDEAD);
		assert_false(gp_share_is_open(&task->share));
		gp_format(own, sizeof(own), "%s/0.%d", path, (int)(task - tasks));
		assert_int_equal(gp_spool_open(&task->own, own), 0);
		assert_int_equal(gp_spool_close(&task->own), 0);
	}
	assert_all_readable();
}

UNIT(nobody_waits_for_a_recorder_that_is_stopped_in_its_write)
{
	pid_t holder = fork();

	if (!holder) {
		gp_board_lock(&tasks->share.hold);
		gp_board_write(tasks->share.hold.board);
		raise(SIGSTOP);
		_exit(0);
	}
	assert_int_equal(waitpid(holder, NULL, WUNTRACED), holder);
	assert_int_equal(gp_share_flush(&tasks[1].share), -ETIMEDOUT);
	kill(holder, SIGKILL);
	assert_int_equal(waitpid(holder, NULL, 0), holder);
	assert_int_equal(gp_share_flush(&tasks[2].share), -EOWNERDEAD);
}

UNIT(a_write_that_fails_halfway_leaves_nothing_that_looks_like_damage)
{
	struct gp_board *board = tasks->share.hold.board;
	struct rlimit usual;
	int err;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ board->file_bytes + 16, usual.rlim_max });
	err = gp_board_write(board);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_int_equal(err, -EFBIG);
	assert_all_readable();
	assert_true(gp_folder_bundle_ends_soundly(&folder, folder.bundles));
}

UNIT(a_closed_bundle_that_the_listing_could_not_read_counts_as_grown)
{
	struct gp_spool_path done = gp_spool_path(stem, GP_SPOOL_DONE);
	struct gp_spool_path aside = gp_spool_path(stem, ".aside");

	close_all();
	assert_int_equal(rename(done.text, aside.text), 0);
	assert_int_equal(symlink(done.text, done.text), 0);
	assert_int_equal(gp_folder_list(&folder), 0);
	assert_int_equal(rename(aside.text, done.text), 0);
	assert_true(gp_folder_bundle_has_grown(&folder, folder.bundles));
}

/* Returns how many tasks are whole, and checks that each of those has everything. */
static int count_whole(void)
{
	int whole = 0;

	assert_int_equal(gp_folder_list(&folder), 0);
	assert_in_range(folder.count, 1, TASKS);
	for (size_t i = 0; i < folder.count; i++) {
		int64_t calls = tasks[folder.entries[i].owner.task].calls;
		struct gp_spool spool;
		int err = gp_folder_read(&folder, &folder.entries[i], &spool);

		assert_in_range(calls_in(&spool.store), 0, calls);
		if (!err && spool.closed && !spool.damaged) {
			assert_int_equal(calls_in(&spool.store), calls);
			whole++;
		}
		gp_spool_free(&spool);
	}
	return whole;
}

UNIT(damage_or_a_cut_at_any_offset_costs_one_task_or_the_end_and_invents_nothing)
{
	off_t bytes;
	int fd;

	/* The last has enough rows to be compressed. */
	for_each_task(task) for (int i = 0; i <= 5 * (task - tasks); i++) launch(task, i);
	close_all();
	fd = open(gp_spool_path(stem, GP_SPOOL_DONE).text, O_RDWR);
	bytes = lseek(fd, 0, SEEK_END);
	assert_int_equal(count_whole(), TASKS);
	for (off_t at = 0; at < bytes; at += 5) {
		char sound, wrong;

		assert_int_equal(pread(fd, &sound, 1, at), 1);
		wrong = (char)(sound ^ 1);
		assert_int_equal(pwrite(fd, &wrong, 1, at), 1);
		assert_true(count_whole() >= TASKS - 1);
		assert_int_equal(pwrite(fd, &sound, 1, at), 1);
	}
	for (off_t at = bytes - 1; at >= 0; at -= 5) {
		assert_int_equal(ftruncate(fd, at), 0);
		assert_true(count_whole() < TASKS);
	}
	close(fd);
}

#define ON_NODE(test) cmocka_unit_test_setup_teardown(test, start_node, end_node)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_NODE(a_round_is_one_write_and_the_file_is_rewritten_once_a_minute),
		ON_NODE(a_closed_spool_is_compressed_and_has_every_row_in_order),
		ON_NODE(a_recorder_that_dies_in_a_change_sends_the_others_to_their_own_spools),
		ON_NODE(nobody_waits_for_a_recorder_that_is_stopped_in_its_write),
		ON_NODE(a_write_that_fails_halfway_leaves_nothing_that_looks_like_damage),
		ON_NODE(a_closed_bundle_that_the_listing_could_not_read_counts_as_grown),
		ON_NODE(damage_or_a_cut_at_any_offset_costs_one_task_or_the_end_and_invents_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
