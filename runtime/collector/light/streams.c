#include "runtime/collector/light/streams.h"

#include <stdlib.h>

#define MOST_STREAMS 4096

struct known_stream {
	struct gp_light_context *context;
	CUstream handle;
	int64_t thread;
	struct gp_light_stream *stream;
};

static struct gp_light_context *living;
static uint32_t context_count;
static struct gp_rowset known = { sizeof(struct known_stream),
				  offsetof(struct known_stream, stream), .count = 0 };
GP_HOT_DATA _Atomic int gp_open_captures;

static struct gp_light_context *find_context(CUcontext handle)
{
	struct gp_light_context *context = living;

	while (context && context->handle != handle)
		context = context->next;
	return context;
}

static struct gp_light_context *add_context(CUcontext handle, CUdevice device)
{
	struct gp_light_context *context = calloc(1, sizeof(*context));

	if (!context)
		return NULL;
	context->handle = handle;
	context->number = ++context_count;
	context->ordinal = (uint32_t)device;
	STAILQ_INIT(&context->idle_timers);
	STAILQ_INIT(&context->running_timers);
	context->next = living;
	living = context;
	return context;
}

struct gp_light_context *gp_light_context_find(CUcontext handle)
{
	struct gp_light_context *context;

	gp_light_lock();
	context = find_context(handle);
	gp_light_unlock();
	return context;
}

struct gp_light_context *gp_light_context_of(CUcontext handle)
{
	struct gp_light_context *context = gp_light_context_find(handle);
	CUdevice device;

	if (context || !handle || gp_light_driver.cuCtxGetDevice(&device))
		return context;
	gp_light_lock();
	context = find_context(handle);
	if (!context)
		context = add_context(handle, device);
	gp_light_unlock();
	return context;
}

void gp_light_context_end(struct gp_light_context *context)
{
	context->has_ended = true;
	for (struct gp_light_context **link = &living; *link; link = &(*link)->next) {
		if (*link == context) {
			*link = context->next;
			return;
		}
	}
}

static enum gp_stream_kind kind_of(CUstream handle)
{
	unsigned int flags = 0;

	if (handle == CU_STREAM_LEGACY)
		return GP_STREAM_LEGACY;
	if (gp_light_driver.cuStreamGetFlags(handle, &flags) || flags & CU_STREAM_NON_BLOCKING)
		return GP_STREAM_NON_BLOCKING;
	return GP_STREAM_BLOCKING;
}

static struct gp_light_stream *add_stream(struct known_stream key, enum gp_stream_kind kind)
{
	struct known_stream *row = gp_rowset_touch(&known, &key, MOST_STREAMS);
	int32_t number = (int32_t)known.count;

	if (!row) {
		row = gp_rowset_touch(&known, &(struct known_stream){ .context = key.context },
				      GP_STORE_MOST_ROWS);
		number = GP_UNKNOWN;
		kind = GP_STREAM_NON_BLOCKING;
	}
	if (!row)
		return NULL;
	if (!row->stream && (row->stream = malloc(sizeof(*row->stream))))
		*row->stream = (struct gp_light_stream){ .context = key.context,
							 .number = number,
							 .kind = kind };
	return row->stream;
}

/* A new stream that gets the handle of a destroyed one goes on under its number. */
struct gp_light_stream *gp_light_stream_of(const struct gp_stream_name *name)
{
	struct known_stream key = { gp_light_context_of(name->context), name->handle, name->thread,
				    NULL };
	const struct known_stream *row;
	enum gp_stream_kind kind;

	if (!key.context)
		return NULL;
	gp_light_lock();
	row = gp_rowset_find(&known, &key);
	if (row)
		key.stream = row->stream;
	gp_light_unlock();
	if (key.stream)
		return key.stream;
	kind = kind_of(name->handle);
	gp_light_lock();
	key.stream = add_stream(key, kind);
	gp_light_unlock();
	return key.stream;
}

void gp_streams_count_captures(int change)
{
	gp_light_lock();
	gp_open_captures = GP_MAX(gp_open_captures + change, 0);
	gp_light_unlock();
}

/* An error means that the program's own call is about to fail. */
bool gp_stream_is_captured(CUstream handle)
{
	CUstreamCaptureStatus status;

	return gp_light_driver.cuStreamIsCapturing(handle, &status) ||
	       status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool gp_stream_reveals_capture(CUstream handle)
{
	CUstreamCaptureStatus status;

	if (gp_light_driver.cuStreamIsCapturing(handle, &status) ||
	    status == CU_STREAM_CAPTURE_STATUS_NONE)
		return false;
	gp_streams_count_captures(1);
	return true;
}
