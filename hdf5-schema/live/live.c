#include "hdf5-schema/live/live.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "hdf5-schema/live/scan.h"
#include "hdf5-schema/merge/clocks.h"
#include "hdf5-schema/merge/symbols.h"
#include "symbols/demangle.h"

struct step_name {
	gp_TEXT16_t text;
};
#define STEP_NAMES                                                  \
	((struct gp_rowset){ .row_bytes = sizeof(struct step_name), \
			     .key_bytes = sizeof(struct step_name) })

void gp_live_init(struct gp_live *live)
{
	*live = (struct gp_live){ .ended_steps = STEP_NAMES };
	gp_rows_init(&live->rows, gp_live_scan);
	gp_known_places_init(&live->known_places);
}

bool gp_live_has_folder(const struct gp_live *live, const char *spool_folder)
{
	for (size_t i = 0; i < live->folder_count; i++)
		if (!strcmp(live->folders[i], spool_folder))
			return true;
	return false;
}

int gp_live_add_folder(struct gp_live *live, const char *spool_folder)
{
	if (gp_live_has_folder(live, spool_folder))
		return 0;
	if (!gp_reserve(&live->folders, &live->folder_capacity, live->folder_count + 1, PATH_MAX))
		return gp_out_of_memory();
	gp_copy(live->folders[live->folder_count++], PATH_MAX, spool_folder);
	return 0;
}

static struct gp_store *store_of(struct gp_live_task *task)
{
	return &task->follower.spool.store;
}

/* NULL until the spool's first write has arrived. */
static struct gp_task_row *row_of(struct gp_live_task *task)
{
	if (!gp_store_single(store_of(task), GP_TABLE_JOB))
		return NULL;
	return gp_store_single(store_of(task), GP_TABLE_TASK);
}

/* All tasks have much the same names, so they share one set. */
static void lend_names(struct gp_live *live, struct gp_live_task *task)
{
	store_of(task)->names = live->rows.names;
}

static void take_names_back(struct gp_live *live, struct gp_live_task *task)
{
	struct gp_rowset *set = &live->rows.names.set;

	live->rows.names = store_of(task)->names;
	gp_names_init(&store_of(task)->names, 0);
	for (; live->demangled < set->count; live->demangled++) {
		struct gp_name *name = gp_rowset_at(set, live->demangled);

		name->demangled = gp_demangle(name->text);
	}
}

static void free_task(struct gp_live_task *task)
{
	gp_spool_free(&task->follower.spool);
	gp_marks_free(&task->marks);
}

static bool is_kept(const struct gp_live *live, const char *step)
{
	return live->kept_step && !strcmp(live->kept_step, step);
}

static int add_new_tasks(struct gp_live *live, const struct gp_folder *folder, size_t number)
{
	struct gp_rowset open_steps = STEP_NAMES;
	size_t count = live->count;
	int err = 0;

	for (size_t i = 0; !err && i < folder->count; i++) {
		const struct gp_spool_entry *entry = &folder->entries[i];

		if ((entry->stage == GP_STAGE_OPEN || is_kept(live, entry->owner.step)) &&
		    !gp_rowset_find(&live->ended_steps, entry->owner.step) &&
		    !gp_rowset_touch(&open_steps, entry->owner.step, SIZE_MAX))
			err = gp_out_of_memory();
	}
	for (size_t i = 0; !err && i < folder->count; i++) {
		const struct gp_owner_key *owner = &folder->entries[i].owner;

		if (!gp_rowset_find(&open_steps, owner->step) || gp_live_find(live, owner))
			continue;
		if (!gp_reserve(&live->tasks, &live->capacity, count + 1, sizeof(*live->tasks))) {
			err = gp_out_of_memory();
			break;
		}
		live->tasks[count] =
			(struct gp_live_task){ *owner, number, .grew_ns = gp_now_ns() };
		gp_follower_init(&live->tasks[count++].follower);
	}
	if (count > live->count)
		qsort(live->tasks, count, sizeof(*live->tasks), gp_owner_compare);
	live->count = count;
	gp_rowset_free(&open_steps);
	return err;
}

static bool recorder_is_dead(const struct gp_live_task *task, const struct gp_folder *folder,
			     struct gp_spool_entry entry)
{
	const char *recorder = task->follower.spool.header.recorder;

	if (*recorder)
		return gp_proc_liveness(recorder) == GP_DEAD;
	return gp_folder_liveness(folder, &entry) == GP_DEAD;
}

static int read_task(struct gp_live *live, struct gp_live_task *task,
		     const struct gp_folder *folder)
{
	const struct gp_spool_entry *listed = gp_folder_find(folder, &task->owner);
	struct gp_spool_entry entry =
		listed ? *listed : (struct gp_spool_entry){ .owner = task->owner };
	const struct gp_spool *spool = &task->follower.spool;
	/* Asked first, so that a recorder that ends just now is not taken for killed. */
	bool is_dead = recorder_is_dead(task, folder, entry);
	int64_t bytes;

	lend_names(live, task);
	bytes = gp_follower_read(&task->follower, folder, &entry, &live->frames);
	take_names_back(live, task);
	task->has_ended = is_dead || spool->closed || entry.stage != GP_STAGE_OPEN;
	if (bytes == -ENOMEM || bytes == -EACCES || bytes == -EPROTONOSUPPORT)
		return gp_fail((int)bytes, "task %s.%d: %s", task->owner.step, task->owner.task,
			       gp_error());
	/* Any other fault may pass, and otherwise shows as silence. */
	if (bytes <= 0 || !row_of(task))
		return 0;
	live->new_bytes += bytes;
	task->grew_ns = gp_now_ns();
	task->owner.rank = gp_store_task_rank(store_of(task));
	return gp_marks_advance(&task->marks, store_of(task));
}

static int read_folder(struct gp_live *live, size_t number)
{
	struct gp_folder folder = { .path = live->folders[number] };
	int err = gp_folder_list(&folder);

	if (!err)
		err = add_new_tasks(live, &folder, number);
	for (size_t i = 0; !err && i < live->count; i++)
		if (live->tasks[i].folder == number && !live->tasks[i].has_ended)
			err = read_task(live, &live->tasks[i], &folder);
	gp_folder_free(&folder);
	return err;
}

static struct gp_live_task *find_script(struct gp_live *live)
{
	if (live->count && gp_step_is_batch(live->tasks->owner.step) && row_of(live->tasks))
		return live->tasks;
	return NULL;
}

/* The spools on a node that has failed stay open, but their srun has told the script. */
static bool srun_has_ended(const struct gp_live_task *script, const char *step)
{
	const struct gp_step_time_row *times;
	int64_t number;

	if (!script || !gp_parse_count(step, &number))
		return false;
	times = gp_rowset_find(&script->follower.spool.store.tables[GP_TABLE_STEP_TIME], &number);
	return times && times->end_unix_ns > 0;
}

static int drop_ended_steps(struct gp_live *live)
{
	size_t kept = 0;
	int err = 0;

	live->running = 0;
	for (size_t first = 0, end = 0; first < live->count; first = end) {
		const struct gp_owner_key owner = live->tasks[first].owner;
		size_t running = 0;

		for (; end < live->count && !strcmp(live->tasks[end].owner.step, owner.step); end++)
			running += !live->tasks[end].has_ended;
		/* The script comes first, so it is in its place if anything was kept. */
		if (kept && srun_has_ended(find_script(live), owner.step))
			running = 0;
		live->running += running;
		for (size_t i = first; i < end; i++) {
			if (running || is_kept(live, owner.step)) {
				live->tasks[kept++] = live->tasks[i];
				continue;
			}
			live->steps_changed |= live->tasks[i].is_served;
			if (!live->tasks[i].follower.spool.closed &&
			    !gp_rowset_touch(&live->ended_steps, owner.step, SIZE_MAX))
				err = gp_out_of_memory();
			free_task(&live->tasks[i]);
		}
	}
	live->count = kept;
	return err;
}

static bool runs_program(struct gp_live_task *script)
{
	gp_rowset_for_each(process, struct gp_process_row,
			   &store_of(script)->tables[GP_TABLE_PROCESS])
		if (process->rank >= 0 || process->uses_gpu == 1)
			return true;
	return false;
}

/* The work of steps that have ended is not here, so their time would pass for idleness. */
static void start_after_ended_steps(struct gp_live_task *script)
{
	struct gp_task_row *row = row_of(script);
	int64_t origin_ns = script->follower.spool.header.origin_unix_ns;

	gp_rowset_for_each(step, struct gp_step_time_row,
			   &store_of(script)->tables[GP_TABLE_STEP_TIME])
		if (origin_ns > 0 && step->end_unix_ns > origin_ns)
			row->start_ns = GP_MAX(row->start_ns,
					       GP_MIN(step->end_unix_ns - origin_ns, row->end_ns));
}

static void choose_served(struct gp_live *live)
{
	struct gp_live_task *script = find_script(live);
	bool any_step = false;

	if (!live->tasks)
		return;
	for (size_t i = live->count; i--;) {
		struct gp_live_task *task = &live->tasks[i];
		bool is_served = row_of(task);

		if (script && task == script && any_step)
			is_served = runs_program(script);
		/* Advice names this path, so it is that of the newest step. */
		if (is_served && !any_step)
			GP_SET_TEXT(live->rows.path, live->folders[task->folder]);
		any_step |= is_served;
		live->steps_changed |= is_served != task->is_served;
		task->is_served = is_served;
	}
	if (script)
		start_after_ended_steps(script);
}

/* What a merge would make of each task's row and its clock. */
static void settle_tasks(struct gp_live *live)
{
	struct gp_clocks clocks;
	bool has_job = false;

	gp_clocks_init(&clocks, &(struct gp_folder){ 0 }, &(struct gp_clock_witness){ 0 });
	/* That would read whole spools again. */
	clocks.has_read_ahead = true;
	for (struct gp_live_task *task = live->tasks; task < live->tasks + live->count; task++) {
		struct gp_spool *spool = &task->follower.spool;
		struct gp_task_row *row = row_of(task);

		if (!row)
			continue;
		if (!has_job)
			live->rows.job =
				*(struct gp_job_row *)gp_store_single(&spool->store, GP_TABLE_JOB);
		has_job = true;
		if (task->has_ended && gp_task_state(row) == GP_TASK_RUNNING)
			gp_task_set_state(row, GP_TASK_RECORDER_KILLED);
		row->complete = spool->closed;
		lend_names(live, task);
		gp_clocks_align(&clocks, &(struct gp_spool_entry){ .owner = task->owner }, spool);
		take_names_back(live, task);
		task->shift_ns = (int64_t)((uint64_t)spool->header.origin_unix_ns -
					   live->rows.job.origin_unix_ns - row->clock_offset_ns);
	}
	gp_clocks_free(&clocks);
}

static int list_rows(struct gp_rows *rows)
{
	int err;

	rows->task_count = 0;
	gp_rowset_free(&rows->steps);
	err = gp_rows_scan(rows, GP_TABLE_TASK, &GP_NO_FILTER, gp_rows_add_task, rows);
	if (!err)
		err = gp_rows_scan(rows, GP_TABLE_STEP, &GP_NO_FILTER, gp_rows_add_step, rows);
	rows->job.tasks = (int32_t)rows->task_count;
	gp_rows_settle(rows);
	return err;
}

int gp_live_refresh(struct gp_live *live)
{
	int err = 0;

	live->new_bytes = 0;
	live->steps_changed = false;
	for (size_t i = 0; !err && i < live->folder_count; i++)
		err = read_folder(live, i);
	if (!err)
		err = drop_ended_steps(live);
	if (!err) {
		choose_served(live);
		settle_tasks(live);
		err = list_rows(&live->rows);
	}
	if (find_script(live) && live->rows.launcher == GP_LAUNCHER_SRUN)
		live->rows.launcher = GP_LAUNCHER_SBATCH;
	return err;
}

void gp_live_free(struct gp_live *live)
{
	for (size_t i = 0; i < live->count; i++)
		free_task(&live->tasks[i]);
	free(live->tasks);
	free(live->folders);
	gp_rowset_free(&live->ended_steps);
	gp_rowset_free(&live->known_places);
	gp_frames_free(&live->frames);
	gp_rows_free(&live->rows);
}

struct gp_recent gp_live_recent(struct gp_live *live, const struct gp_task_entry *task,
				int32_t process)
{
	struct gp_live_task *found = gp_live_find(live, &task->owner);
	struct gp_recent recent;

	lend_names(live, found);
	recent = gp_recent_of(&found->marks, store_of(found), &live->known_places, process);
	take_names_back(live, found);
	return recent;
}

int64_t gp_live_silence_ns(const struct gp_live *live, const struct gp_task_entry *task)
{
	return gp_now_ns() - gp_live_find(live, &task->owner)->grew_ns;
}

void gp_live_resolve(struct gp_live *live)
{
	for (struct gp_live_task *task = live->tasks; task < live->tasks + live->count; task++) {
		if (!task->is_served)
			continue;
		lend_names(live, task);
		gp_symbols_resolve(store_of(task));
		take_names_back(live, task);
	}
}
