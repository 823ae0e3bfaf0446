/*
 * The rows of the steps that are running, straight from their spools. It only reads.
 *
 * Steps that have ended are forgotten, so that memory and time do not grow with a job's steps. The
 * batch script is among the rows only if it runs the program itself, or nothing else is running.
 */
#ifndef GP_LIVE_H
#define GP_LIVE_H

#include "hdf5-schema/live/follow.h"
#include "hdf5-schema/live/recent.h"
#include "hdf5-schema/record/rows.h"

struct gp_live_task {
	struct gp_owner_key owner;
	size_t folder;               /* among the job's */
	struct gp_follower follower; /* its store has names only while it borrows the job's */
	struct gp_marks marks;
	int64_t grew_ns; /* by gp_now_ns() */
	int64_t shift_ns;
	bool has_ended, is_served;
};

struct gp_live {
	struct gp_rows rows;        /* first, so that a scan finds the rest */
	struct gp_live_task *tasks; /* in the order of gp_owner_compare() */
	size_t count, capacity;
	char (*folders)[PATH_MAX]; /* of spools: one for each output */
	size_t folder_count, folder_capacity;
	struct gp_rowset ended_steps, known_places;
	struct gp_frames frames;
	size_t demangled;
	const char *kept_step; /* the caller may name one that is not forgotten */

	/* As of the last refresh. */
	size_t running;    /* tasks */
	int64_t new_bytes; /* that it read */
	bool steps_changed;
};

void gp_live_init(struct gp_live *live);
/* They must all be of one run of one job. Adding one again does nothing. */
int gp_live_add_folder(struct gp_live *live, const char *spool_folder);
bool gp_live_has_folder(const struct gp_live *live, const char *spool_folder);
/* Reads what is new. Whatever pointed into `rows` is void afterwards. */
int gp_live_refresh(struct gp_live *live);
void gp_live_free(struct gp_live *live);

/* `task` is one of `rows.tasks`. */
struct gp_recent gp_live_recent(struct gp_live *live, const struct gp_task_entry *task,
				int32_t process);
/* For how long we have seen nothing new in its spool. */
int64_t gp_live_silence_ns(const struct gp_live *live, const struct gp_task_entry *task);
/*
 * Adds the tables that name lines, as a merge does; until then they are empty. This is slow and
 * takes much memory, and it leaves `live` unfit for another refresh. So call it in a child.
 */
void gp_live_resolve(struct gp_live *live);

#endif
