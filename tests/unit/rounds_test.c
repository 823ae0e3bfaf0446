/* How much of a thread's life is counted, on a clock that the test keeps. */
#include <poll.h>

#include "runtime/recorder/stacks/rounds.h"
#include "tests/unit/unit.h"

#define PID 100
#define POLL_NS (100 * GP_MILLISECOND)
#define ALWAYS INT64_MAX
#define RUNS 40
#define NATIVE_LINE 9

/* Thread PID + n is at line n for all of its life. The first is the main thread. */
static struct life {
	int64_t start_ns, end_ns;
	int64_t native_ns; /* for so long, it has no Python frames, and is at NATIVE_LINE */
	int64_t queue_ns;  /* if it does not sleep: how long after each reading it gets a CPU */
	int64_t starved_from_ns; /* from then on it gets none; or 0 */
	int64_t read_ns;
	int reads;
	bool is_armed;
} lives[3];

static int64_t now_ns, cpu_ns;
static int64_t completion_cost_ns, stop_ns;
static atomic_bool stopping;
static struct gp_watched watched;
static struct gp_rounds rounds;
static struct gp_store store;

static bool is_alive(pid_t thread)
{
	return now_ns >= lives[thread - PID].start_ns && now_ns < lives[thread - PID].end_ns;
}

static bool has_run(const struct life *life)
{
	if (life->starved_from_ns && now_ns >= life->starved_from_ns)
		return false;
	return now_ns >= life->read_ns + life->queue_ns;
}

static void show_line(struct gp_reader *reader, int line)
{
	reader->stack.depth = 1;
	reader->stack.frames[0].location = (struct gp_location){ GP_MARK_COUNT, line };
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
int64_t __wrap_gp_clock_ns(clockid_t clock)
{
	return clock == CLOCK_THREAD_CPUTIME_ID ? cpu_ns : now_ns;
}

void __wrap_gp_proc_threads(pid_t pid, void (*visit)(void *, pid_t, pid_t), void *context)
{
	for (pid_t thread = PID; thread < PID + (pid_t)GP_COUNT(lives); thread++)
		if (is_alive(thread))
			visit(context, pid, thread);
}

ssize_t __wrap_gp_proc_read(void)
{
	return -ENOENT;
}

uint64_t __wrap_gp_thread_turns(struct gp_thread_files *files)
{
	return is_alive(files->thread);
}

enum gp_reading __wrap_gp_read_thread(struct gp_reader *reader, struct gp_watched_process *process,
				      struct gp_watched_thread *thread)
{
	struct life *life = &lives[thread->id - PID];

	(void)process;
	if (!is_alive(thread->id))
		return GP_READING_ENDED;
	reader->time_ns = life->read_ns = now_ns;
	life->reads++;
	if (life->queue_ns) {
		thread->on_cpu = true;
		thread->probe = (struct gp_probe *)life;
		return GP_READING_NOT_RUN;
	}
	reader->state = GP_THREAD_SLEEP;
	show_line(reader, thread->id - PID);
	thread->lacks_python = now_ns - life->start_ns < life->native_ns;
	if (thread->lacks_python)
		show_line(reader, NATIVE_LINE);
	return GP_READING_TAKEN;
}

enum gp_reading __wrap_gp_read_queued_thread(struct gp_reader *reader,
					     struct gp_watched_process *process,
					     struct gp_watched_thread *thread)
{
	struct life *life = &lives[thread->id - PID];

	(void)process;
	assert_true(life->is_armed);
	life->is_armed = false;
	if (!is_alive(thread->id) || !has_run(life))
		return GP_READING_NOT_RUN;
	cpu_ns += completion_cost_ns;
	reader->time_ns = thread->queued_ns;
	reader->state = GP_THREAD_RUNNING;
	show_line(reader, thread->id - PID);
	return GP_READING_TAKEN;
}

/* A thread's probe is its life, and the probe's descriptor is its id. */
void __wrap_gp_probe_arm(struct life *life)
{
	assert_false(life->is_armed);
	life->is_armed = true;
}

int __wrap_gp_probe_fd(const struct life *life)
{
	return PID + (int)(life - lives);
}

void __wrap_gp_probe_close(void)
{
}

int __wrap_poll(struct pollfd *probes, nfds_t count, int wait_ms)
{
	for (;; now_ns += GP_MILLISECOND) {
		int ready = 0;

		stopping = stop_ns && now_ns >= stop_ns;
		for (nfds_t i = 0; i < count; i++) {
			probes[i].revents = has_run(&lives[probes[i].fd - PID]) ? POLLIN : 0;
			if (!is_alive(probes[i].fd))
				probes[i].revents = POLLHUP;
			ready += probes[i].revents != 0;
		}
		if (ready || !wait_ms--)
			return ready;
	}
}

/* What _FORTIFY_SOURCE makes of poll(). */
int __wrap___poll_chk(struct pollfd *probes, nfds_t count, int wait_ms)
{
	return __wrap_poll(probes, count, wait_ms);
}

void __wrap_gp_interpreters_forget(void)
{
}

void __wrap_gp_space_forget(void)
{
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* As the recorder's main thread does. */
static void poll_processes(void)
{
	struct gp_process_news news = { .pid = PID,
					.process = 1,
					.gpu_process = 0,
					.uses_gpu = true,
					.found_ns = lives[0].start_ns,
					.seen_ns = now_ns };

	for (pid_t thread = PID; thread < PID + (pid_t)GP_COUNT(lives); thread++)
		news.threads += is_alive(thread);
	gp_watched_update(&watched, &news, news.threads > 0);
}

static void report_busy(int64_t start_ns, int64_t end_ns)
{
	struct {
		struct gp_frame header;
		struct gp_busy_row span;
	} frame = { { .bytes = sizeof(frame.span), .row_bytes = sizeof(frame.span) },
		    { .start_ns = start_ns, .duration_ns = end_ns - start_ns } };

	gp_ledger_take_busy(rounds.reader.ledger, 0, &frame.header);
}

static void start(unsigned int seed)
{
	watched = (struct gp_watched){ 0 };
	rounds = (struct gp_rounds){ .reader = { .watched = &watched, .ledger = gp_ledger_new(0) },
				     .seed = seed };
	now_ns = lives[0].start_ns;
	cpu_ns = stop_ns = 0;
	stopping = false;
}

static void complete_round(int64_t until_ns)
{
	gp_round_complete(&rounds, until_ns, &stopping);
	assert_true(now_ns <= until_ns);
	for (size_t i = 0; i < GP_COUNT(lives); i++)
		assert_false(lives[i].is_armed);
}

/* The GPU's work is reported twice a second. */
static void run_until(int64_t end_ns, unsigned int seed, bool is_gpu_busy)
{
	int64_t round_ns = 0, polled_ns = 0, reported_ns = 0;

	for (start(seed); now_ns < end_ns; now_ns += GP_MILLISECOND) {
		if (now_ns / POLL_NS > polled_ns / POLL_NS) {
			poll_processes();
			polled_ns = now_ns;
		}
		if (now_ns >= round_ns) {
			round_ns = gp_round_take(&rounds);
			complete_round(round_ns);
		}
		if (is_gpu_busy && now_ns % (5 * POLL_NS) == 0) {
			report_busy(reported_ns, now_ns);
			reported_ns = now_ns;
		}
	}
	gp_watched_free(&watched);
	if (is_gpu_busy)
		report_busy(reported_ns, now_ns);
	gp_store_free(&store);
	gp_store_init(&store, GP_MIB);
	gp_ledger_store(rounds.reader.ledger, &store, NULL);
	gp_ledger_free(rounds.reader.ledger);
}

static const struct gp_wall_line_row *line_of(int thread)
{
	gp_rowset_for_each(line, struct gp_wall_line_row, &store.tables[GP_TABLE_WALL_LINE])
		if (line->address == thread)
			return line;
	fail_msg("thread %d was never sampled", thread);
	abort();
}

static void assert_counted(int thread, int64_t end_ns, int64_t most_lost_ns)
{
	int64_t life_ns = end_ns - lives[thread].start_ns;

	assert_in_range(line_of(thread)->wall_ns, life_ns - most_lost_ns, life_ns);
}

static int64_t some_end(uint64_t *seed)
{
	return 3 * GP_SECOND + (int64_t)seeded(seed, 5 * GP_SECOND);
}

UNIT(a_thread_that_ends_in_its_sleep_loses_no_more_than_one_poll)
{
	for (uint64_t run = 0, seed = 1; run < RUNS; run++) {
		bool is_gpu_busy = run % 2;

		lives[0] = (struct life){ .start_ns = GP_SECOND, .end_ns = ALWAYS };
		lives[1] = (struct life){ .start_ns = GP_SECOND, .end_ns = some_end(&seed) };
		lives[2] = (struct life){ .start_ns = GP_SECOND, .end_ns = some_end(&seed) };
		run_until(11 * GP_SECOND, run, is_gpu_busy);
		for (int thread = 1; thread <= 2; thread++) {
			const struct gp_wall_line_row *line = line_of(thread);

			assert_counted(thread, lives[thread].end_ns, POLL_NS);
			assert_int_equal(line->gpu_idle_ns, is_gpu_busy ? 0 : line->wall_ns);
		}
	}
}

UNIT(so_does_one_whose_process_ends_or_that_outlives_the_recorder)
{
	for (uint64_t run = 0, seed = 2; run < RUNS; run++) {
		int64_t end_ns = some_end(&seed);
		bool outlives = run % 2;

		lives[0] = lives[1] = lives[2] =
			(struct life){ .start_ns = GP_SECOND,
				       .end_ns = outlives ? ALWAYS : end_ns };
		run_until(outlives ? end_ns : 9 * GP_SECOND, run, true);
		for (int thread = 0; thread <= 2; thread++) {
			assert_counted(thread, end_ns, POLL_NS);
			assert_int_equal(line_of(thread)->gpu_idle_ns, 0);
		}
	}
}

UNIT(a_thread_that_another_replaces_is_not_counted_beyond_its_end)
{
	for (uint64_t run = 0, seed = 3; run < RUNS; run++) {
		lives[0] = (struct life){ .start_ns = GP_SECOND, .end_ns = ALWAYS };
		lives[1] = (struct life){ .start_ns = GP_SECOND, .end_ns = some_end(&seed) };
		lives[2] = (struct life){ .start_ns = lives[1].end_ns, .end_ns = ALWAYS };
		run_until(11 * GP_SECOND, run, false);
		assert_counted(1, lives[1].end_ns, GP_SECOND);
	}
}

UNIT(a_thread_that_blocks_before_python_lists_it_is_read_once_more)
{
	lives[0] = lives[1] = lives[2] = (struct life){ .start_ns = GP_SECOND, .end_ns = ALWAYS };
	lives[1].native_ns = GP_PYTHON_THREADS_PERIOD_NS;
	lives[2].native_ns = ALWAYS;
	run_until(11 * GP_SECOND, 0, false);
	assert_counted(1, 11 * GP_SECOND, GP_PYTHON_THREADS_PERIOD_NS + POLL_NS);
	assert_int_equal(lives[0].reads, 1);
	assert_int_equal(lives[2].reads, 2);
}

/* Each waits for a CPU whenever it is read. */
static void queue_threads(int64_t first_ms, int64_t second_ms, int64_t third_ms)
{
	const int64_t waits_ms[] = { first_ms, second_ms, third_ms };

	for (size_t i = 0; i < GP_COUNT(lives); i++)
		lives[i] = (struct life){ .start_ns = GP_SECOND,
					  .end_ns = ALWAYS,
					  .queue_ns = waits_ms[i] * GP_MILLISECOND };
}

UNIT(threads_that_wait_for_a_cpu_have_their_time_at_their_lines_once)
{
	for (uint64_t run = 0, seed = 4; run < RUNS; run++) {
		int64_t end_ns = some_end(&seed);

		queue_threads(3, 15, 7);
		lives[0].end_ns = lives[1].end_ns = lives[2].end_ns = end_ns;
		run_until(9 * GP_SECOND, run, false);
		for (int thread = 0; thread <= 2; thread++)
			assert_counted(thread, end_ns, 2 * POLL_NS);
		assert_int_equal(store.tables[GP_TABLE_WALL_LINE].count, 3);
	}
}

UNIT(a_running_thread_that_starves_before_its_end_keeps_that_time)
{
	queue_threads(0, 3, 0);
	lives[1].starved_from_ns = 2 * GP_SECOND;
	lives[1].end_ns = 2800 * GP_MILLISECOND;
	run_until(4 * GP_SECOND, 0, false);
	assert_counted(1, lives[1].end_ns, 2 * POLL_NS);
}

UNIT(other_threads_that_wait_for_a_cpu_do_not_slow_the_main_threads_samples)
{
	queue_threads(1, 3, 3);
	run_until(11 * GP_SECOND, 0, false);
	assert_in_range(lives[0].reads, 450, 550);
	assert_in_range(lives[1].reads, 200, 550);

	/* The leaders' share of a CPU pays for 50 of these a second, and the others' for 20. */
	completion_cost_ns = 75000;
	queue_threads(1, 3, 3);
	run_until(11 * GP_SECOND, 0, false);
	completion_cost_ns = 0;
	assert_in_range(lives[0].reads, 450, 550);
	assert_in_range(lives[1].reads, 80, 130);
}

UNIT(the_wait_for_a_starved_thread_ends_with_the_recorder_or_when_its_reading_is_old)
{
	queue_threads(5000, 0, 0);
	start(0);
	poll_processes();
	gp_round_take(&rounds);
	stop_ns = now_ns + 30 * GP_MILLISECOND;
	complete_round(ALWAYS);
	assert_in_range(now_ns, stop_ns, stop_ns + 20 * GP_MILLISECOND);

	stop_ns = 0;
	stopping = false;
	for (int pause = 0; pause < 20; pause++)
		complete_round(ALWAYS);
	assert_in_range(now_ns - lives[0].read_ns, POLL_NS, GP_SECOND);
	gp_watched_free(&watched);
	gp_ledger_free(rounds.reader.ledger);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_that_ends_in_its_sleep_loses_no_more_than_one_poll),
		cmocka_unit_test(so_does_one_whose_process_ends_or_that_outlives_the_recorder),
		cmocka_unit_test(a_thread_that_another_replaces_is_not_counted_beyond_its_end),
		cmocka_unit_test(a_thread_that_blocks_before_python_lists_it_is_read_once_more),
		cmocka_unit_test(threads_that_wait_for_a_cpu_have_their_time_at_their_lines_once),
		cmocka_unit_test(a_running_thread_that_starves_before_its_end_keeps_that_time),
		cmocka_unit_test(
			other_threads_that_wait_for_a_cpu_do_not_slow_the_main_threads_samples),
		cmocka_unit_test(
			the_wait_for_a_starved_thread_ends_with_the_recorder_or_when_its_reading_is_old),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	gp_store_free(&store);
	return failures;
}
