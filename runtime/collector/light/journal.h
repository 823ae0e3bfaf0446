/*
 * What the program's threads tell the flusher, in one order. They do as little as they can: the
 * flusher makes the rows.
 */
#ifndef GP_LIGHT_JOURNAL_H
#define GP_LIGHT_JOURNAL_H

#include "runtime/collector/gpu/events.h"
#include "runtime/collector/light/bias.h"

/* What the program's threads write is this far from what the flusher uses, or both would stall. */
#define GP_CACHE_LINE 64

struct gp_light_context;
struct gp_light_stream;
struct gp_light_work;

enum gp_entry_kind {
	GP_ENTRY_WORK,    /* was given to a stream */
	GP_ENTRY_REFUSAL, /* the call that gave it failed */
	GP_ENTRY_READING, /* of the events around it */
	GP_ENTRY_CALL,    /* has returned */
	GP_ENTRY_MEMORY,
	GP_ENTRY_CONTEXT_END,
	/* From here on, what orders work. */
	GP_ENTRY_EVENT_RECORDED,
	GP_ENTRY_EVENT_AWAITED, /* by a stream */
	/* The host has waited for these. */
	GP_ENTRY_EVENT_DONE,
	GP_ENTRY_STREAM_DONE,
	GP_ENTRY_CONTEXT_DONE,
};

enum gp_work_timing {
	GP_WORK_UNTIMED,
	GP_WORK_AWAITS_READING,
	GP_WORK_TIMED,
	GP_WORK_REFUSED,
};

struct gp_entry {
	uint8_t kind;
	uint8_t timing;    /* of work */
	uint16_t function; /* CUPTI's id of the driver's function */
	int32_t thread;
	uint32_t correlation;
	int32_t error;
	int64_t at_ns; /* from the job's origin */
	union {
		struct {
			struct gp_light_work *work;
			struct gp_light_stream *stream;
			int64_t size_bytes;
			int64_t duration_ns; /* once it is timed */
			int64_t done_by_ns;  /* 0 until something shows that it is done */
		} given;
		/* For a refusal too. */
		struct {
			uint64_t given; /* the number of the work's entry */
			struct gp_light_work *work;
			struct gp_reading reading;
		} read;
		int64_t call_ns;
		struct {
			struct gp_light_context *context;
			enum gp_allocation_kind kind;
			bool outlasts_context;
			uint64_t address;
			int64_t size_bytes; /* 0 for a release */
		} memory;
		struct {
			struct gp_light_context *context;
			struct gp_light_stream *stream;
			const void *event;
			int64_t waited_ns;
			bool is_slow_anyway; /* so it does not show how long the work took */
		} order;
	};
};

_Static_assert(sizeof(struct gp_entry) <= GP_CACHE_LINE, "a launch writes one cache line");

struct gp_entries {
	struct gp_entry *all;
	size_t count, capacity;
};

/*
 * Guards all that the program's threads share at this level. It is never held across a call to
 * CUDA or CUPTI.
 */
void gp_light_lock(void);
void gp_light_unlock(void);
/* For the flusher. Fails if a thread was interrupted while it held the lock. */
bool gp_light_lock_soon(void);

/*
 * These need the lock. Entries are numbered from 1. If the flusher is far behind, an entry counts
 * as lost, and its number is 0.
 */
uint64_t gp_journal_add(const struct gp_entry *entry);
/* The same, but the caller fills in `*entry`, which is quicker than copying it. */
uint64_t gp_journal_add_blank(struct gp_entry **entry);
/* Exchanges the entries so far for an empty array, whose memory is used again. */
void gp_journal_take(struct gp_entries *entries);

/* The same, for a caller without the lock. */
void gp_journal_tell(const struct gp_entry *entry);

#endif
