/* The programs and libraries that are loaded in this process, and the calls that they make. */
#ifndef GP_OBJECTS_H
#define GP_OBJECTS_H

#include <link.h>

#include "base/base.h"

struct gp_object {
	char *path; /* "" for the program */
	uintptr_t base;
	const ElfW(Phdr) * segments;
	size_t segment_count;
};

struct gp_objects {
	struct gp_object *all;
	size_t count, capacity;
};

struct gp_objects gp_objects_list(void);
void gp_objects_free(struct gp_objects *objects);
/* Whether both addresses lie in one program or library. */
bool gp_objects_are_same(const void *one, const void *other);
/* Whether `word` is a pointer that may be written to, in the object that holds `neighbour`. */
bool gp_objects_is_variable(const void *word, const void *neighbour);

struct gp_hook {
	const char *name;
	void (*replacement)(void);
	/* If given, objects that get the function from another library are left alone. */
	const void *original;
};

/*
 * Sends the calls that loaded objects make to these functions to the replacements. The collector's
 * own calls are left alone, so a replacement reaches the original by its plain name. Unlike
 * LD_PRELOAD, this touches no process that does not use CUDA.
 */
void gp_objects_hook(const struct gp_hook *hooks, size_t count);
/* Makes every later look-up of these functions in `library` give the replacements, dlsym() too. */
void gp_objects_hook_exports(void *library, const struct gp_hook *hooks, size_t count);

/*
 * Keeps a library that was opened by its path from answering to its soname. Whoever asks for that
 * name later gets the file that a search finds, which may be the same one.
 */
void gp_objects_hide_soname(void *library);

#endif
