/* Allocations and releases, but for those of gpu/pieces.c. Arrays and variables are not followed.
 */
#include <cupti.h>

#include "runtime/collector/light/forms.h"

static void tell(struct gp_light_call *call, enum gp_allocation_kind kind, uint64_t address,
		 int64_t size_bytes, bool outlasts_context)
{
	struct gp_entry entry = gp_call_entry(call, GP_ENTRY_MEMORY);

	entry.at_ns = call->end_ns;
	entry.memory.context = gp_light_context_of(call->context);
	entry.memory.kind = kind;
	entry.memory.outlasts_context = outlasts_context;
	entry.memory.address = address;
	entry.memory.size_bytes = size_bytes;
	if (address)
		gp_journal_tell(&entry);
}

/* Most begin with where to put the address, and the size. */
static void allocate(struct gp_light_call *call, enum gp_allocation_kind kind,
		     bool outlasts_context)
{
	const cuMemAlloc_v2_params *given = call->arguments;

	if (given->bytesize)
		tell(call, kind, *given->dptr, (int64_t)given->bytesize, outlasts_context);
}

static void allocate_on_device(struct gp_light_call *call)
{
	allocate(call, GP_ALLOCATION_DEVICE, false);
}

static void allocate_pinned(struct gp_light_call *call)
{
	allocate(call, GP_ALLOCATION_PINNED, false);
}

static void allocate_managed(struct gp_light_call *call)
{
	allocate(call, GP_ALLOCATION_MANAGED, false);
}

static void allocate_rows(struct gp_light_call *call)
{
	const cuMemAllocPitch_v2_params *given = call->arguments;

	tell(call, GP_ALLOCATION_DEVICE, *given->dptr, (int64_t)(*given->pPitch * given->Height),
	     false);
}

static void allocate_in_stream(struct gp_light_call *call)
{
	const cuMemAllocAsync_params *given = call->arguments;

	if (gp_call_stream(call, given->hStream))
		allocate(call, GP_ALLOCATION_DEVICE, true);
}

static void allocate_from_pool(struct gp_light_call *call)
{
	const cuMemAllocFromPoolAsync_params *given = call->arguments;

	if (gp_call_stream(call, given->hStream))
		allocate(call, GP_ALLOCATION_DEVICE, true);
}

/* Before the call, since another thread may get the address as soon as it is free. */
static void release(struct gp_light_call *call)
{
	const cuMemFree_v2_params *given = call->arguments;

	call->end_ns = call->start_ns;
	tell(call, GP_ALLOCATION_OTHER, given->dptr, 0, false);
}

static void release_in_stream(struct gp_light_call *call)
{
	const cuMemFreeAsync_params *given = call->arguments;

	if (gp_call_stream(call, given->hStream))
		release(call);
}

static void wait_in_release(struct gp_light_call *call)
{
	const cuMemFree_v2_params *given = call->arguments;

	if (given->dptr)
		gp_call_waited_in_release(call);
}

const struct gp_call_form gp_memory_forms[] = {
	{ "cuMemAlloc_v2", .succeeded = allocate_on_device },
	{ "cuMemAllocHost_v2,cuMemHostAlloc", .succeeded = allocate_pinned },
	{ "cuMemAllocManaged", .succeeded = allocate_managed },
	{ "cuMemAllocPitch_v2", .succeeded = allocate_rows },
	{ "cuMemAllocAsync", .succeeded = allocate_in_stream },
	{ "cuMemAllocFromPoolAsync", .succeeded = allocate_from_pool },
	{ "cuMemFree_v2", .enter = release, .succeeded = wait_in_release },
	{ "cuMemFreeHost", .enter = release },
	{ "cuMemFreeAsync", .enter = release_in_stream },
	{ 0 },
};
