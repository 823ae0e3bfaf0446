/* The calls by which streams wait for each other, and the host for them. */
#include <cupti.h>

#include "runtime/collector/light/forms.h"

static void tell_of_event(struct gp_light_call *call, enum gp_entry_kind kind, CUevent event,
			  CUstream handle)
{
	struct gp_entry entry = gp_call_entry(call, kind);

	entry.order.event = event;
	entry.order.stream = gp_call_stream(call, handle);
	if (entry.order.stream)
		gp_journal_tell(&entry);
}

/* cuEventRecordWithFlags() begins with the same arguments. */
static void record_event(struct gp_light_call *call)
{
	const cuEventRecord_params *given = call->arguments;

	tell_of_event(call, GP_ENTRY_EVENT_RECORDED, given->hEvent, given->hStream);
}

static void await_event(struct gp_light_call *call)
{
	const cuStreamWaitEvent_params *given = call->arguments;

	tell_of_event(call, GP_ENTRY_EVENT_AWAITED, given->hEvent, given->hStream);
}

static void wait_for_event(struct gp_light_call *call)
{
	const cuEventSynchronize_params *given = call->arguments;

	gp_call_waited_for_event(call, given->hEvent);
}

static void wait_for_stream(struct gp_light_call *call)
{
	const cuStreamSynchronize_params *given = call->arguments;

	gp_call_waited_for_stream(call, gp_call_stream(call, given->hStream));
}

static void wait_for_own_context(struct gp_light_call *call)
{
	gp_call_waited_for_context(call, call->context);
}

/* Headers before CUDA 13 lack it. Its one argument is a context, or NULL for the caller's. */
static void wait_for_context(struct gp_light_call *call)
{
	CUcontext named = *(const CUcontext *)call->arguments;

	gp_call_waited_for_context(call, named ? named : call->context);
}

const struct gp_call_form gp_order_forms[] = {
	{ "cuEventRecord,cuEventRecordWithFlags", .succeeded = record_event },
	{ "cuStreamWaitEvent", .succeeded = await_event },
	{ "cuEventSynchronize", .succeeded = wait_for_event },
	{ "cuStreamSynchronize", .succeeded = wait_for_stream },
	{ "cuCtxSynchronize", .succeeded = wait_for_own_context },
	{ "cuCtxSynchronize_v2", .succeeded = wait_for_context },
	{ 0 },
};
