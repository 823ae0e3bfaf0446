/* Finds the spools in a folder: from the names of its files, and from the lists in its bundles. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "hdf5-schema/merge/homes.h"

static bool parse_mark(const char *file_name, struct gp_step_mark *mark)
{
	char copy[NAME_MAX + 1], *rest = copy;
	const char *step;

	if (!gp_starts_with(file_name, GP_SPOOL_STEP_MARK))
		return false;
	GP_SET_TEXT(copy, file_name + strlen(GP_SPOOL_STEP_MARK));
	step = strsep(&rest, ".");
	return isalnum((unsigned char)*step) && GP_SET_TEXT(mark->step, step) &&
	       gp_parse_count(rest, &mark->task_count);
}

static bool parse_name(const char *file_name, struct gp_spool_entry *entry)
{
	char copy[NAME_MAX + 1], *rest = copy;
	const char *step, *task;
	int64_t task_id;

	GP_SET_TEXT(copy, file_name);
	step = strsep(&rest, ".");
	task = strsep(&rest, ".");
	*entry = (struct gp_spool_entry){ 0 };
	if (!rest || strchr(rest, '.') || !isalnum((unsigned char)*step))
		return false;
	entry->home.is_bundle = gp_starts_with(task, GP_BUNDLE_WORD);
	if (entry->home.is_bundle)
		task += strlen(GP_BUNDLE_WORD);
	if (!gp_parse_count(task, &task_id) || task_id > INT32_MAX)
		return false;
	entry->owner.task = entry->home.first_task = (int32_t)task_id;
	for (; entry->stage < GP_STAGE_COUNT; entry->home.stage = ++entry->stage)
		if (gp_ends_with(file_name, gp_stage_suffixes[entry->stage]))
			return GP_SET_TEXT(entry->owner.step, step);
	return false;
}

/* None if the bundle cannot be read. */
static void read_members(const struct gp_folder *folder, struct gp_spool_entry *bundle,
			 struct gp_bundle_list *list)
{
	int fd = gp_home_open(folder, bundle);

	if (fd < 0 || gp_bundle_read_list(fd, list))
		list->count = 0;
	gp_close(&fd);
}

static int add_entry(struct gp_folder *folder, const struct gp_spool_entry *entry)
{
	if (!gp_reserve(&folder->entries, &folder->capacity, folder->count + 1, sizeof(*entry)))
		return gp_out_of_memory();
	folder->entries[folder->count++] = *entry;
	return 0;
}

/* One that cannot be read is listed as its first task's spool, whose reading then says why. */
static int add_bundle(struct gp_folder *folder, struct gp_spool_entry file)
{
	struct gp_bundle_entry *bundle;
	struct gp_bundle_list list;
	int err = 0;

	if (!gp_reserve(&folder->bundles, &folder->bundle_capacity, folder->bundle_count + 1,
			sizeof(*bundle)))
		return gp_out_of_memory();
	read_members(folder, &file, &list);
	bundle = &folder->bundles[folder->bundle_count++];
	*bundle = (struct gp_bundle_entry){ .home = file.home, .member_count = list.count };
	GP_SET_TEXT(bundle->step, file.owner.step);
	for (size_t i = 0; !err && i < list.count; i++) {
		struct gp_spool_entry entry = file;

		gp_home_note_member(&entry, &list.members[i]);
		err = add_entry(folder, &entry);
	}
	return list.count ? err : add_entry(folder, &file);
}

static int add_file(struct gp_folder *folder, const char *name)
{
	struct gp_spool_entry entry;

	if (parse_name(name, &entry))
		return entry.home.is_bundle ? add_bundle(folder, entry) : add_entry(folder, &entry);
	if (!gp_reserve(&folder->marks, &folder->mark_capacity, folder->mark_count + 1,
			sizeof(*folder->marks)))
		return gp_out_of_memory();
	folder->mark_count += parse_mark(name, &folder->marks[folder->mark_count]);
	return 0;
}

/* A recorder that has left its bundle has all of the task in its own spool. */
static bool is_preferred(struct gp_spool_home home, struct gp_spool_home other)
{
	if (home.is_bundle != other.is_bundle)
		return !home.is_bundle;
	return home.stage > other.stage;
}

/* A rename during the listing, too, can show one spool twice. */
static void drop_repeats(struct gp_folder *folder)
{
	size_t kept = 0;

	for (size_t i = 0; i < folder->count; i++) {
		const struct gp_spool_entry *entry = &folder->entries[i];

		if (kept && !gp_owner_compare(&folder->entries[kept - 1], entry)) {
			struct gp_spool_entry *best = &folder->entries[kept - 1];
			struct gp_spool_home twin = entry->home;

			if (is_preferred(entry->home, best->home)) {
				twin = best->home;
				*best = *entry;
			}
			best->twin = twin;
			best->has_twin = true;
		} else {
			folder->entries[kept++] = *entry;
		}
	}
	folder->count = kept;
}

static int compare_bundles(const void *first, const void *second)
{
	return strcmp(((const struct gp_bundle_entry *)first)->step,
		      ((const struct gp_bundle_entry *)second)->step);
}

int gp_folder_list(struct gp_folder *folder)
{
	DIR *listing = opendir(folder->path);
	const struct dirent *file;
	int err = 0;

	folder->count = folder->bundle_count = folder->mark_count = 0;
	if (!listing)
		return errno == ENOENT ? 0 : gp_fail_errno("cannot read %s", folder->path);
	while (!err && (file = readdir(listing)))
		err = add_file(folder, file->d_name);
	closedir(listing);
	if (folder->bundle_count)
		qsort(folder->bundles, folder->bundle_count, sizeof(*folder->bundles),
		      compare_bundles);
	if (folder->count)
		qsort(folder->entries, folder->count, sizeof(*folder->entries), gp_owner_compare);
	drop_repeats(folder);
	return err;
}

void gp_folder_free(struct gp_folder *folder)
{
	free(folder->entries);
	free(folder->bundles);
	free(folder->marks);
	*folder = (struct gp_folder){ .path = folder->path, .is_foreign = folder->is_foreign };
}

struct gp_spool_entry *gp_folder_find(const struct gp_folder *folder,
				      const struct gp_owner_key *owner)
{
	if (!folder->count)
		return NULL;
	return bsearch(owner, folder->entries, folder->count, sizeof(*folder->entries),
		       gp_owner_compare);
}

struct gp_spool_entry gp_folder_bundle_as_entry(const struct gp_bundle_entry *bundle)
{
	struct gp_spool_entry entry = { .stage = bundle->home.stage, .home = bundle->home };

	GP_SET_TEXT(entry.owner.step, bundle->step);
	return entry;
}

const struct gp_bundle_entry *gp_folder_bundles(const struct gp_folder *folder, const char *step,
						size_t *count)
{
	const struct gp_bundle_entry *first, *end;
	struct gp_bundle_entry key;

	*count = 0;
	GP_SET_TEXT(key.step, step);
	if (!folder->bundle_count)
		return NULL;
	first = end =
		bsearch(&key, folder->bundles, folder->bundle_count, sizeof(key), compare_bundles);
	if (!first)
		return NULL;
	while (first > folder->bundles && !compare_bundles(first - 1, &key))
		first--;
	while (end < folder->bundles + folder->bundle_count && !compare_bundles(end, &key))
		end++;
	*count = end - first;
	return first;
}

bool gp_folder_bundle_has_grown(const struct gp_folder *folder,
				const struct gp_bundle_entry *bundle)
{
	struct gp_spool_entry file = gp_folder_bundle_as_entry(bundle);
	struct gp_bundle_list list;

	/* The listing may have failed to read it. */
	if (file.stage != GP_STAGE_OPEN && bundle->member_count)
		return false;
	read_members(folder, &file, &list);
	return list.count > bundle->member_count;
}

bool gp_folder_bundle_ends_soundly(const struct gp_folder *folder,
				   const struct gp_bundle_entry *bundle)
{
	struct gp_spool_entry file = gp_folder_bundle_as_entry(bundle);
	int fd = gp_home_open(folder, &file);
	bool is_sound = fd >= 0 && gp_bundle_ends_soundly(fd);

	gp_close(&fd);
	return is_sound;
}
