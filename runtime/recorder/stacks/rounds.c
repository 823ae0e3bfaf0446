/*
 * Threads are of two classes, each with a share of a CPU that sets its rate. Leaders are the main
 * threads of the processes that use a GPU, or of all processes if none does. So a rank's hundred
 * other threads and its workers do not slow the sampling of its loop. Among those others, one that
 * has not run is looked at less and less often.
 *
 * A sample stands for all of its thread's time since the one before, so rates may differ and
 * change. A thread's last sample also stands for the time after it in which the thread is known
 * to have lived. Every pause is random, so that no loop keeps step with them.
 *
 * A thread that waits for a CPU has no stack to give until it gets one. It is still where it was
 * then, so its sample is completed in the pause after the round.
 */
#include "runtime/recorder/stacks/rounds.h"

#include <poll.h>
#include <stdlib.h>

#define SHORTEST_PERIOD_NS (20 * GP_MILLISECOND)
/* After two minutes there are samples enough, so the period grows with the task's age, to this. */
#define ROUNDS_AT_FULL_RATE 6000
#define SETTLED_PERIOD_NS (100 * GP_MILLISECOND)
/* A period is at least this many times what its round costs: 0.4% and 0.15% of a CPU. */
#define LEADERS_SHARE 250
#define OTHERS_SHARE 660
#define COST_MEMORY 8
#define LONGEST_PAUSE_PERIODS 16
/* Time for which no sample came is counted as [unknown], or after a longer stall not at all. */
#define LONGEST_CARRY_NS GP_SECOND
/* A thread may have run unseen since, and the ledger needs samples nearly in order. */
#define LONGEST_QUEUED_NS (400 * GP_MILLISECOND)
#define STOP_CHECK_PERIOD_NS (20 * GP_MILLISECOND)

/* The threads that wait for a CPU, with their probes armed. It lasts for one pause, in which no
 * list of processes or threads changes. */
struct queue {
	struct gp_watched_process *processes[GP_MOST_PROBES];
	struct gp_watched_thread *threads[GP_MOST_PROBES];
	struct pollfd probes[GP_MOST_PROBES];
	size_t count;
	int others; /* how many of them were no leaders, at the start */
};

static int64_t about(struct gp_rounds *rounds, int64_t mean_ns)
{
	return mean_ns / 2 + mean_ns * (rand_r(&rounds->seed) % 1024) / 1024;
}

static struct gp_stack_owner owner_of(const struct gp_watched_process *process,
				      const struct gp_watched_thread *thread)
{
	return (struct gp_stack_owner){ .process = process->news.process,
					.gpu_process = process->news.gpu_process,
					.thread = thread->id,
					.main_thread = thread->id == process->news.pid };
}

static bool is_traced(const struct gp_rounds *rounds, const struct gp_watched_process *process,
		      int64_t end_ns)
{
	return process->news.traced && end_ns >= rounds->traced_from_ns &&
	       end_ns < rounds->traced_to_ns;
}

/* If so, we were stopped, as in a suspended job, and cannot say where the thread was. */
static bool is_too_long(const struct gp_watched_thread *thread, int64_t length_ns)
{
	return length_ns > 4 * (thread->pause_ns + LONGEST_CARRY_NS);
}

static void count(struct gp_rounds *rounds, const struct gp_watched_process *process,
		  struct gp_watched_thread *thread, int64_t time_ns)
{
	struct gp_stack_owner owner = owner_of(process, thread);
	struct gp_stretch stretch = {
		.end_ns = time_ns + gp_wall_ns() - gp_now_ns() - rounds->origin_ns,
		.length_ns = time_ns - thread->counted_ns,
	};

	if (is_too_long(thread, stretch.length_ns))
		stretch.length_ns = thread->pause_ns;
	if (stretch.length_ns <= 0)
		return;
	thread->receipt = gp_ledger_count(rounds->reader.ledger, &owner, thread->spot, stretch,
					  is_traced(rounds, process, stretch.end_ns));
	thread->counted_ns = time_ns;
}

static void settle(void *context, const struct gp_watched_process *process,
		   const struct gp_watched_thread *thread)
{
	struct gp_stack_owner owner = owner_of(process, thread);
	int64_t rest_ns = thread->alive_ns - thread->counted_ns;
	struct gp_rounds *rounds = context;

	if (!thread->receipt.end_ns || rest_ns <= 0 || is_too_long(thread, rest_ns))
		return;
	gp_ledger_prolong(rounds->reader.ledger, &owner, thread->spot, thread->receipt, rest_ns,
			  is_traced(rounds, process, thread->receipt.end_ns + rest_ns));
}

static void count_reading(struct gp_rounds *rounds, const struct gp_watched_process *process,
			  struct gp_watched_thread *thread)
{
	struct gp_stack_owner owner = owner_of(process, thread);
	struct gp_reader *reader = &rounds->reader;

	thread->spot = gp_ledger_place(reader->ledger, &owner, &reader->stack, reader->state);
	thread->queued_ns = 0;
	count(rounds, process, thread, reader->time_ns);
}

static void read_and_count(struct gp_rounds *rounds, struct gp_watched_process *process,
			   struct gp_watched_thread *thread)
{
	struct gp_reader *reader = &rounds->reader;
	enum gp_reading result = gp_read_thread(reader, process, thread);

	if (result == GP_READING_TORN)
		result = gp_read_thread(reader, process, thread);
	thread->queued_ns = result == GP_READING_NOT_RUN ? reader->time_ns : 0;
	thread->ended = result == GP_READING_ENDED;
	if (thread->ended)
		return;
	if (result == GP_READING_TORN)
		gp_ledger_count_torn(reader->ledger);
	if (result != GP_READING_TAKEN) {
		thread->turns = 0;
		/* A running thread that has only lost its CPU is not known to have moved on. */
		if (result == GP_READING_TORN || thread->spot.state != GP_THREAD_RUNNING)
			thread->receipt = (struct gp_receipt){ 0 };
		if (reader->time_ns - thread->counted_ns < LONGEST_CARRY_NS + thread->pause_ns)
			return;
		reader->stack.depth = 0;
		gp_code_stack_add_mark(&reader->stack, GP_MARK_UNKNOWN);
	}
	count_reading(rounds, process, thread);
}

static void visit_unmoved(struct gp_rounds *rounds, struct gp_watched_process *process,
			  struct gp_watched_thread *thread)
{
	int64_t now_ns = gp_now_ns();

	if (thread->reread_ns && now_ns > thread->reread_ns) {
		thread->reread_ns = 0;
		read_and_count(rounds, process, thread);
	} else {
		count(rounds, process, thread, now_ns);
	}
}

/* Returns whether the thread has run since it was last looked at. */
static bool visit(struct gp_rounds *rounds, struct gp_watched_process *process,
		  struct gp_watched_thread *thread)
{
	uint64_t before = thread->turns;

	/* A thread that stays on its CPU may show no new turn, so there is no use in asking. */
	thread->turns = thread->on_cpu ? 0 : gp_thread_turns(&thread->files);
	if (thread->turns && thread->turns == before && !process->closed_since_ns) {
		visit_unmoved(rounds, process, thread);
		return false;
	}
	read_and_count(rounds, process, thread);
	/* Or a new thread of Python's that blocks at once would never get its frames. */
	thread->reread_ns = thread->lacks_python ? gp_now_ns() + GP_PYTHON_THREADS_PERIOD_NS : 0;
	return thread->turns || thread->on_cpu;
}

static void visit_other(struct gp_rounds *rounds, struct gp_watched_process *process,
			struct gp_watched_thread *thread, int64_t now_ns)
{
	int64_t period_ns = rounds->others.period_ns,
		longest_ns = LONGEST_PAUSE_PERIODS * period_ns;

	if (now_ns < thread->due_ns)
		return;
	thread->pause_ns = GP_MAX(thread->pause_ns, period_ns);
	if (visit(rounds, process, thread)) {
		thread->pause_ns = period_ns;
		return;
	}
	/* Slowly, since a whole pause counts for where the thread is found after it. */
	thread->pause_ns = GP_MIN(thread->pause_ns * 5 / 4, longest_ns);
	thread->due_ns = now_ns + about(rounds, thread->pause_ns) - period_ns / 2;
	/* A probe is locked memory, and adds a little to each of its thread's switches. */
	if (thread->pause_ns == longest_ns)
		gp_watched_close_probe(rounds->reader.watched, thread);
}

static bool uses_gpu(const struct gp_watched_process *process)
{
	return !process->ended && process->news.uses_gpu;
}

static void visit_process(struct gp_rounds *rounds, struct gp_watched_process *process, bool leads,
			  const struct gp_pace *pace, int64_t now_ns)
{
	bool lives = false;

	gp_watched_list_threads(rounds->reader.watched, process, now_ns);
	for (size_t i = 0; i < process->thread_count; i++) {
		struct gp_watched_thread *thread = &process->threads[i];

		if (thread->ended || thread->is_ours)
			continue;
		thread->is_leader = leads && thread->id == process->news.pid;
		if (thread->is_leader && pace == &rounds->leaders) {
			thread->pause_ns = pace->period_ns;
			visit(rounds, process, thread);
		} else if (!thread->is_leader && pace == &rounds->others) {
			visit_other(rounds, process, thread, now_ns);
		}
		lives |= !thread->ended;
	}
	if (!lives)
		gp_watched_end(rounds->reader.watched, process);
}

static void choose_period(struct gp_rounds *rounds, struct gp_pace *pace, int share, int64_t now_ns)
{
	int64_t cpu_ns = gp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t by_age_ns =
		GP_MIN((now_ns - rounds->first_ns) / ROUNDS_AT_FULL_RATE, SETTLED_PERIOD_NS);
	int64_t cost_ns = cpu_ns - rounds->cpu_ns + pace->queue_cost_ns;

	/* Reading a library's symbols happens once, and must not slow the rounds after it. */
	cost_ns = GP_MIN(cost_ns, 3 * pace->period_ns / share);
	rounds->cpu_ns = cpu_ns;
	pace->queue_cost_ns = 0;
	pace->mean_cost_ns += (cost_ns - pace->mean_cost_ns) / COST_MEMORY;
	pace->period_ns = GP_MAX(GP_MAX(SHORTEST_PERIOD_NS, by_age_ns), share * pace->mean_cost_ns);
	pace->due_ns = now_ns + about(rounds, pace->period_ns);
}

static void visit_class(struct gp_rounds *rounds, struct gp_pace *pace, int share, int64_t now_ns)
{
	struct gp_watched *watched = rounds->reader.watched;
	bool any_uses_gpu = false;

	for (size_t i = 0; i < watched->count; i++)
		any_uses_gpu |= uses_gpu(&watched->all[i]);
	for (size_t i = 0; i < watched->count; i++) {
		struct gp_watched_process *process = &watched->all[i];

		if (!process->ended)
			visit_process(rounds, process, !any_uses_gpu || uses_gpu(process), pace,
				      now_ns);
	}
	choose_period(rounds, pace, share, now_ns);
}

int64_t gp_round_take(struct gp_rounds *rounds)
{
	int64_t now_ns = gp_now_ns();

	if (!rounds->first_ns) {
		rounds->first_ns = now_ns;
		rounds->reader.watched->settle = settle;
		rounds->reader.watched->context = rounds;
		rounds->leaders.period_ns = rounds->others.period_ns = SHORTEST_PERIOD_NS;
	}
	visit_class(rounds, &rounds->leaders, LEADERS_SHARE, now_ns);
	/* Waking up is much of the cost, so the others wait for a round of the leaders. */
	if (now_ns >= rounds->others.due_ns - rounds->leaders.period_ns / 2)
		visit_class(rounds, &rounds->others, OTHERS_SHARE, now_ns);
	rounds->others.period_ns = GP_MAX(rounds->others.period_ns, rounds->leaders.period_ns);
	return GP_MAX(rounds->leaders.due_ns, gp_now_ns() + SHORTEST_PERIOD_NS / 2);
}

static void arm_queued(struct queue *queue, struct gp_watched_process *process, int64_t now_ns)
{
	for (size_t i = 0; i < process->thread_count; i++) {
		struct gp_watched_thread *thread = &process->threads[i];

		if (!thread->probe || !thread->queued_ns ||
		    now_ns - thread->queued_ns > LONGEST_QUEUED_NS)
			continue;
		gp_probe_arm(thread->probe);
		queue->processes[queue->count] = process;
		queue->threads[queue->count] = thread;
		queue->probes[queue->count++] =
			(struct pollfd){ gp_probe_fd(thread->probe), POLLIN, 0 };
		queue->others += !thread->is_leader;
	}
}

/* The last in the queue takes its place. */
static void take_queued(struct gp_rounds *rounds, struct queue *queue, size_t i)
{
	size_t last = --queue->count;

	if (gp_read_queued_thread(&rounds->reader, queue->processes[i], queue->threads[i]) ==
	    GP_READING_TAKEN)
		count_reading(rounds, queue->processes[i], queue->threads[i]);
	queue->processes[i] = queue->processes[last];
	queue->threads[i] = queue->threads[last];
	queue->probes[i] = queue->probes[last];
}

/* Leaves the queue empty, and so every probe switched off. */
static void await_queued(struct gp_rounds *rounds, struct queue *queue, int64_t until_ns,
			 const atomic_bool *stopping)
{
	while (queue->count && !*stopping) {
		int64_t wait_ns = GP_MIN(until_ns - gp_now_ns(), STOP_CHECK_PERIOD_NS);

		if (wait_ns < GP_MILLISECOND ||
		    poll(queue->probes, queue->count, (int)(wait_ns / GP_MILLISECOND)) < 0)
			break;
		for (size_t i = queue->count; i--;)
			if (queue->probes[i].revents)
				take_queued(rounds, queue, i);
	}
	while (queue->count)
		take_queued(rounds, queue, queue->count - 1);
}

void gp_round_complete(struct gp_rounds *rounds, int64_t until_ns, const atomic_bool *stopping)
{
	struct gp_watched *watched = rounds->reader.watched;
	int64_t now_ns = gp_now_ns(), queued, others_ns;
	struct queue queue;

	queue.count = queue.others = 0;
	for (size_t i = 0; i < watched->count; i++)
		arm_queued(&queue, &watched->all[i], now_ns);
	queued = (int64_t)queue.count;
	if (!queued)
		return;
	await_queued(rounds, &queue, GP_MIN(until_ns, now_ns + LONGEST_QUEUED_NS), stopping);

	/* The leaders' next round pays for all that is left, and must not for the others. */
	others_ns = (gp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - rounds->cpu_ns) * queue.others / queued;
	rounds->others.queue_cost_ns += others_ns;
	rounds->cpu_ns += others_ns;
}
