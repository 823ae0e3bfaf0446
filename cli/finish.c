/* gpuprof finish MODE STEP [TASKS]: the closing merge and report, run by the job's owner. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/common/comment.h"
#include "cli/common/ending.h"
#include "cli/common/leftovers.h"
#include "cli/common/locate.h"
#include "hdf5-schema/merge/await.h"
#include "hdf5-schema/merge/folder.h"
#include "hdf5-schema/profile/reader.h"
#include "hdf5-schema/spool/output.h"
#include "runtime/launch/finish.h"
#include "runtime/settings/place.h"
#include "views/report/render.h"

#define POLL_NS (50 * GP_MILLISECOND)

/* Returns how many spools are still open when the wait ends. */
static size_t wait_for_recorders(const char *spool_folder, const char *step, int64_t wait_ns)
{
	struct gp_folder folder = { .path = spool_folder };
	int64_t deadline_ns = gp_now_ns() + wait_ns;
	size_t open;

	while ((open = gp_folder_list(&folder) ? 0 : gp_folder_count_open(&folder, step)) &&
	       gp_now_ns() < deadline_ns)
		gp_sleep_ns(POLL_NS);
	gp_folder_free(&folder);
	return open;
}

/* A recorder closes its spool and then looks for this; we leave it and then list the spools. */
static void leave_mark(const char *spool_folder, const char *step)
{
	char name[NAME_MAX + 1];

	gp_format(name, sizeof(name), GP_SPOOL_LATE_MARK "%s", step ? step : GP_ALL_STEPS);
	gp_folder_mark(spool_folder, name);
}

/* The missing tasks of a step are known from the others' spools, but a whole step needs a mark. */
static void mark_if_lost(const char *spool_folder, const char *step, int64_t tasks)
{
	const struct gp_folder folder = { .path = spool_folder };
	char name[NAME_MAX + 1];

	if (!tasks || gp_folder_has_step(&folder, step))
		return;
	gp_format(name, sizeof(name), GP_SPOOL_STEP_MARK "%s.%lld", step, (long long)tasks);
	gp_folder_mark(spool_folder, name);
}

static void account_for_step(const struct gp_job *job, const char *step, int64_t tasks)
{
	struct gp_place place;

	if (tasks && !gp_place_find(&place, job, true))
		mark_if_lost(place.spool_folder, step, tasks);
}

static void account_for_salloc_steps(const struct gp_job *job)
{
	char *list = getenv(GP_ENV_SALLOC_STEPS);
	struct gp_place place;

	if (!list || !*list || gp_place_find(&place, job, true))
		return;
	for (char *step = strsep(&list, ":"); list; step = strsep(&list, ":"))
		mark_if_lost(place.spool_folder, step, gp_count_or(strsep(&list, ","), 0));
}

static int await_step(const struct gp_job *job, const char *step)
{
	struct gp_place place;
	char path[PATH_MAX];
	struct gp_await await = { .spool_folder = place.spool_folder,
				  .usual_path = path,
				  .job_id = job->id,
				  .restart = job->restart,
				  .instance = job->instance,
				  .step = gp_count_or(step, GP_UNKNOWN),
				  .lock_wait_ns = gp_finish_await_ns(job->deadline_ns) / 2 };
	int err = gp_place_find(&place, job, false);

	if (err)
		return err;
	gp_format(path, sizeof(path), "%s/%s", place.folder, place.file_name);
	return gp_await_step(&await);
}

/* Recorders that start at once, while the job makes its output folder, may choose two roots. */
static void merge_stray(void *context, const char *spool_folder, bool is_own)
{
	struct gp_merge merge = *(const struct gp_merge *)context;

	if (!is_own || gp_path_is_same(spool_folder, merge.spool_folder))
		return;
	merge.spool_folder = spool_folder;
	gp_merge(&merge);
}

/* Of those who merge, only a batch step does so while its job still runs. */
static bool comments(const struct gp_job *job, enum gp_finish_mode mode, const char *step)
{
	return job->owner == GP_OWNER_BATCH && !step && mode != GP_FINISH_LATE &&
	       gp_env_get(&gp_process_env, GP_ENV_JOB_COMMENTS);
}

static int comment(const struct gp_job *job, const struct gp_analysis *analysis)
{
	enum gp_end_cause cause = gp_job_end_cause(&analysis->report.rows->job);
	int64_t deadline_ns = gp_now_ns() + job->deadline_ns / 4;
	struct gp_comment_target target;
	int err;

	/* Where Slurm has ended the job, it has closed the Comment. */
	if (cause != GP_CAUSE_UNKNOWN && cause != GP_CAUSE_OUT_OF_MEMORY)
		return 0;
	err = gp_comment_ask(&target, job->id, deadline_ns);
	return err ? err : gp_comment_write(&target, analysis, deadline_ns);
}

static int report(const char *path, const struct gp_job *job, enum gp_finish_mode mode,
		  const char *step)
{
	struct gp_filter filter = GP_NO_FILTER;
	struct gp_analysis analysis = { 0 };
	struct gp_profile profile;
	int err = gp_profile_open(&profile, path);

	filter.step = step;
	if (!err && profile.rows.job.job_id == job->id &&
	    !gp_instances_differ(profile.rows.job.instance, job->instance))
		err = gp_analysis_build(&analysis, &profile.rows, &filter);
	if (!err && analysis.report.task_count && mode != GP_FINISH_SILENT)
		gp_render_closing(&analysis, mode == GP_FINISH_QUIET);
	if (!err && analysis.report.task_count && comments(job, mode, step))
		err = comment(job, &analysis);
	gp_analysis_free(&analysis);
	gp_profile_close(&profile);
	return err;
}

static int finish_place(const struct gp_job *job, const struct gp_place *place,
			enum gp_finish_mode mode, const char *step, int64_t tasks)
{
	bool late = mode == GP_FINISH_LATE, silent = late || mode == GP_FINISH_SILENT;
	struct gp_ending_query query = gp_ending_query_of_owner(job, late);
	struct gp_merge merge = { .spool_folder = place->spool_folder,
				  .lock_wait_ns = job->deadline_ns,
				  .may_put_off = step && job->owner != GP_OWNER_SRUN,
				  .job_is_over = !step || job->owner == GP_OWNER_SRUN,
				  .witness = { gp_ask_end_cause, &query },
				  .clock = { !late, late ? NULL : step, job->origin_ns,
					     gp_wall_ns() },
				  .silence_ns = 2 * GP_SECOND };
	size_t open;
	int err;

	open = wait_for_recorders(place->spool_folder, step, late ? 0 : job->deadline_ns / 8);
	if (late && open)
		return 0;
	if (open || !step)
		leave_mark(place->spool_folder, step);
	if (!job->shared)
		gp_place_visit(job, merge_stray, &merge);
	err = gp_merge(&merge);
	/* Someone may have removed the spools meanwhile. */
	if (err || !*merge.path)
		account_for_step(job, step, tasks);
	if (silent && !err && comments(job, mode, step))
		report(merge.path, job, mode, step);
	if (silent || err)
		return silent ? 0 : err;
	gp_say_if_moved(&merge);
	if (merge.put_off) {
		gp_say("%s is large, so step %s waits in its spool; any gpuprof command on the job "
		       "merges it",
		       merge.path, step);
		return 0;
	}
	/* A command run from inside the job may have merged everything. */
	if (!*merge.path) {
		gp_format(merge.path, sizeof(merge.path), "%s/%s", place->folder, place->file_name);
		if (!access(merge.path, F_OK))
			report(merge.path, job, mode, step);
		return 0;
	}
	return report(merge.path, job, mode, step);
}

/* Returns the exit status. */
static int finish_job(const struct gp_job *job, enum gp_finish_mode mode, const char *step,
		      int64_t tasks)
{
	struct gp_place place;
	int status;

	/* The recorders have named the cause already. */
	if (gp_place_find(&place, job, false))
		return 0;
	status = gp_exit_status(finish_place(job, &place, mode, step, tasks));
	if (mode == GP_FINISH_LATE)
		return status;
	if (!step)
		gp_leftovers_finish_job(job);
	if (!job->shared && *place.spool_folder) {
		gp_to_parent(place.spool_folder);
		gp_leftovers_sweep(place.spool_folder);
	}
	return status;
}

static int finish(int argc, char **argv)
{
	enum gp_finish_mode mode;
	struct gp_job job;
	int64_t tasks;

	if (argc < 3 || argc > 4 || !gp_finish_mode_parse(argv[1], &mode) ||
	    !gp_job_import(&job, &gp_process_env))
		gp_usage_error("'finish' is run when a job ends; use 'gpuprof merge JOB'");
	/* Neither a closed stderr nor a file size limit may end the merge halfway. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (mode == GP_FINISH_AWAIT)
		return gp_exit_status(await_step(&job, argv[2]));
	tasks = gp_count_or(argv[3], 0);
	account_for_step(&job, argv[2], tasks);
	account_for_salloc_steps(&job);
	if (mode == GP_FINISH_NOTE)
		return 0;
	return finish_job(&job, mode, strcmp(argv[2], GP_ALL_STEPS) ? argv[2] : NULL, tasks);
}

const struct gp_command gp_finish_command = { .name = "finish", .run = finish };
