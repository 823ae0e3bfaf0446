#include "hdf5-schema/merge/pass.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/errand.h"
#include "base/text.h"
#include "hdf5-schema/merge/symbols.h"

#define BATCH_TASKS 32
#define BATCH_BYTES (4 * GP_MIB)
/* Finding source lines can be slow, and the writer must get back to refreshing the lock. */
#define BATCH_NS (100 * GP_MILLISECOND)

/* A spool that has been read, and waits to be written. */
struct intake {
	bool is_put_off;
	int err;
	char error[GP_MESSAGE_BYTES];
	struct gp_spool spool;
	struct gp_packed_task packed;
};

/* HDF5 works on one thread alone. So a second one reads a batch while the one before is written. */
struct batch {
	struct gp_pass *pass;
	struct gp_profile_writer *writer;
	size_t first, count; /* among the folder's entries */
	struct intake intakes[BATCH_TASKS];
};

static const char *explain_unclosed(const struct gp_spool_entry *entry, struct gp_spool *spool,
				    int64_t silence_ns)
{
	struct gp_task_row *task = gp_store_single(&spool->store, GP_TABLE_TASK);
	bool silent = gp_proc_liveness(spool->header.recorder) == GP_ELSEWHERE &&
		      task->end_unix_ns < gp_wall_ns() - silence_ns;

	if (gp_task_state(task) != GP_TASK_RUNNING)
		return "its recorder did not finish writing";
	if (!entry->finished && !silent)
		return "it was still running when this was merged";
	gp_task_set_state(task, GP_TASK_RECORDER_KILLED);
	if (entry->stage != GP_STAGE_OPEN)
		return "its spool ends early: it was cut, or the recorder could not write";
	return entry->finished
		       ? "its recorder was killed first, so its last 2 s and its end are unknown"
		       : "its recorder was killed or has gone silent, so its end is unknown";
}

static bool has_remark(const struct gp_store *store, const char *name)
{
	gp_rowset_for_each(source, struct gp_source_row, &store->tables[GP_TABLE_SOURCE])
		if (!strcmp(gp_names_text(&store->names, source->name), name))
			return true;
	return false;
}

/* Decides whether the task is complete, and if not, why. */
static void settle_task(void *context, struct gp_spool *spool)
{
	struct gp_pass *pass = context;
	struct gp_spool_entry *entry = pass->entry;
	struct gp_task_row *task = gp_store_single(&spool->store, GP_TABLE_TASK);
	const char *reason =
		spool->closed ? NULL : explain_unclosed(entry, spool, pass->merge->silence_ns);

	/* The reader of a live spool can meet a write that is half done. */
	entry->damaged = entry->finished && !pass->trace_was_dropped &&
			 (spool->damaged || (entry->stage != GP_STAGE_OPEN && !spool->closed));
	if (spool->damaged && pass->trace_was_dropped)
		reason = "its trace is in an earlier version of this file, which was moved or "
			 "replaced";
	else if (entry->finished && spool->damaged)
		reason = "its spool is damaged; what came before the damage is here";
	else if (!reason && gp_task_state(task) == GP_TASK_ENDED &&
		 !has_remark(&spool->store, GP_SOURCE_EXIT_STATUS))
		reason = "slurmstepd died first, so how it ended is unknown";
	task->reason = gp_names_add(&spool->store.names, reason);
	task->dropped = 0;
	gp_rowset_for_each(source, struct gp_source_row, &spool->store.tables[GP_TABLE_SOURCE]) {
		if (!gp_source_is_lossy(source))
			continue;
		task->dropped +=
			GP_MIN(GP_MAX(source->dropped, 0), INT64_MAX / GP_STORE_MOST_ROWS / 2);
		if (!task->reason)
			task->reason = source->detail ? source->detail : source->name;
	}
	task->complete = !task->reason;
	gp_end_evidence_add(&pass->evidence, entry->owner.step, task);
}

bool gp_pass_puts_off(const struct gp_pass *pass, const struct gp_spool_entry *entry)
{
	return pass->merge->put_off && entry->stage != GP_STAGE_MERGED;
}

/* The next task then works in the same memory, which is in the processor's cache. */
static void drop_packed_tables(struct gp_store *store)
{
	for (enum gp_table_id id = 0; id < GP_TABLE_COUNT; id++) {
		bool writer_needs_it = gp_tables[id].kind == GP_KIND_ATTRIBUTES ||
				       id == GP_TABLE_SOURCE || id == GP_TABLE_EXPECTED_STEP;

		if (!writer_needs_it)
			gp_rowset_free(&store->tables[id]);
	}
}

static int read_spool(const struct batch *batch, struct gp_spool_entry *entry,
		      struct intake *intake)
{
	struct gp_pass *pass = batch->pass;
	int err;

	gp_retire_judge(pass->merge, &pass->fate, &pass->target, &pass->folder, entry);
	err = gp_folder_read(&pass->folder, entry, &intake->spool);
	entry->finished |= entry->stage != GP_STAGE_OPEN;
	if (err)
		return err;
	gp_clocks_align(&pass->clocks, entry, &intake->spool);
	gp_symbols_resolve(&intake->spool.store);
	if (pass->folder.is_foreign)
		gp_spool_drop_events(&intake->spool);
	err = gp_packed_task_build(&intake->packed, &entry->owner, &intake->spool,
				   batch->writer->job.origin_unix_ns, batch->writer->summary);
	drop_packed_tables(&intake->spool.store);
	return err;
}

static void free_intake(struct intake *intake)
{
	gp_spool_free(&intake->spool);
	gp_packed_task_free(&intake->packed);
}

/*
 * It changes the batch's entries, the pass's `fate` and `clocks`, and the chunkers of keyed tables
 * in /summary. The other thread leaves those alone.
 */
static void *read_batch(void *state)
{
	struct batch *batch = state;
	const struct gp_folder *folder = &batch->pass->folder;
	size_t most = GP_MIN(folder->count - batch->first, BATCH_TASKS), bytes = 0;
	int64_t deadline_ns = gp_now_ns() + BATCH_NS;
	bool is_full = false;

	for (batch->count = 0; batch->count < most && !is_full; batch->count++) {
		struct gp_spool_entry *entry = &folder->entries[batch->first + batch->count];
		struct intake *intake = &batch->intakes[batch->count];

		/* Only now, so that the allocator does not hand the memory back in between. */
		free_intake(intake);
		gp_folder_read_ahead(folder, batch->first + batch->count);
		intake->is_put_off = gp_pass_puts_off(batch->pass, entry);
		if (entry->in_old_file || intake->is_put_off)
			continue;
		intake->err = read_spool(batch, entry, intake);
		if (intake->err)
			GP_SET_TEXT(intake->error, gp_error());
		bytes += gp_spool_held_bytes(&intake->spool) +
			 gp_packed_task_held_bytes(&intake->packed);
		is_full = bytes >= BATCH_BYTES || gp_now_ns() >= deadline_ns;
	}
	for (size_t i = batch->count; i < BATCH_TASKS; i++)
		free_intake(&batch->intakes[i]);
	return NULL;
}

static int add_spool(struct gp_pass *pass, struct gp_profile_writer *writer, struct intake *intake)
{
	struct gp_spool_entry *entry = pass->entry;
	int trace_fd = -1, err = 0;

	/* A bundle's tasks have no trace. */
	if (!pass->folder.is_foreign && !entry->home.is_bundle) {
		trace_fd = open(gp_folder_file(&pass->folder, entry, GP_SPOOL_TRACE).text,
				O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (trace_fd < 0 && errno != ENOENT)
			err = gp_fail_errno("cannot read a trace in %s", pass->folder.path);
	}
	pass->trace_was_dropped =
		!pass->folder.is_foreign && trace_fd < 0 && entry->stage == GP_STAGE_MERGED;
	if (!err)
		err = gp_profile_add_task(writer, &intake->packed, &intake->spool, trace_fd,
					  settle_task, pass);
	entry->merged = true;
	gp_close(&trace_fd);
	return err;
}

static int add_unless_present(struct gp_profile_writer *writer, const struct gp_owner_key *owner,
			      const char *reason)
{
	if (gp_rowset_find(&writer->tasks, owner))
		return 0;
	return gp_profile_add_empty_task(writer, owner, reason);
}

static int add_entry(struct gp_pass *pass, struct gp_profile_writer *writer, struct intake *intake)
{
	struct gp_spool_entry *entry = pass->entry;
	int err = intake->err;

	if (entry->in_old_file)
		return 0;
	if (intake->is_put_off)
		return add_unless_present(writer, &entry->owner,
					  "this step and any later ones wait in their spools; "
					  "'gpuprof merge' adds them");
	if (!err)
		return add_spool(pass, writer, intake);
	if (err != -ENODATA && err != -EBADMSG && err != -EPROTONOSUPPORT)
		return gp_fail(err, "task %s.%d: %s", entry->owner.step, entry->owner.task,
			       intake->error);
	/* A closed spool has had records, unless a full disk has left it empty. */
	entry->damaged = err == -EBADMSG || (err == -ENODATA && entry->stage != GP_STAGE_OPEN &&
					     intake->spool.header.version);
	entry->merged = err != -EPROTONOSUPPORT;
	return add_unless_present(writer, &entry->owner, intake->error);
}

static int add_batch(struct batch *batch)
{
	struct gp_pass *pass = batch->pass;
	int err = 0;

	for (size_t i = 0; !err && i < batch->count; i++) {
		pass->entry = &pass->folder.entries[batch->first + i];
		err = add_entry(pass, batch->writer, &batch->intakes[i]);
		if (!pass->folder.is_foreign)
			gp_lock_refresh(&pass->lock);
		if (pass->merge->progress)
			pass->merge->progress(batch->first + i + 1, pass->folder.count);
	}
	if (!err && !pass->folder.is_foreign)
		gp_profile_start_storing(batch->writer);
	return err;
}

static int add_entries(struct gp_pass *pass, struct gp_profile_writer *writer)
{
	struct batch *batches = calloc(2, sizeof(*batches));
	struct gp_errand reading = { 0 };
	int err = 0;

	if (!batches)
		return gp_out_of_memory();
	batches[0].pass = batches[1].pass = pass;
	batches[0].writer = batches[1].writer = writer;
	read_batch(&batches[0]);
	for (int turn = 0; !err && batches[turn].count; turn = !turn) {
		struct batch *now = &batches[turn], *next = &batches[!turn];

		next->first = now->first + now->count;
		next->count = 0;
		if (next->first < pass->folder.count)
			gp_errand_send(&reading, read_batch, next);
		err = add_batch(now);
		gp_errand_await(&reading);
	}
	for (size_t i = 0; i < BATCH_TASKS; i++) {
		free_intake(&batches[0].intakes[i]);
		free_intake(&batches[1].intakes[i]);
	}
	free(batches);
	return err;
}

static int expect_known_steps(const struct gp_pass *pass, struct gp_profile_writer *writer)
{
	const char *last_step = gp_target_output(&pass->target)->last_step;
	int err = gp_step_is_batch(last_step) ? gp_profile_expect_tasks(writer, last_step, 1) : 0;

	for (size_t i = 0; !err && i < pass->folder.mark_count; i++)
		err = gp_profile_expect_tasks(writer, pass->folder.marks[i].step,
					      pass->folder.marks[i].task_count);
	return err;
}

int gp_pass_add_spools(struct gp_pass *pass, struct gp_profile_writer *writer)
{
	int err = expect_known_steps(pass, writer);

	gp_clocks_init(&pass->clocks, &pass->folder, &pass->merge->clock);
	if (!err)
		err = add_entries(pass, writer);
	if (!err)
		gp_end_settle(&writer->job, &writer->names, &pass->evidence, &pass->merge->witness);
	gp_clocks_free(&pass->clocks);
	return err;
}
