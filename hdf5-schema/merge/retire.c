#include "hdf5-schema/merge/retire.h"

#include <string.h>

#include "base/text.h"

#define STILL_SECONDS 5
/* Where nobody sees the job end, its spools stay for long, and large traces should not. */
#define MOST_KEPT_TRACE_BYTES (16 * GP_MIB)

static bool slurm_says_ended(const struct gp_merge *merge, struct gp_job_fate *fate,
			     const struct gp_target *target)
{
	const struct gp_job_row *job = gp_target_job(target);

	if (!fate->asked && merge->job_has_ended && !gp_starts_with(job->label, "run-"))
		fate->has_ended = merge->job_has_ended(
			job->job_id, gp_names_text(&target->first.store.names, job->cluster));
	fate->asked = true;
	return fate->has_ended;
}

void gp_retire_judge(const struct gp_merge *merge, struct gp_job_fate *fate,
		     const struct gp_target *target, const struct gp_folder *folder,
		     struct gp_spool_entry *entry)
{
	enum gp_liveness liveness = gp_folder_liveness(folder, entry);
	struct stat file, now;

	entry->finished = liveness == GP_DEAD;
	if (entry->stage != GP_STAGE_OPEN || folder->is_foreign ||
	    !gp_stat_afresh(gp_folder_file(folder, entry, GP_SPOOL_OPEN).text, &file))
		return;
	entry->open_bytes = file.st_size;
	/* Our lock is new, so it tells the time by the file server's clock. */
	if (liveness == GP_ELSEWHERE &&
	    gp_stat_afresh(gp_spool_path(folder->path, "/lock").text, &now) &&
	    now.st_mtime - file.st_mtime >= STILL_SECONDS)
		entry->finished = slurm_says_ended(merge, fate, target);
}

static bool last_step_has_ended(const struct gp_target *target, const struct gp_folder *folder)
{
	bool found = false;

	for (size_t i = 0; i < folder->count; i++) {
		const struct gp_spool_entry *entry = &folder->entries[i];

		if (strcmp(entry->owner.step, gp_target_output(target)->last_step) != 0)
			continue;
		if (!entry->finished)
			return false;
		found = true;
	}
	return found;
}

/* Another node's writes can reach the file server late. */
static bool has_grown(const struct gp_folder *folder, const struct gp_spool_entry *entry)
{
	struct stat file;

	return entry->stage == GP_STAGE_OPEN &&
	       (!gp_stat_afresh(gp_folder_file(folder, entry, GP_SPOOL_OPEN).text, &file) ||
		file.st_size != entry->open_bytes);
}

struct retirement {
	const struct gp_folder *folder;
	bool may_go; /* otherwise closed spools are only marked as merged */
	int64_t most_trace_bytes;
};

/* The entries of one step. */
struct step {
	struct gp_spool_entry *first, *end;
};

static bool is_in_file(const struct gp_folder *folder, const struct gp_spool_entry *entry)
{
	return entry->merged && entry->finished && !has_grown(folder, entry);
}

/* Returns whether the file was moved. */
static bool retire_file(const struct retirement *retirement, const struct gp_spool_entry *entry)
{
	if (retirement->may_go)
		gp_folder_retire(retirement->folder, entry);
	else if (entry->stage == GP_STAGE_DONE && !entry->damaged)
		gp_folder_keep(retirement->folder, entry, retirement->most_trace_bytes);
	else
		return false;
	return true;
}

/* What its tasks' entries say of a bundle. */
struct members {
	int32_t first_task;
	enum gp_spool_stage stage;
	bool damaged, was_moved;
};

static bool gather_members(struct gp_rowset *all, struct step step)
{
	for (const struct gp_spool_entry *entry = step.first; entry < step.end; entry++) {
		struct members *members;

		if (!entry->home.is_bundle)
			continue;
		members = gp_rowset_touch(all, &entry->home.first_task, SIZE_MAX);
		if (!members)
			return false;
		members->damaged |= entry->damaged;
		members->stage = GP_MAX(members->stage, entry->home.stage);
	}
	return true;
}

static bool lists_every_task(const struct gp_folder *folder, struct step step)
{
	const struct gp_step_row *row = NULL;
	struct gp_spool spool;
	bool has_all;

	if (!gp_folder_read(folder, step.first, &spool))
		row = gp_store_single(&spool.store, GP_TABLE_STEP);
	has_all = row && row->task_count == step.end - step.first;
	gp_spool_free(&spool);
	return has_all;
}

/*
 * What follows a bundle's last sound list was not merged, and may hold tasks that no list names.
 * It is worthless only if all have spools elsewhere. Returns false without memory.
 */
static bool note_unread_end(struct gp_rowset *all, const struct gp_folder *folder, struct step step,
			    const struct gp_bundle_entry *bundle)
{
	struct members *members;

	if (gp_folder_bundle_ends_soundly(folder, bundle))
		return true;
	if (!gp_rowset_find(all, &bundle->home.first_task) && lists_every_task(folder, step))
		return true;
	members = gp_rowset_touch(all, &bundle->home.first_task, SIZE_MAX);
	if (members)
		members->damaged = true;
	return members;
}

static void retire_bundle(const struct retirement *retirement, const struct gp_bundle_entry *bundle,
			  struct members *members)
{
	struct gp_spool_entry file = gp_folder_bundle_as_entry(bundle);

	if (members) {
		file.damaged = members->damaged;
		/* It may have been closed since the listing, or have an old copy beside it. */
		file.stage = file.home.stage = GP_MAX(file.stage, members->stage);
		file.has_twin = true;
	}
	if (retire_file(retirement, &file) && members)
		members->was_moved = true;
}

static bool retire_each_bundle(const struct retirement *retirement, struct step step,
			       const struct gp_bundle_entry *bundles, size_t count)
{
	struct gp_rowset all = GP_ROWSET(struct members, stage);
	bool has_memory = gather_members(&all, step);

	for (size_t i = 0; has_memory && i < count; i++)
		has_memory = note_unread_end(&all, retirement->folder, step, &bundles[i]);
	for (size_t i = 0; has_memory && i < count; i++)
		retire_bundle(retirement, &bundles[i],
			      gp_rowset_find(&all, &bundles[i].home.first_task));
	for (struct gp_spool_entry *entry = step.first; has_memory && entry < step.end; entry++) {
		const struct members *members = gp_rowset_find(&all, &entry->home.first_task);

		entry->was_moved |= entry->home.is_bundle && members->was_moved;
	}
	gp_rowset_free(&all);
	return has_memory;
}

/*
 * A bundle may hold an older copy of a spool, which must never be the only one. So a step's bundles
 * go together, and before its other spools. Returns false if they must all stay.
 */
static bool retire_bundles(const struct retirement *retirement, struct step step)
{
	const struct gp_folder *folder = retirement->folder;
	size_t count;
	const struct gp_bundle_entry *bundles =
		gp_folder_bundles(folder, step.first->owner.step, &count);

	for (const struct gp_spool_entry *entry = step.first; count && entry < step.end; entry++)
		if (!is_in_file(folder, entry))
			return false;
	for (size_t i = 0; i < count; i++)
		if (gp_folder_bundle_has_grown(folder, &bundles[i]))
			return false;
	return retire_each_bundle(retirement, step, bundles, count);
}

static void retire_step(const struct retirement *retirement, struct step step)
{
	if (!retire_bundles(retirement, step))
		return;
	for (struct gp_spool_entry *entry = step.first; entry < step.end; entry++)
		if (!entry->home.is_bundle && is_in_file(retirement->folder, entry))
			entry->was_moved = retire_file(retirement, entry);
}

void gp_retire_spools(const struct gp_merge *merge, struct gp_job_fate *fate,
		      const struct gp_target *target, const struct gp_folder *folder)
{
	/* Spools beside the profile would share its fate. */
	bool beside_profile = !*target->destination.fallback;
	bool may_go = beside_profile || merge->job_is_over || last_step_has_ended(target, folder) ||
		      slurm_says_ended(merge, fate, target);
	bool end_is_watched = *gp_target_output(target)->last_step || target->falls_back;
	const struct retirement retirement = { folder, may_go,
					       end_is_watched ? INT64_MAX : MOST_KEPT_TRACE_BYTES };
	const struct gp_spool_entry *end = folder->entries + folder->count;

	for (struct step step = { folder->entries, folder->entries }; step.first < end;
	     step.first = step.end) {
		while (step.end < end && !strcmp(step.end->owner.step, step.first->owner.step))
			step.end++;
		retire_step(&retirement, step);
	}
	if (may_go)
		gp_folder_sweep(folder, GP_SPOOL_STEP_MARK);
}
