#include "runtime/collector/light/current.h"

#include <cupti.h>

#include "runtime/vendor/subscription.h"

static _Thread_local CUcontext last_reported;

static bool note_context(CUpti_CallbackDomain domain, CUpti_CallbackId id,
			 const CUpti_CallbackData *call)
{
	(void)domain, (void)id;
	last_reported = call->context;
	return false;
}

int gp_current_start(void)
{
	static const struct gp_listener listener = { .enter = note_context };

	return gp_listen(&listener, CUPTI_CB_DOMAIN_DRIVER_API,
			 CUPTI_DRIVER_TRACE_CBID_cuCtxGetFlags);
}

/* For a green context, CUPTI gives the one that it is a part of, and tells only of that one's end.
 */
static CUcontext reported_context(void)
{
	unsigned int unused;

	last_reported = NULL;
	gp_light_driver.cuCtxGetFlags(&unused);
	return last_reported;
}

static struct gp_light_stream *stream_of_current(struct gp_stream_name name, bool is_reported)
{
	if (!is_reported && !gp_light_context_find(name.context))
		name.context = reported_context();
	return gp_light_stream_of(&name);
}

struct gp_light_stream *gp_current_stream(struct gp_stream_name name, bool is_reported)
{
	struct gp_light_stream *stream;
	CUcontext unused;

	if (name.context)
		return stream_of_current(name, is_reported);
	/* A thread without a context may still launch a CUkernel, in that of its stream. */
	if (name.handle == CU_STREAM_LEGACY || name.handle == CU_STREAM_PER_THREAD ||
	    gp_light_driver.cuStreamGetCtx(name.handle, &name.context) ||
	    gp_light_driver.cuCtxPushCurrent_v2(name.context))
		return NULL;
	stream = stream_of_current(name, is_reported);
	gp_light_driver.cuCtxPopCurrent_v2(&unused);
	return stream;
}

bool gp_current_context_is(const struct gp_light_context *context)
{
	CUcontext current;

	return !gp_light_driver.cuCtxGetCurrent(&current) && current == context->handle;
}
