#include "cli/common/locate.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/common/ending.h"
#include "cli/common/main_file.h"
#include "cli/common/search.h"
#include "cli/common/slurm.h"
#include "hdf5-schema/spool/access.h"
#include "hdf5-schema/spool/output.h"
#include "views/common/progress.h"

#define LOCK_WAIT_NS (600 * GP_SECOND)

static void show_progress(size_t done, size_t total)
{
	gp_progress_show("merging", done, total, "tasks");
}

void gp_say_if_moved(const struct gp_merge *merge)
{
	if (*merge->why_moved)
		gp_say("%s; this profile is %s", merge->why_moved, merge->path);
}

/* A user decides where their spools are merged to, so root must never do that for them. */
static int merge_unless_root(struct gp_merge *merge)
{
	struct stat folder;

	if (!geteuid() && !lstat(merge->spool_folder, &folder) && folder.st_uid)
		return gp_fail(-EPERM,
			       "%s is another user's, so root leaves it unmerged; its owner can "
			       "run 'gpuprof merge'",
			       merge->spool_folder);
	return gp_merge(merge);
}

static struct gp_merge plan_merge(const char *spool_folder, bool leaves_removed)
{
	return (struct gp_merge){ .spool_folder = spool_folder,
				  .lock_wait_ns = LOCK_WAIT_NS,
				  .silence_ns = GP_USUAL_SILENCE_NS,
				  .job_has_ended = gp_slurm_job_has_ended,
				  .witness = { gp_ask_end_cause, &gp_ending_query_of_user },
				  .leaves_removed = leaves_removed,
				  .progress = show_progress };
}

/* After a failed merge, or one that somebody else finished first, the file may still be there. */
static int merge_found(struct gp_search *search, const char *job, bool must_merge)
{
	struct gp_merge merge =
		plan_merge(search->best, search->file && !access(search->file, F_OK));
	struct gp_search again = { .files_only = true };
	int err = merge_unless_root(&merge);
	char cause[GP_MESSAGE_BYTES];
	bool reads_file;

	gp_progress_clear();
	reads_file = search->file && !access(search->file, F_OK);
	if (!err && reads_file && *merge.why_moved && !gp_path_is_same(merge.path, search->file))
		gp_say("reading %s; spools that were meant for that name too went into %s",
		       search->file, merge.path);
	else
		gp_say_if_moved(&merge);
	if (!err && *merge.path) {
		GP_SET_TEXT(search->best, reads_file ? search->file : merge.path);
		return 0;
	}
	if (err)
		GP_SET_TEXT(cause, gp_error());
	else
		gp_format(cause, sizeof(cause), "%s holds no spools", search->best);
	if ((err && must_merge) || gp_search_for(&again, job) || again.best_is_spool ||
	    access(again.best, F_OK))
		return gp_fail(err ? err : -ENOENT, "%s", cause);
	if (err)
		gp_say("%s; reading %s as it is", cause, again.best);
	GP_SET_TEXT(search->best, again.best);
	return 0;
}

/* The newest file may be an old copy that its job has put back. */
static void search_spools_of_best(struct gp_search *search, char file[PATH_MAX])
{
	struct gp_search spools = { 0 };

	gp_copy(file, PATH_MAX, search->best);
	if (!gp_search_for(&spools, file) && spools.best_is_spool)
		*search = spools;
}

static const char *shorten(const char *path)
{
	char parent[PATH_MAX];

	GP_SET_TEXT(parent, path);
	gp_to_parent(parent);
	return gp_path_is_same(parent, ".") ? gp_base_name(path) : path;
}

/* Puts its profile in the place of a spool folder, or "" if that is `found` or there is none. */
static int merge_sibling(char path[PATH_MAX], const char *found)
{
	struct gp_merge merge = plan_merge(path, true);
	int err = merge_unless_root(&merge);

	gp_progress_clear();
	gp_say_if_moved(&merge);
	gp_copy(path, PATH_MAX, err || gp_path_is_same(merge.path, found) ? "" : merge.path);
	return err;
}

/* `merged` is a spool folder that has had its turn, or "". */
static int weigh_siblings(const struct gp_wanted *wanted, bool by_id, const char *merged,
			  char path[PATH_MAX])
{
	struct gp_siblings siblings;
	size_t kept = 0;
	int err = 0;

	gp_siblings_find(&siblings, path);
	for (size_t i = 0; !err && i < siblings.count; i++) {
		char sibling[PATH_MAX];

		GP_SET_TEXT(sibling, siblings.paths[i]);
		if (gp_path_is_same(sibling, merged))
			continue;
		if (gp_ends_with(sibling, GP_SPOOL_FOLDER_SUFFIX))
			err = merge_sibling(sibling, path);
		if (err && !wanted->must_merge) {
			gp_say("%s", gp_error());
			err = 0;
		}
		if (*sibling)
			gp_copy(siblings.paths[kept++], PATH_MAX, shorten(sibling));
	}
	siblings.count = kept;
	if (!err)
		gp_main_file_choose(path, &siblings, wanted->step, by_id || wanted->step);
	free(siblings.paths);
	return err;
}

/* sbatch prints an array's id, which Slurm also gives to one of its elements. */
static void say_if_element(const char *id, const char *path)
{
	struct gp_job_row job = gp_job_at(path);

	if (job.array_job_id > 0 && job.array_job_id == gp_count_or(id, -1))
		gp_say("job %s is an array, and this is its element %s; give another's id to read "
		       "that one",
		       id, job.label);
}

static int fail_to_find(const struct gp_search *search, int err)
{
	if (err == -ENOENT && search->job && gp_slurm_job_state(search->job, "") == GP_JOB_PENDING)
		return gp_fail(err, "job %s has not started, so it has no profile yet",
			       search->job);
	return err;
}

static bool names_one_output(const struct gp_search *search, const char *job)
{
	return search->file || (job && gp_path_is_same(job, search->best));
}

int gp_locate(const struct gp_wanted *wanted, char path[PATH_MAX])
{
	const char *job = wanted->job;
	struct gp_search search = { 0 };
	int err = gp_search_for(&search, job);
	const char *found = search.best;
	bool names_one_file = names_one_output(&search, job);
	char newest[PATH_MAX], merged[PATH_MAX] = "";

	if (err)
		return fail_to_find(&search, err);
	if (!search.best_is_spool && !search.job && !search.file)
		search_spools_of_best(&search, newest);
	if (search.best_is_spool) {
		GP_SET_TEXT(merged, search.best);
		err = merge_found(&search, job, wanted->must_merge);
		found = shorten(search.best);
	}
	if (!err && gp_search_missed_spools(&search)) {
		int closed = gp_search_fail_closed(&search);

		if (wanted->must_merge)
			return closed;
		gp_say("%s; reading %s as it is", gp_error(), found);
	}
	if (!err && *search.namesake)
		gp_say("an earlier job had the id %s too; for that one, give %s", search.job,
		       search.namesake);
	gp_copy(path, PATH_MAX, found + (gp_starts_with(found, "./") ? 2 : 0));
	if (err || names_one_file)
		return err;
	if (search.job)
		say_if_element(search.job, path);
	return weigh_siblings(wanted, search.job, merged, path);
}

int gp_locate_unmerged(const char *job, struct gp_unmerged *found)
{
	struct gp_search search = { 0 };
	int err = gp_search_for(&search, job);
	char newest[PATH_MAX];

	found->is_named = names_one_output(&search, job);
	if (!err && !search.best_is_spool && !search.job && !search.file)
		search_spools_of_best(&search, newest);
	if (!err && gp_search_missed_spools(&search))
		err = gp_search_fail_closed(&search);
	GP_SET_TEXT(found->path, search.best);
	found->is_spools = search.best_is_spool;
	return err;
}
