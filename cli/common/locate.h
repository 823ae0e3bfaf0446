/* Finds the profile that JOB names, and first merges what the job has left unmerged. */
#ifndef GP_LOCATE_H
#define GP_LOCATE_H

#include <limits.h>
#include <stdbool.h>

#include "hdf5-schema/merge/merge.h"

struct gp_wanted {
	const char *job;  /* an id, a file, a folder or NULL */
	const char *step; /* chooses among a job's files; may be NULL */
	/* Otherwise a failed merge is only a warning where an earlier file can be read. */
	bool must_merge;
};

int gp_locate(const struct gp_wanted *wanted, char path[PATH_MAX]);

struct gp_unmerged {
	char path[PATH_MAX]; /* one of the job's spool folders if it has any, or else a profile */
	bool is_spools;
	bool is_named; /* `job` means this output, and not the job's others */
};
/* Finds the same, and changes nothing. */
int gp_locate_unmerged(const char *job, struct gp_unmerged *found);

/* Tells the user that the file did not get its usual name, if so. */
void gp_say_if_moved(const struct gp_merge *merge);

#endif
