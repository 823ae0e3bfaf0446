/* The spools in a job's spool folder. */
#ifndef GP_FOLDER_H
#define GP_FOLDER_H

#include "hdf5-schema/profile/h5.h"
#include "hdf5-schema/spool/reader.h"

struct gp_spool_entry {
	struct gp_owner_key owner;
	bool done;
	bool readable;                  /* its header, once gp_folder_read_header() has run */
	bool merged, damaged, finished; /* set by the merge */
	struct gp_spool_header header;
};

struct gp_folder {
	const char *path;
	struct gp_spool_entry *entries; /* in the order of gp_owner_compare() */
	size_t count, capacity;
};

/* Lists the spools afresh. A folder that has gone is empty. */
int gp_folder_list(struct gp_folder *folder);
void gp_folder_free(struct gp_folder *folder);

struct gp_spool_path gp_folder_file(const struct gp_folder *folder,
				    const struct gp_spool_entry *entry, const char *suffix);
/* Opens the spool under whichever name it has by now. Returns a descriptor or an error. */
int gp_folder_open(const struct gp_folder *folder, struct gp_spool_entry *entry);
void gp_folder_read_header(const struct gp_folder *folder, struct gp_spool_entry *entry);
int gp_folder_read(const struct gp_folder *folder, struct gp_spool_entry *entry,
		   struct gp_spool *spool);
/* Has the kernel start to read that entry's spool, if there is such an entry. */
void gp_folder_read_ahead(const struct gp_folder *folder, size_t index);

/* Of the spool's recorder. One that has closed its spool counts as dead. */
enum gp_liveness gp_folder_liveness(const struct gp_folder *folder, struct gp_spool_entry *entry);
/* Counts the spools of `step` (NULL for all) that a recorder may still be writing. */
size_t gp_folder_count_open(struct gp_folder *folder, const char *step);
int64_t gp_folder_bytes(const struct gp_folder *folder);

/* Removes a spool, or sets a damaged one aside. */
void gp_folder_retire(const struct gp_folder *folder, const struct gp_spool_entry *entry);
/* Removes the files whose names start with `start`, and once no spool is left, their remains. */
void gp_folder_sweep(const struct gp_folder *folder, const char *start);

#endif
