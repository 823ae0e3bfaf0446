/*
 * A work is what is counted and estimated as one: a kernel in one shape, a graph, or the copies of
 * one kind and about one size, on one stream. Works are never freed.
 */
#ifndef GP_LIGHT_WORKS_H
#define GP_LIGHT_WORKS_H

#include "runtime/collector/light/journal.h"

enum gp_light_kind {
	GP_LIGHT_KERNEL,
	GP_LIGHT_GRAPH,
	GP_LIGHT_TRANSFER,
};

/* It has no padding, since it is hashed. What does not apply is 0. */
struct gp_work_key {
	const char *name; /* of a kernel or graph */
	enum gp_light_kind kind;
	uint32_t ordinal;
	int32_t stream;
	int32_t grid[3], block[3], shared_bytes;
	enum gp_transfer_kind direction;
	enum gp_transfer_end memory;
	int32_t size_class;
	int32_t is_folded; /* it stands for all shapes and streams that found no room */
};

/* What has come next on its stream, since the program's first dependent launch. */
enum gp_followers {
	GP_FOLLOWERS_UNSEEN,
	GP_FOLLOWERS_WAIT,    /* for its end, all of them */
	GP_FOLLOWERS_OVERLAP, /* at least one was allowed to */
};

struct gp_light_work {
	/* Changed with the lock. The flusher reads the counts without. */
	_Alignas(GP_CACHE_LINE) _Atomic int64_t calls;
	_Atomic int64_t total_bytes;
	enum gp_followers followers;
	/* Only for prefetching: the memory by which a launch finds this work, and the next one. */
	const void *found_in, *likely_next, *likely_next_found_in;
	/* From the flusher, for the budget. */
	_Atomic int64_t worth_ns;
	bool is_kernel; /* as `key` says, which lies in another cache line */
	_Alignas(GP_CACHE_LINE) struct gp_work_key key;
	struct gp_light_work *_Atomic next;
	/* The flusher's own. */
	struct gp_timings estimate;
	struct gp_timings rough; /* from doubtful readings, for as long as there are no others */
	struct gp_timings *all_shapes; /* of its kernel, or NULL */
	int64_t name, device;          /* ids of names, once it is introduced */
	bool is_introduced, communicates;
	double mean_error_ns;
};

/* Finds or adds it, and copies its name. NULL without memory. Needs the lock. */
struct gp_light_work *gp_light_work_of(struct gp_work_key key);
/* All works, through `next`. Safe on any thread. */
struct gp_light_work *gp_light_first_work(void);

#endif
