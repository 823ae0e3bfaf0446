/*
 * Spools that grow prove that the job runs. Slurm is asked only while they do not, and the less
 * often the longer that lasts: a job may be pending for days.
 */
#include "cli/watching/watched.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/common/candidates.h"
#include "cli/common/locate.h"
#include "cli/common/siblings.h"
#include "hdf5-schema/merge/target.h"

#define QUIET_NS (10 * GP_SECOND)
#define SHORTEST_PAUSE_NS GP_SECOND
#define LONGEST_PAUSE_NS (30 * GP_SECOND)
#define PAUSE_ONE_IN 5
/* Folders may be huge and slow, so a look for other outputs is followed by a far longer rest. */
#define LOOK_REST_FACTOR 20

static void identify(struct gp_watched *job, const struct gp_job_row *row,
		     const struct gp_names *names)
{
	job->job_id = row->job_id;
	GP_SET_TEXT(job->label, row->label);
	gp_make_printable(job->label);
	GP_SET_TEXT(job->cluster, gp_names_text(names, row->cluster));
}

static int take_profile(struct gp_watched *job)
{
	struct gp_profile profile;
	int err = gp_profile_peek(&profile, job->path);

	if (!err)
		identify(job, &profile.rows.job, &profile.rows.names);
	gp_profile_close(&profile);
	return err;
}

/* Spools name the files whose debug information we would read. */
static bool is_unsafe_for_root(const char *spool_folder)
{
	struct stat entry;

	return !geteuid() && !lstat(spool_folder, &entry) && entry.st_uid;
}

static int take_spools(struct gp_watched *job)
{
	struct gp_folder folder = { .path = job->path };
	struct gp_target target = { 0 };

	if (is_unsafe_for_root(job->path))
		return gp_fail(-EPERM,
			       "%s is another user's, so root does not read it; run "
			       "'gpuprof watch' as that user",
			       job->path);
	if (access(job->path, R_OK | X_OK) && errno == EACCES)
		return gp_fail_errno("cannot read %s", job->path);
	/* A folder whose first spool is not there yet tells more next time. */
	if (!gp_folder_list(&folder) && !gp_target_describe(&target, &folder))
		identify(job, gp_target_job(&target), &target.first.store.names);
	gp_target_free(&target);
	gp_folder_free(&folder);
	if (gp_live_has_folder(&job->live, job->path))
		return 0;
	gp_live_free(&job->live);
	gp_live_init(&job->live);
	job->next_look_ns = 0;
	return gp_live_add_folder(&job->live, job->path);
}

/* A step with an output of its own has a spool folder of its own, and may start at any time. */
static int add_other_outputs(struct gp_watched *job)
{
	struct gp_siblings others = { 0 };
	struct gp_live *live = &job->live;
	int64_t start_ns = gp_now_ns();
	int err = 0;

	for (size_t i = 0; i < live->folder_count; i++)
		if (gp_siblings_find_spools(&others, live->folders[i]))
			break;
	for (size_t i = 0; !err && i < others.count; i++)
		if (!is_unsafe_for_root(others.paths[i]))
			err = gp_live_add_folder(live, others.paths[i]);
	free(others.paths);
	job->next_look_ns = gp_now_ns() + LOOK_REST_FACTOR * (gp_now_ns() - start_ns);
	return err;
}

static int read_spools(struct gp_watched *job)
{
	int err = 0;

	if (!job->keeps_to_output && gp_now_ns() >= job->next_look_ns)
		err = add_other_outputs(job);
	return err ? err : gp_live_refresh(&job->live);
}

/* "1234.r1" is job 1234 to Slurm. */
static const char *slurm_id(const struct gp_watched *job, gp_TEXT64_t id)
{
	const char *name = job->typed && !*job->label ? job->typed : job->label;

	gp_copy(id, GP_MIN(strcspn(name, ".") + 1, sizeof(gp_TEXT64_t)), name);
	return id;
}

/* Once a job is known, a newer one in the same folder or file must not take its place. */
static int search(struct gp_watched *job)
{
	bool by_id = *job->label && !job->keeps_to_output;
	struct gp_unmerged found;
	gp_TEXT64_t id;
	int err = gp_locate_unmerged(by_id ? slurm_id(job, id) : job->typed, &found);

	if (err)
		return err;
	if (job->keeps_to_output && job->job_id && gp_job_at(found.path).job_id != job->job_id)
		return 0;
	job->keeps_to_output = found.is_named;
	GP_SET_TEXT(job->path, found.path);
	return found.is_spools ? take_spools(job) : take_profile(job);
}

static void ask_slurm(struct gp_watched *job)
{
	int64_t pause_ns = (gp_now_ns() - job->news_ns) / PAUSE_ONE_IN;
	gp_TEXT64_t id;
	enum gp_job_state state = gp_slurm_job_state(slurm_id(job, id), job->cluster);

	/* A controller that has answered before is only busy, or restarting. */
	job->slurm_answers |= state != GP_JOB_UNKNOWN;
	if (state != GP_JOB_UNKNOWN || !job->slurm_answers)
		job->state = state;
	job->next_question_ns =
		gp_now_ns() + GP_MIN(GP_MAX(pause_ns, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
}

int gp_watched_open(struct gp_watched *job, const char *typed)
{
	char cause[GP_MESSAGE_BYTES];
	int err;

	*job = (struct gp_watched){ .typed = typed, .news_ns = gp_now_ns() };
	if (typed && gp_job_id_parse(&job->id, typed))
		job->typed = job->id.label;
	gp_live_init(&job->live);
	err = search(job);
	if (err && err != -ENOENT)
		return err;
	GP_SET_TEXT(cause, gp_error());
	/* The spools of a job that was killed long ago look like those of one that runs. */
	ask_slurm(job);
	if (err && (job->state == GP_JOB_UNKNOWN || job->state == GP_JOB_ENDED))
		return gp_fail(err, "%s", cause);
	if (err)
		slurm_id(job, job->label);
	return 0;
}

int gp_watched_refresh(struct gp_watched *job)
{
	struct gp_live *live = &job->live;
	bool had_tasks = live->count;
	int err = 0;

	if (live->folder_count && job->state != GP_JOB_ENDED)
		err = read_spools(job);
	if (err)
		return err;
	if (live->running && live->new_bytes) {
		job->news_ns = gp_now_ns();
		/* A first reading finds news in any spool. */
		if (had_tasks)
			job->state = GP_JOB_RUNNING;
		return 0;
	}
	if ((live->running && gp_now_ns() - job->news_ns < QUIET_NS) ||
	    (gp_now_ns() < job->next_question_ns && !(had_tasks && !live->running)))
		return 0;
	ask_slurm(job);
	/* A short job can start and end between two questions. */
	if (job->state != GP_JOB_RUNNING && (job->state != GP_JOB_ENDED || *job->path))
		return 0;
	/* It has started, or its next step has, or it was requeued. */
	err = search(job);
	if (!err && live->folder_count && !live->count)
		err = read_spools(job);
	return err == -ENOENT ? 0 : err;
}

/* A job that was requeued has left the spools of its earlier run. */
bool gp_watched_has_rows(const struct gp_watched *job)
{
	return job->live.rows.task_count && job->state != GP_JOB_PENDING;
}

bool gp_watched_has_ended(const struct gp_watched *job)
{
	return job->state == GP_JOB_ENDED || (job->state == GP_JOB_UNKNOWN && !job->live.running);
}

void gp_watched_close(struct gp_watched *job)
{
	gp_live_free(&job->live);
}
