/*
 * gpuprof comment: one look at a running job, for its recorder (runtime/protocol/comment.h).
 * It reads the spools and merges nothing. Most looks ask the controller nothing.
 */
#include "runtime/protocol/comment.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/common/comment.h"
#include "hdf5-schema/live/live.h"
#include "hdf5-schema/merge/folder.h"
#include "runtime/settings/place.h"

#define BEFORE_LIMIT_NS (60 * GP_SECOND)
/* A job may outlive its limit, or be given a later one. */
#define AFTER_LIMIT_NS (600 * GP_SECOND)
/* A job whose GPUs have worked this lately does not hang, and is spared the search for lines. */
#define LATELY_NS (30 * GP_SECOND)
/* For a job that hangs and recovers again and again. The limit's line and the last come on top. */
#define MOST_HANG_WRITES 6
#define MOST_DATA_BYTES (256 * GP_MIB)
#define POLL_NS (50 * GP_MILLISECOND)

struct look {
	struct gp_comment_notes notes;
	struct gp_job job;
	struct gp_place place;
	struct gp_filter filter;
	struct gp_live live;
	struct gp_analysis analysis;
	bool is_analysed;
	struct gp_comment_target target;
};

/* Our memory counts against the job's. So it is capped, and if it runs out we are killed first. */
static void spare_job(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	gp_write_all(fd, "1000", strlen("1000"));
	gp_close(&fd);
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MOST_DATA_BYTES, MOST_DATA_BYTES });
}

/* Each answer also tells the time limit, which may have been changed. */
static int ask_slurm(struct look *look)
{
	struct gp_comment_notes *notes = &look->notes;
	int err = gp_comment_ask(&look->target, look->job.id, notes->deadline_ns);
	int64_t left_ns = look->target.end_ns - gp_wall_ns();

	if (err)
		return err;
	notes->gives_up = look->target.is_users;
	notes->before_limit_ns = INT64_MAX;
	if (look->target.end_ns != GP_UNKNOWN)
		notes->before_limit_ns = GP_MAX(gp_now_ns() + left_ns - BEFORE_LIMIT_NS, 1);
	return 0;
}

static int analyse(struct look *look)
{
	if (look->is_analysed)
		return 0;
	look->is_analysed = true;
	gp_live_resolve(&look->live);
	return gp_analysis_build(&look->analysis, &look->live.rows, &look->filter);
}

static bool has_hang(const struct look *look)
{
	const struct gp_findings *findings = &look->analysis.findings;

	return findings->count && findings->list->rule == GP_RULE_hang;
}

/* Slurm is asked after the slow part, so that a comment which the user sets meanwhile is seen. */
static int write_line(struct look *look)
{
	int err = analyse(look);

	if (err || !look->analysis.report.task_count)
		return err;
	err = ask_slurm(look);
	if (!err)
		err = gp_comment_write(&look->target, &look->analysis, look->notes.deadline_ns);
	if (!err)
		look->notes.says_hang = has_hang(look);
	return err;
}

static bool gpus_worked_lately(const struct look *look)
{
	struct gp_report report;
	bool worked = false;

	if (!gp_report_outline(&report, &look->live.rows, &look->filter))
		gp_rowset_for_each(user, struct gp_gpu_user, &report.gpu_users)
			worked |= gp_curve_last_progress_ns(&user->curve) >
				  user->task->row.end_ns - LATELY_NS;
	gp_report_free(&report);
	return worked;
}

/* A line that says "hang" must not outlast the pause, in case the job is cancelled later. */
static int follow_hang(struct look *look)
{
	struct gp_comment_notes *notes = &look->notes;
	int err = 0;

	if (notes->writes >= MOST_HANG_WRITES && !notes->says_hang)
		return 0;
	if (!gpus_worked_lately(look))
		err = analyse(look);
	if (err || has_hang(look) == notes->says_hang)
		return err;
	notes->writes++;
	return write_line(look);
}

static int write_before_limit(struct look *look)
{
	int64_t *due_ns = &look->notes.before_limit_ns;
	int err = write_line(look);
	int64_t now_ns = gp_now_ns();

	/* The pauses double, so that even a job that runs on for days asks seldom. */
	if (*due_ns <= now_ns)
		*due_ns = now_ns + GP_MAX(now_ns - *due_ns, AFTER_LIMIT_NS);
	return err;
}

static int look_at_running_job(struct look *look)
{
	int err = look->notes.before_limit_ns ? 0 : ask_slurm(look);

	if (err || look->notes.gives_up)
		return err;
	err = gp_live_refresh(&look->live);
	if (err)
		return err;
	return gp_now_ns() >= look->notes.before_limit_ns ? write_before_limit(look)
							  : follow_hang(look);
}

/* The job ends with its srun, before that merges. So the line comes from the step's spools. */
static int look_at_ended_step(struct look *look)
{
	int64_t until_ns = gp_now_ns() + (look->notes.deadline_ns - gp_now_ns()) / 3;
	struct gp_folder folder = { .path = look->place.spool_folder };
	int err;

	while (!gp_folder_list(&folder) && gp_folder_count_open(&folder, look->notes.step) &&
	       gp_now_ns() < until_ns)
		gp_sleep_ns(POLL_NS);
	gp_folder_free(&folder);
	look->live.kept_step = look->notes.step;
	err = gp_live_refresh(&look->live);
	return err ? err : write_line(look);
}

static int comment(int argc, char **argv)
{
	/* The process ends next, so nothing in it is freed. */
	static struct look look;
	struct gp_comment_notes *notes = &look.notes;
	int err;

	(void)argv;
	if (argc != 1 || pread(GP_COMMENT_NOTES_FD, notes, sizeof(*notes), 0) != sizeof(*notes) ||
	    !gp_job_import(&look.job, &gp_process_env))
		gp_usage_error("'comment' is run by a job's recorder; use --gpuprof=comment");
	spare_job();
	notes->step[sizeof(notes->step) - 1] = '\0';
	look.filter = GP_NO_FILTER;
	look.filter.step = gp_step_is_batch(notes->step) ? NULL : notes->step;
	gp_live_init(&look.live);
	err = gp_place_find(&look.place, &look.job, false);
	if (!err)
		err = gp_live_add_folder(&look.live, look.place.spool_folder);
	if (err)
		return gp_exit_status(err);
	err = notes->has_ended ? look_at_ended_step(&look) : look_at_running_job(&look);
	if (pwrite(GP_COMMENT_NOTES_FD, notes, sizeof(*notes), 0) < 0)
		err = gp_fail_errno("cannot keep the notes");
	return gp_exit_status(err);
}

const struct gp_command gp_comment_command = { .name = "comment", .run = comment };
