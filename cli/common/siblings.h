/* A step with an output of its own has a file of its own. This finds the other files of a job. */
#ifndef GP_SIBLINGS_H
#define GP_SIBLINGS_H

#include <limits.h>

#include "base/base.h"

struct gp_siblings {
	char (*paths)[PATH_MAX]; /* to free() */
	size_t count, capacity;
};

/*
 * Lists the other profiles of the same run, copies too, and all its spool folders. It looks beside
 * `profile`, here, in the submit folder and in the site's.
 */
void gp_siblings_find(struct gp_siblings *siblings, const char *profile);
/* The same for a spool folder, but lists no profile. False if that folder has no readable spool. */
bool gp_siblings_find_spools(struct gp_siblings *siblings, const char *spool_folder);

#endif
