#include "cli/common/siblings.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/common/search.h"
#include "hdf5-schema/merge/target.h"
#include "hdf5-schema/profile/reader.h"
#include "hdf5-schema/spool/output.h"
#include "runtime/settings/place.h"
#include "runtime/settings/roots.h"

/* Between a node and the file server. */
#define MOST_CLOCK_ERROR_SECONDS 3600
#define USUAL_START "gpuprof-"
#define SUPERBLOCK_VERSION_AT 8

struct identity {
	uint64_t device, inode;
};

struct finder {
	struct gp_siblings *siblings;
	const struct gp_job_row *job;
	char id[GP_LABEL_BYTES], usual_start[2 * GP_LABEL_BYTES];
	struct gp_rowset seen; /* struct identity */
	bool spools_only;
};

/* One folder or file may be reached by several paths. */
static bool is_new(struct finder *finder, const char *path, struct stat *entry)
{
	struct identity identity;

	if (stat(path, entry))
		return false;
	identity = (struct identity){ entry->st_dev, entry->st_ino };
	return !gp_rowset_find(&finder->seen, &identity) &&
	       gp_rowset_touch(&finder->seen, &identity, SIZE_MAX);
}

/* Opening a file is slow, and a site's folder holds thousands that are named after other jobs. */
static bool name_fits(const struct finder *finder, const char *name)
{
	if (gp_ends_with(name, GP_SPOOL_FOLDER_SUFFIX))
		return strstr(name, finder->id);
	if (finder->spools_only || !gp_has_hdf5_suffix(name))
		return false;
	if (gp_starts_with(name, USUAL_START) && isdigit((unsigned char)name[strlen(USUAL_START)]))
		return gp_starts_with(name, finder->usual_start) || strstr(name, finder->id);
	return true;
}

/* HDF5's default, which no profile has. It rules out most of a job's own thousands of files
 * quickly. */
static bool has_first_superblock(const char *path)
{
	char start[SUPERBLOCK_VERSION_AT + 2];

	return gp_read_file(path, start, sizeof(start)) > SUPERBLOCK_VERSION_AT &&
	       !start[SUPERBLOCK_VERSION_AT];
}

static bool is_sibling(struct finder *finder, const char *path)
{
	const struct gp_job_row *job = finder->job;
	struct gp_job_row other;
	struct stat entry;

	if (!is_new(finder, path, &entry) || gp_path_is_planted(path) ||
	    entry.st_mtime < job->origin_unix_ns / GP_SECOND - MOST_CLOCK_ERROR_SECONDS)
		return false;
	if (S_ISREG(entry.st_mode) && has_first_superblock(path))
		return false;
	other = gp_job_at(path);
	return other.job_id == job->job_id && other.restart == job->restart &&
	       !strcmp(other.label, job->label) &&
	       !gp_instances_differ(other.instance, job->instance);
}

static bool look_in(void *context, const char *folder)
{
	struct finder *finder = context;
	struct gp_siblings *siblings = finder->siblings;
	const struct dirent *file;
	char path[PATH_MAX];
	struct stat entry;
	DIR *listing = is_new(finder, folder, &entry) ? opendir(folder) : NULL;

	if (!listing)
		return false;
	while ((file = readdir(listing))) {
		if (!name_fits(finder, file->d_name) ||
		    !gp_format(path, sizeof(path), "%s%s%s", folder,
			       gp_ends_with(folder, "/") ? "" : "/", file->d_name))
			continue;
		if (is_sibling(finder, path) && gp_reserve(&siblings->paths, &siblings->capacity,
							   siblings->count + 1, PATH_MAX))
			gp_copy(siblings->paths[siblings->count++], PATH_MAX, path);
	}
	closedir(listing);
	return false;
}

static void look_in_and_above(struct finder *finder, const char *folder)
{
	look_in(finder, folder);
	gp_roots_visit(folder, look_in, finder);
}

static void look_around(struct finder *finder, const char *found, const char *submit_folder,
			bool is_own)
{
	char folder[PATH_MAX];
	glob_t site;

	look_in_and_above(finder, ".");
	GP_SET_TEXT(folder, found);
	gp_to_parent(folder);
	look_in_and_above(finder, folder);
	/* Another user's file does not get to say where we look. */
	if (!is_own)
		return;
	if (*submit_folder == '/')
		look_in_and_above(finder, submit_folder);
	if (!gp_site_folders(gp_user_name(&gp_process_env), &site))
		return;
	for (size_t i = 0; i < site.gl_pathc; i++)
		look_in(finder, site.gl_pathv[i]);
	globfree(&site);
}

static void find(struct finder finder, const char *found, const struct gp_names *names)
{
	const struct gp_job_row *job = finder.job;
	struct stat entry;

	finder.seen = (struct gp_rowset){ .row_bytes = sizeof(struct identity),
					  .key_bytes = sizeof(struct identity) };
	/* `gpuprof run` has one step. */
	if (!gp_starts_with(job->label, "run-") && is_new(&finder, found, &entry)) {
		gp_format(finder.id, sizeof(finder.id), "%lld", (long long)job->job_id);
		gp_format(finder.usual_start, sizeof(finder.usual_start), USUAL_START "%s.",
			  job->label);
		look_around(&finder, found, gp_names_text(names, job->submit_folder),
			    entry.st_uid == geteuid());
	}
	gp_rowset_free(&finder.seen);
}

void gp_siblings_find(struct gp_siblings *siblings, const char *profile)
{
	struct gp_profile found;

	*siblings = (struct gp_siblings){ 0 };
	if (!gp_profile_peek(&found, profile))
		find((struct finder){ siblings, .job = &found.rows.job }, profile,
		     &found.rows.names);
	gp_profile_close(&found);
}

bool gp_siblings_find_spools(struct gp_siblings *siblings, const char *spool_folder)
{
	struct gp_folder folder = { .path = spool_folder };
	struct gp_target target = { 0 };
	bool names_job = !gp_folder_list(&folder) && !gp_target_read_first(&target, &folder);

	*siblings = (struct gp_siblings){ 0 };
	if (names_job)
		find((struct finder){ siblings, gp_target_job(&target), .spools_only = true },
		     spool_folder, &target.first.store.names);
	gp_target_free(&target);
	gp_folder_free(&folder);
	return names_job;
}
