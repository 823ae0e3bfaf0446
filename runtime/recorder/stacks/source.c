/* A thread of its own takes the samples, since reading a program's file may be slow or hang. */
#include "runtime/recorder/stacks/source.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/recorder/processes/processes.h"
#include "runtime/recorder/stacks/rounds.h"
#include "runtime/settings/selectors.h"

#define NAMING_PERIOD_NS (400 * GP_MILLISECOND)
#define LAST_ROUND_WAIT_NS GP_SECOND

struct sampler {
	struct gp_recorder *recorder; /* not for the thread, which may outlive it */
	struct gp_ledger *ledger;
	pthread_t thread;
	bool abandoned; /* the thread did not end in time, and still uses all of this */

	/* From the main thread to the sampling thread. */
	pthread_mutex_t lock;
	pthread_cond_t wake;
	atomic_bool stopping; /* also read without the lock */
	struct gp_rowset news;

	/* The sampling thread's own. */
	struct gp_modules *modules;
	struct gp_watched watched;
	struct gp_rounds rounds;
};

/* Returns false once it is time to stop. */
static bool wait_for_round(struct sampler *sampler, int64_t due_ns, struct gp_rowset *news)
{
	struct timespec due = { due_ns / GP_SECOND, due_ns % GP_SECOND };
	bool stopping;

	pthread_mutex_lock(&sampler->lock);
	while (!sampler->stopping && !pthread_cond_timedwait(&sampler->wake, &sampler->lock, &due))
		;
	stopping = sampler->stopping;
	*news = sampler->news;
	sampler->news = (struct gp_rowset){ 0 };
	pthread_mutex_unlock(&sampler->lock);
	return !stopping;
}

static void *take_samples(void *state)
{
	struct sampler *sampler = state;
	int64_t due_ns = gp_now_ns() + 10 * GP_MILLISECOND, naming_ns = 0;
	struct gp_rowset news;

	while (wait_for_round(sampler, due_ns, &news)) {
		if (news.row_bytes)
			gp_watched_update(&sampler->watched, (const void *)news.rows, news.count);
		gp_rowset_free(&news);
		due_ns = gp_round_take(&sampler->rounds);
		gp_round_complete(&sampler->rounds, due_ns, &sampler->stopping);
		if (due_ns < naming_ns)
			continue;
		gp_modules_name(sampler->modules);
		naming_ns = due_ns + NAMING_PERIOD_NS;
	}
	gp_rowset_free(&news);
	gp_watched_free(&sampler->watched);
	gp_spaces_forget(sampler->watched.spaces);
	return NULL;
}

static bool is_traced(const struct gp_spec *spec, int rank)
{
	/* Only the collector knows when a range or a request begins. */
	if (spec->level < GP_LEVEL_TRACE || *spec->range || spec->additions & GP_ADD_ON_REQUEST)
		return false;
	return !*spec->ranks || gp_ranks_contain(spec->ranks, rank);
}

static void add_news(struct gp_rowset *all, const struct gp_recorder *recorder,
		     const struct gp_process *process)
{
	const struct gp_process_row *row = &process->row;
	const struct gp_process_news *parent = gp_rowset_find(all, &row->parent_pid);
	struct gp_process_news *stored, news = {
		.pid = row->pid,
		.process = row->process,
		.gpu_process = parent ? parent->gpu_process : GP_UNKNOWN,
		.uses_gpu = row->uses_gpu,
		.traced = is_traced(&recorder->spec, row->rank),
		.threads = process->stat.threads,
		.start_ticks = process->stat.start_ticks,
		.program = gp_hash(process->stat.name, strlen(process->stat.name)) +
			   process->stat.before_exec,
		.found_ns = gp_now_ns() - (gp_recorder_time(recorder) - row->start_ns),
		.seen_ns = process->fresh ? recorder->processes->polled_ns : 0,
	};

	if (row->uses_gpu)
		news.gpu_process = row->process;
	stored = gp_rowset_touch(all, &news, GP_STORE_MOST_ROWS);
	if (stored)
		*stored = news;
}

static void poll_processes(void *state)
{
	struct sampler *sampler = state;
	const struct gp_processes *processes = sampler->recorder->processes;
	struct gp_rowset news = GP_ROWSET(struct gp_process_news, process), unread;

	gp_for_each_process(process, processes) {
		/* Until its exec, the task is slurmstepd. */
		bool is_slurm = process == processes->all && process->stat.before_exec;

		if (!process->gone && !is_slurm)
			add_news(&news, sampler->recorder, process);
	}
	pthread_mutex_lock(&sampler->lock);
	unread = sampler->news;
	sampler->news = news;
	pthread_mutex_unlock(&sampler->lock);
	gp_rowset_free(&unread);
}

static void free_state(void *state)
{
	struct sampler *sampler = state;

	if (!sampler || sampler->abandoned)
		return;
	gp_rowset_free(&sampler->news);
	gp_interpreters_free(sampler->watched.interpreters);
	gp_spaces_free(sampler->watched.spaces);
	gp_modules_free(sampler->modules);
	gp_ledger_free(sampler->ledger);
	free(sampler);
}

static void set_up_rounds(struct sampler *sampler, const struct gp_recorder *recorder)
{
	struct gp_rounds *rounds = &sampler->rounds;

	rounds->reader.watched = &sampler->watched;
	rounds->reader.ledger = sampler->ledger;
	rounds->seed = recorder->task.pid;
	rounds->origin_ns = recorder->start.job.origin_ns;
	rounds->traced_from_ns = recorder->task.start_ns + recorder->spec.start_ns;
	rounds->traced_to_ns = INT64_MAX;
	if (recorder->spec.duration_ns)
		rounds->traced_to_ns = rounds->traced_from_ns + recorder->spec.duration_ns;
}

static int start_sampling(struct sampler *sampler, struct gp_recorder *recorder)
{
	struct gp_watched *watched = &sampler->watched;
	pthread_condattr_t clock;
	int err;

	sampler->recorder = recorder;
	sampler->ledger = gp_ledger_new(recorder->task.start_ns);
	if (!sampler->ledger)
		return gp_out_of_memory();
	sampler->modules = gp_modules_new(gp_ledger_listener(sampler->ledger));
	watched->spaces = gp_spaces_new(sampler->modules);
	watched->interpreters = gp_interpreters_new(watched->spaces, sampler->modules);
	if (!sampler->modules || !watched->spaces || !watched->interpreters)
		return gp_out_of_memory();
	set_up_rounds(sampler, recorder);

	/* A descriptor for each probe, and one for each library. */
	gp_allow_all_descriptors();
	pthread_mutex_init(&sampler->lock, NULL);
	pthread_condattr_init(&clock);
	pthread_condattr_setclock(&clock, CLOCK_MONOTONIC);
	pthread_cond_init(&sampler->wake, &clock);
	err = pthread_create(&sampler->thread, NULL, take_samples, sampler);
	if (err)
		return gp_fail(-err, "cannot start a thread: %s", strerror(err));
	return 0;
}

static void *start(struct gp_recorder *recorder)
{
	struct sampler *sampler;

	if (!gp_spec_has_stacks(&recorder->spec))
		return NULL;
	sampler = calloc(1, sizeof(*sampler));
	if (sampler ? start_sampling(sampler, recorder) : gp_out_of_memory()) {
		gp_store_task_remark(&recorder->store, GP_SOURCE_STACKS, GP_REMARK_OUTCOME,
				     GP_STATUS_UNAVAILABLE, "no stacks: %s", gp_error());
		free_state(sampler);
		return NULL;
	}
	gp_store_task_remark(&recorder->store, GP_SOURCE_STACKS, GP_REMARK_OUTCOME, GP_STATUS_OK,
			     "sampled by the wall clock, up to 50 times a second");
	return sampler;
}

static void take(void *state, pid_t pid, int process, const struct gp_frame *frame)
{
	struct sampler *sampler = state;

	(void)pid;
	if (frame->table == GP_TABLE_BUSY)
		gp_ledger_take_busy(sampler->ledger, process, frame);
}

static void store(void *state)
{
	struct sampler *sampler = state;

	gp_ledger_store(sampler->ledger, &sampler->recorder->store, &sampler->recorder->spool);
}

static void stop(void *state)
{
	struct sampler *sampler = state;
	struct gp_recorder *recorder = sampler->recorder;
	int64_t until_ns =
		gp_wall_ns() + GP_MIN(LAST_ROUND_WAIT_NS, recorder->start.job.deadline_ns / 8);
	struct timespec until = { until_ns / GP_SECOND, until_ns % GP_SECOND };

	pthread_mutex_lock(&sampler->lock);
	sampler->stopping = true;
	pthread_cond_signal(&sampler->wake);
	pthread_mutex_unlock(&sampler->lock);
	sampler->abandoned = pthread_timedjoin_np(sampler->thread, NULL, &until) != 0;
	if (sampler->abandoned)
		gp_store_task_remark(
			&recorder->store, GP_SOURCE_STACKS, GP_REMARK_OUTCOME,
			GP_STATUS_UNAVAILABLE,
			"reading a program was slow or hung, so its last stacks are missing");
}

const struct gp_source gp_stack_source = {
	.start = start,
	.poll = poll_processes,
	.take = take,
	.store = store,
	.stop = stop,
	.free = free_state,
};
