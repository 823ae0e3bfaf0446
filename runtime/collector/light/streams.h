/*
 * The contexts and streams that the program uses, found on its threads, without the lock. They are
 * never freed, so entries may point to them.
 */
#ifndef GP_LIGHT_STREAMS_H
#define GP_LIGHT_STREAMS_H

#include <sys/queue.h>

#include "runtime/collector/light/driver.h"
#include "runtime/collector/light/journal.h"

struct gp_timer;
STAILQ_HEAD(gp_timers, gp_timer);

/* While queues.c looks back over entries: when the next wait ended. */
struct gp_done_mark {
	uint64_t look;
	int64_t at_ns;
};

struct gp_light_context {
	CUcontext handle;
	uint32_t number, ordinal; /* the first counts from 1 */
	/* With the lock. */
	struct gp_light_context *next;
	_Atomic bool has_ended;
	struct gp_timers idle_timers, running_timers;
	int timer_count, pair_count;
	int64_t next_reading_ns;
	int64_t drained_ns; /* work given before this has been waited for */
	char apart[GP_CACHE_LINE];
	/* The flusher's own. */
	bool has_released_all;
	struct gp_light_stream *busy_streams;
	int64_t legacy_end_ns, blocking_end_ns;
	struct gp_done_mark done;
};

enum gp_stream_kind {
	GP_STREAM_NON_BLOCKING,
	GP_STREAM_BLOCKING, /* takes turns with the legacy one */
	GP_STREAM_LEGACY,
};

struct gp_light_stream {
	/* With the lock. */
	uint32_t given;            /* counts its work, and wraps */
	_Atomic uint32_t returned; /* so many of those calls have; without the lock */
	struct gp_light_work *last_work;
	int64_t last_given_ns;
	int64_t drained_ns; /* work given before this has been waited for */
	struct gp_light_work *last_transfers[GP_TRANSFER_MEMSET + 1]; /* by direction */
	char apart[GP_CACHE_LINE];
	struct gp_light_context *context;
	int32_t number; /* unknown for the one that stands for all streams past the limit */
	enum gp_stream_kind kind;
	char apart_too[GP_CACHE_LINE];
	/* The flusher's own. */
	struct gp_light_stream *next_busy;
	bool is_listed;
	int64_t end_ns;
	struct gp_done_mark done;
	/* Since the last wait: work that was not timed, and how much longer it may have taken. */
	const struct gp_light_work *untimed_work;
	int64_t slack_ns;
};

/* A stream as a call names it. */
struct gp_stream_name {
	CUcontext context;
	CUstream handle; /* never NULL */
	int64_t thread;  /* for a thread's own default stream, and otherwise 0 */
};

/* `handle` must be the calling thread's context. Both return NULL without one, or without memory.
 */
struct gp_light_context *gp_light_context_of(CUcontext handle);
struct gp_light_stream *gp_light_stream_of(const struct gp_stream_name *name);
/* Any context that the program has used, or NULL. */
struct gp_light_context *gp_light_context_find(CUcontext handle);
/* Its handle may then be given to another. Needs the lock. */
void gp_light_context_end(struct gp_light_context *context);

/* While this is 0, no stream is being captured. Too high a count only costs time. */
extern _Atomic int gp_open_captures;
/* With 1 before a capture begins, and -1 once it has ended. */
void gp_streams_count_captures(int change);
bool gp_stream_is_captured(CUstream handle);
/* Counts it too, since a CUPTI that is older than the program does not report every beginning. */
bool gp_stream_reveals_capture(CUstream handle);

#endif
