/* Launches of kernels and graphs. */
#include <cupti.h>
#include <string.h>

#include "base/text.h"
#include "runtime/collector/light/forms.h"
#include "runtime/collector/light/works.h"
#include "symbols/kernel_kinds.h"

#define FIRST_RECENT_BITS 8
#define MOST_RECENT_BITS 12
#define MOST_GRAPHS 65536

/* It has no padding, since it is compared as bytes. */
struct launch {
	const void *handle; /* of a kernel or graph */
	struct gp_light_stream *stream;
	int32_t grid[3], block[3], shared_bytes;
	uint32_t era;
};

struct graph {
	CUgraphExec handle;
	size_t nodes;
};

/*
 * Saves reading a launch's long name. A slot of an earlier era is free. Only as much of it is used
 * as the program needs, so that its launches touch few pages.
 */
static _Alignas(GP_CACHE_LINE) struct recent {
	struct launch launch;
	struct gp_light_work *work;
	char rest_of_cache_line[8];
} recent[1 << MOST_RECENT_BITS];
GP_HOT_DATA static uint32_t era = 1, recent_count, recent_bits = FIRST_RECENT_BITS;
static struct gp_rowset graphs = { sizeof(struct graph), sizeof(CUgraphExec), .count = 0 };

void gp_launch_forms_forget(void)
{
	era++;
	recent_count = 0;
}

/* The launch's slot, or the free one where it belongs. */
static inline struct recent *slot_of(const struct launch *launch)
{
	uint64_t mixed = (uintptr_t)launch->handle + (uintptr_t)launch->stream;
	size_t at;

	for (int axis = 0; axis < 3; axis++)
		mixed = mixed * 8191 + (uint64_t)launch->grid[axis] * 31 + launch->block[axis];
	at = (mixed + launch->shared_bytes) * 0x9E3779B97F4A7C15U >> (64 - recent_bits);
	while (recent[at].launch.era == era &&
	       memcmp(&recent[at].launch, launch, sizeof(*launch)) != 0)
		at = (at + 1) & ((1U << recent_bits) - 1);
	return &recent[at];
}

static struct gp_light_work *find_work(const struct launch *launch, enum gp_light_kind kind,
				       const char *name)
{
	struct gp_work_key key = { .name = name && *name ? name : "(unnamed)",
				   .kind = kind,
				   .ordinal = launch->stream->context->ordinal,
				   .stream = launch->stream->number,
				   .shared_bytes = launch->shared_bytes };
	const struct graph *graph;
	char text[48] = GP_WHOLE_GRAPH_NAME;

	memcpy(key.grid, launch->grid, sizeof(key.grid));
	memcpy(key.block, launch->block, sizeof(key.block));
	if (kind == GP_LIGHT_GRAPH) {
		graph = gp_rowset_find(&graphs, &launch->handle);
		if (graph)
			gp_append(text, sizeof(text), " of %zu node%s", graph->nodes,
				  graph->nodes == 1 ? "" : "s");
		key.name = text;
	}
	return gp_light_work_of(key);
}

/* Returns with the lock, unless it returns NULL. */
GP_RARE static struct gp_light_work *learn(const struct gp_light_call *call, struct launch *launch,
					   enum gp_light_kind kind)
{
	const char *name = NULL;
	struct recent *slot;
	struct gp_light_work *work;

	if (kind == GP_LIGHT_KERNEL)
		name = call->report ? call->report->symbolName
				    : gp_light_name_of((CUfunction)launch->handle);
	gp_light_lock();
	work = find_work(launch, kind, name);
	if (!work) {
		gp_light_unlock();
		gp_count_loss(GP_LOSS_NO_MEMORY, 1);
		return NULL;
	}
	/* A handle without a name is stale, and the next kernel that is loaded may get it. */
	if (kind == GP_LIGHT_KERNEL && !name)
		return work;
	if (recent_count == (1U << recent_bits) / 2) {
		recent_bits = GP_MIN(recent_bits + 1, MOST_RECENT_BITS);
		gp_launch_forms_forget();
	}
	recent_count++;
	launch->era = era;
	work->found_in = slot = slot_of(launch);
	*slot = (struct recent){ .launch = *launch, .work = work };
	return work;
}

GP_HOT static void give(struct gp_light_call *call, struct launch *launch, CUstream handle,
			enum gp_light_kind kind, bool is_dependent)
{
	const struct recent *slot;
	struct gp_light_work *work;

	launch->stream = gp_call_stream(call, handle);
	if (!launch->stream || !launch->handle)
		return;
	gp_light_lock();
	launch->era = era;
	slot = slot_of(launch);
	work = slot->work;
	if (slot->launch.era != era) {
		gp_light_unlock();
		work = learn(call, launch, kind);
	}
	if (work)
		gp_call_give(call, work, launch->stream, is_dependent);
}

/* Several of the driver's structs have these names. */
#define LAUNCH(function, shape)                                                        \
	((struct launch){ .handle = (function),                                        \
			  .grid = { (int)(shape)->gridDimX, (int)(shape)->gridDimY,    \
				    (int)(shape)->gridDimZ },                          \
			  .block = { (int)(shape)->blockDimX, (int)(shape)->blockDimY, \
				     (int)(shape)->blockDimZ },                        \
			  .shared_bytes = (int)(shape)->sharedMemBytes })
#define SHAPELESS_LAUNCH(function)                                         \
	((struct launch){ .handle = (function),                            \
			  .grid = { GP_UNKNOWN, GP_UNKNOWN, GP_UNKNOWN },  \
			  .block = { GP_UNKNOWN, GP_UNKNOWN, GP_UNKNOWN }, \
			  .shared_bytes = GP_UNKNOWN })

/* cuLaunchCooperativeKernel() has the same arguments, but for the last. */
GP_HOT static void enter_kernel(struct gp_light_call *call)
{
	const cuLaunchKernel_params *given = call->arguments;

	give(call, &LAUNCH(given->f, given), given->hStream, GP_LIGHT_KERNEL, false);
}

static bool may_start_early(const CUlaunchConfig *config)
{
	for (unsigned int i = 0; config->attrs && i < config->numAttrs; i++)
		if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
		    config->attrs[i].value.programmaticStreamSerializationAllowed)
			return true;
	return false;
}

GP_HOT static void enter_configured_kernel(struct gp_light_call *call)
{
	const cuLaunchKernelEx_params *given = call->arguments;
	const CUlaunchConfig *config = given->config;

	if (config)
		give(call, &LAUNCH(given->f, config), config->hStream, GP_LIGHT_KERNEL,
		     may_start_early(config));
}

/* The oldest launches get their shape from earlier calls. Each has the function first. */
static void enter_old_kernel(struct gp_light_call *call)
{
	const cuLaunch_params *given = call->arguments;

	give(call, &SHAPELESS_LAUNCH(given->f), NULL, GP_LIGHT_KERNEL, false);
}

static void enter_old_kernel_on_stream(struct gp_light_call *call)
{
	const cuLaunchGridAsync_params *given = call->arguments;

	give(call, &SHAPELESS_LAUNCH(given->f), given->hStream, GP_LIGHT_KERNEL, false);
}

/* The streams are other contexts', where our events cannot go. All count for the caller's GPU. */
static void count_kernels_on_many_devices(struct gp_light_call *call)
{
	const cuLaunchCooperativeKernelMultiDevice_params *given = call->arguments;
	struct gp_light_stream *stream = gp_call_stream(call, NULL);
	struct launch launch = LAUNCH(NULL, given->launchParamsList);
	struct gp_light_work *work;

	if (!stream)
		return;
	launch.stream = stream;
	gp_light_lock();
	work = find_work(&launch, GP_LIGHT_KERNEL, call->report->symbolName);
	if (work)
		work->calls += given->numDevices;
	gp_light_unlock();
}

static void enter_graph(struct gp_light_call *call)
{
	const cuGraphLaunch_params *given = call->arguments;

	give(call, &SHAPELESS_LAUNCH(given->hGraph), given->hStream, GP_LIGHT_GRAPH, false);
}

/* Every way to instantiate a graph begins with the same two arguments. */
static void note_graph(struct gp_light_call *call)
{
	const cuGraphInstantiateWithFlags_params *given = call->arguments;
	struct graph *graph;
	size_t nodes = 0;

	gp_light_driver.cuGraphGetNodes(given->hGraph, NULL, &nodes);
	gp_light_lock();
	graph = gp_rowset_touch(&graphs, given->phGraphExec, MOST_GRAPHS);
	if (graph)
		graph->nodes = nodes;
	gp_launch_forms_forget();
	gp_light_unlock();
}

static void forget_handles(struct gp_light_call *call)
{
	(void)call;
	gp_light_lock();
	gp_launch_forms_forget();
	gp_light_unlock();
}

static void begin_capture(struct gp_light_call *call)
{
	(void)call;
	gp_streams_count_captures(1);
}

static void end_capture(struct gp_light_call *call)
{
	(void)call;
	gp_streams_count_captures(-1);
}

const struct gp_call_form gp_launch_forms[] = {
	{ "cuLaunchKernel,cuLaunchCooperativeKernel", .enter = enter_kernel },
	{ "cuLaunchKernelEx", .enter = enter_configured_kernel },
	{ "cuLaunch,cuLaunchGrid", .enter = enter_old_kernel },
	{ "cuLaunchGridAsync", .enter = enter_old_kernel_on_stream },
	{ "cuLaunchCooperativeKernelMultiDevice", .succeeded = count_kernels_on_many_devices },
	{ "cuGraphLaunch", .enter = enter_graph },
	{ "cuGraphInstantiate*", .succeeded = note_graph },
	{ "cuModuleUnload,cuLibraryUnload", .enter = forget_handles, .succeeded = forget_handles },
	{ "cuStreamBeginCapture*", .enter = begin_capture },
	{ "cuStreamEndCapture", .succeeded = end_capture },
	{ 0 },
};
