/* The spools in a job's spool folder. */
#ifndef GP_FOLDER_H
#define GP_FOLDER_H

#include <sys/stat.h>

#include "hdf5-schema/profile/h5.h"
#include "hdf5-schema/spool/reader.h"

/* In the order in which a spool is renamed. */
enum gp_spool_stage {
	GP_STAGE_OPEN,
	GP_STAGE_DONE,
	GP_STAGE_MERGED,
	GP_STAGE_COUNT,
};

/* Which file holds a spool. All zero is the task's own, while it is open. */
struct gp_spool_home {
	bool is_bundle;
	int32_t first_task; /* which names the bundle */
	enum gp_spool_stage stage;
};

struct gp_spool_entry {
	struct gp_owner_key owner;
	/* Its home's, except that a closed spool is done while its bundle is still open. */
	enum gp_spool_stage stage;
	struct gp_spool_home home;
	int64_t bundled_bytes, last_piece_offset;
	bool has_twin; /* it was listed in two homes */
	struct gp_spool_home twin;
	bool readable; /* its header, once gp_folder_read_header() has run */
	struct gp_spool_header header;

	/* Set by the merge. */
	bool in_old_file;
	bool merged, damaged;
	bool finished;      /* no recorder writes to it any more */
	int64_t open_bytes; /* its size before it was read, if it was open */
	bool was_moved;     /* it has since been removed, or marked as merged */
};

struct gp_bundle_entry {
	char step[16];
	struct gp_spool_home home;
	size_t member_count;
};

/* A step that has run, by its GP_SPOOL_STEP_MARK. */
struct gp_step_mark {
	char step[16];
	int64_t task_count;
};

struct gp_folder {
	const char *path;
	/* It may be another user's, so it is not locked, and no trace or link in it is opened. */
	bool is_foreign;
	struct gp_spool_entry *entries; /* in the order of gp_owner_compare() */
	size_t count, capacity;
	struct gp_bundle_entry *bundles; /* in the order of their steps' names */
	size_t bundle_count, bundle_capacity;
	struct gp_step_mark *marks;
	size_t mark_count, mark_capacity;
};

/* Lists the spools afresh. A folder that has gone is empty. */
int gp_folder_list(struct gp_folder *folder);
void gp_folder_free(struct gp_folder *folder);

struct gp_spool_path gp_folder_file(const struct gp_folder *folder,
				    const struct gp_spool_entry *entry, const char *suffix);
/* The listed entry of that task, or NULL. */
struct gp_spool_entry *gp_folder_find(const struct gp_folder *folder,
				      const struct gp_owner_key *owner);
/* Whether the step's first task has left a spool, or its node a bundle. Needs no listing. */
bool gp_folder_has_step(const struct gp_folder *folder, const char *step);

/* Of a spool, between two of its rewrites. */
struct gp_spool_edition {
	int64_t id;
	int64_t known_bytes; /* the caller will not read these again */
};
/*
 * Opens the spool under whichever name it has by now, and returns a descriptor or an error. One in
 * a bundle is copied out. `edition` is the one that was read last, and gets the present id.
 */
int gp_folder_open(const struct gp_folder *folder, struct gp_spool_entry *entry,
		   struct gp_spool_edition *edition);
void gp_folder_read_header(const struct gp_folder *folder, struct gp_spool_entry *entry);
int gp_folder_read(const struct gp_folder *folder, struct gp_spool_entry *entry,
		   struct gp_spool *spool);
/* The same for GP_SPOOL_TIMES. */
int gp_folder_read_times(const struct gp_folder *folder, struct gp_spool_entry *entry,
			 struct gp_spool *spool);
/* Call it for each entry in turn. It has the kernel start to read the spools that come soon after.
 */
void gp_folder_read_ahead(const struct gp_folder *folder, size_t index);

/* Of the spool's recorder. One that has closed its spool counts as dead. */
enum gp_liveness gp_folder_liveness(const struct gp_folder *folder, struct gp_spool_entry *entry);
/* Counts the spools of `step` (NULL for all) that a recorder may still be writing. */
size_t gp_folder_count_open(struct gp_folder *folder, const char *step);
/* Of the spools that no merge has taken yet. */
size_t gp_folder_count_waiting(const struct gp_folder *folder);
int64_t gp_folder_waiting_bytes(const struct gp_folder *folder);
/* Like stat(), but NFS asks its server, as it does when a file is opened. */
bool gp_stat_afresh(const char *path, struct stat *file);

/* Removes the merged spools if they are of an earlier job with the same id. Needs the lock. */
int gp_folder_drop_earlier_run(struct gp_folder *folder);
/* Marks a closed spool as merged. Its trace stays unless it is larger than `most_trace_bytes`. */
void gp_folder_keep(const struct gp_folder *folder, const struct gp_spool_entry *entry,
		    int64_t most_trace_bytes);

/* The step's bundles, of which there may be none. Sets `count`. */
const struct gp_bundle_entry *gp_folder_bundles(const struct gp_folder *folder, const char *step,
						size_t *count);
/* Whether a task has joined it since the listing. */
bool gp_folder_bundle_has_grown(const struct gp_folder *folder,
				const struct gp_bundle_entry *bundle);
/* False also if it cannot be read. */
bool gp_folder_bundle_ends_soundly(const struct gp_folder *folder,
				   const struct gp_bundle_entry *bundle);
/* An entry that stands for the bundle's file, to keep or retire that. */
struct gp_spool_entry gp_folder_bundle_as_entry(const struct gp_bundle_entry *bundle);

/* Leaves an empty file. */
void gp_folder_mark(const char *path, const char *name);
/* Removes a spool, or sets a damaged one aside. */
void gp_folder_retire(const struct gp_folder *folder, const struct gp_spool_entry *entry);
/* Removes the files whose names start with `start`, and once no spool is left, their remains. */
void gp_folder_sweep(const struct gp_folder *folder, const char *start);

#endif
