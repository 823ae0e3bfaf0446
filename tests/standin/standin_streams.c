/*
 * The stand-in driver's contexts, streams, events and launches, with CUPTI's callbacks around them.
 * Nothing runs: a kernel's one argument is its length in ns, and a stream knows when it will be
 * done. It aborts on what would harm a program on a real GPU.
 */
#include <cupti.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/base.h"
#include "tests/standin/standin_cupti.h"

/* What an event takes on the GPU. */
#define EVENT_NS 1250
/* What a release takes on the host, once the GPU is done. */
#define UNMAPPING_NS 500000
#define BYTES_PER_NS 10
#define MOST_THREADS 1024
#define MOST_BLOCKS 64
#define PAGE_BYTES (2 * GP_MIB)

struct CUctx_st {
	int ended; /* times */
};

struct CUstream_st {
	int64_t end_ns;
	unsigned int flags;
	struct CUgraph_st *capture;
	bool ends_with_kernel, ends_with_event; /* the first but for events, and until a wait */
};

struct CUevent_st {
	int64_t at_ns;
	int context_ended;
};

struct CUgraph_st {
	size_t nodes;
	int64_t length_ns;
};

/* Each context and each function has the handle of the one before it. */
static struct CUctx_st context, green_part;
static _Thread_local CUcontext current, pushed_over;
static struct CUfunc_st {
	enum {
		UNLOADED,
		FUNCTION,
		KERNEL
	} tag;
	char name[64];
} functions[16];
static size_t function_count;
static struct block {
	CUdeviceptr start;
	size_t bytes;
	CUmemorytype type;
} blocks[MOST_BLOCKS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUstream_st legacy;
static _Thread_local struct CUstream_st own_stream;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
static _Atomic int captures;
static _Atomic int64_t all_done_ns;
_Atomic int standin_broken_overlaps;
/* A thread sets it to be held up within its launches, before they reach their stream. */
_Thread_local void (*standin_within_launch)(void);

static void require(bool holds, const char *otherwise)
{
	if (holds)
		return;
	fprintf(stderr, "stand-in driver: %s\n", otherwise);
	abort();
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * GP_SECOND + now.tv_nsec;
}

static CUresult wait_until(int64_t ns)
{
	struct timespec until = { ns / GP_SECOND, ns % GP_SECOND };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
	}
	return CUDA_SUCCESS;
}

static CUstream resolve(CUstream stream)
{
	if (stream == CU_STREAM_PER_THREAD)
		return &own_stream;
	return !stream || stream == CU_STREAM_LEGACY ? &legacy : stream;
}

static CUstream or_own(CUstream stream)
{
	return stream ? stream : CU_STREAM_PER_THREAD;
}

/* Returns when it will be done. */
static int64_t queue(CUstream handle, int64_t length_ns, bool is_event)
{
	CUstream stream = resolve(handle);
	int64_t end_ns = 0;

	pthread_mutex_lock(&lock);
	if (stream->capture) {
		require(!is_event, "an event was added to a capture");
		stream->capture->nodes++;
		stream->capture->length_ns += length_ns;
	} else {
		int64_t given_ns = now_ns();

		end_ns = stream->end_ns = GP_MAX(stream->end_ns, given_ns) + length_ns;
		all_done_ns = GP_MAX(all_done_ns, end_ns);
	}
	stream->ends_with_event = is_event;
	stream->ends_with_kernel &= is_event;
	pthread_mutex_unlock(&lock);
	return end_ns;
}

static CUresult launch(CUstream stream, unsigned int threads, void **arguments)
{
	if (threads > MOST_THREADS)
		return CUDA_ERROR_INVALID_VALUE;
	if (standin_within_launch)
		standin_within_launch();
	queue(stream, *(const int64_t *)arguments[0], false);
	resolve(stream)->ends_with_kernel = true;
	return CUDA_SUCCESS;
}

static CUresult launch_configured(const CUlaunchConfig *config, CUstream stream, void **arguments)
{
	if (config->numAttrs && resolve(stream)->ends_with_kernel &&
	    resolve(stream)->ends_with_event)
		standin_broken_overlaps++;
	return launch(stream, config->blockDimX, arguments);
}

static CUresult transfer(CUstream stream, size_t bytes, bool waits)
{
	int64_t end_ns = queue(stream, 1000 + (int64_t)bytes / BYTES_PER_NS, false);

	return waits ? wait_until(end_ns) : CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t bytes, CUmemorytype type)
{
	struct block *block = blocks;

	while (block->bytes)
		require(++block < blocks + MOST_BLOCKS, "too many allocations");
	*address = (uintptr_t)aligned_alloc(PAGE_BYTES, (bytes / PAGE_BYTES + 1) * PAGE_BYTES);
	*block = (struct block){ *address, bytes, type };
	return CUDA_SUCCESS;
}

static struct block *block_at(CUdeviceptr address)
{
	for (struct block *block = blocks; block < blocks + MOST_BLOCKS; block++)
		if (address - block->start < block->bytes)
			return block;
	return NULL;
}

static CUresult release(CUdeviceptr address)
{
	block_at(address)->bytes = 0;
	free((void *)(uintptr_t)address); /* NOLINT(performance-no-int-to-ptr) */
	wait_until(all_done_ns);
	return wait_until(now_ns() + UNMAPPING_NS);
}

static void check_event(CUevent event)
{
	require(event->context_ended == context.ended, "an event outlived its context");
}

static void check_query(void)
{
	require(!captures || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED,
		"a query spoiled a capture");
}

static CUresult record(CUevent event, CUstream stream)
{
	check_event(event);
	event->at_ns = queue(stream, EVENT_NS, true);
	return CUDA_SUCCESS;
}

static CUresult await(CUstream stream, CUevent event)
{
	resolve(stream)->end_ns = GP_MAX(resolve(stream)->end_ns, event->at_ns);
	return CUDA_SUCCESS;
}

static CUresult drain(CUstream stream)
{
	resolve(stream)->ends_with_kernel = false;
	return wait_until(resolve(stream)->end_ns);
}

static CUresult begin_capture(CUstream stream)
{
	captures++;
	stream->capture = calloc(1, sizeof(*stream->capture));
	return CUDA_SUCCESS;
}

static CUresult end_capture(CUstream stream, CUgraph *graph)
{
	*graph = stream->capture;
	stream->capture = NULL;
	captures--;
	return CUDA_SUCCESS;
}

/* As by a function that is newer than CUPTI, which then does not report it. */
CUresult (*standin_begin_unreported_capture)(CUstream stream) = begin_capture;

static CUresult instantiate(CUgraphExec *executable, CUgraph graph)
{
	*executable = (CUgraphExec)graph;
	return CUDA_SUCCESS;
}

static CUresult unload(void)
{
	memset(functions, 0, sizeof(functions));
	function_count = 0;
	return CUDA_SUCCESS;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *details)
{
	if (standin_tool())
		standin_tool()->call_back(domain, id, details);
}

static CUresult destroy_context(void)
{
	call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
		  &(CUpti_ResourceData){ .context = &context });
	context.ended++;
	return unload();
}

/* The functions that CUPTI reports. Even the collector's own calls are, which is the harder case.
 */

static _Atomic uint32_t last_correlation;

#define LIST(...) __VA_ARGS__
#define BODY(symbol, function, name, parameters, arguments, work)                 \
	CUresult symbol parameters;                                               \
	CUresult symbol parameters                                                \
	{                                                                         \
		const CUpti_CallbackId id = CUPTI_DRIVER_TRACE_CBID_##function;   \
		CUresult result = CUDA_SUCCESS;                                   \
		CUpti_CallbackData data = {                                       \
			.functionParams = &(function##_params){ LIST arguments }, \
			.functionReturnValue = &result,                           \
			.symbolName = (name),                                     \
			.context = current ? &context : NULL,                     \
			.correlationData = &(uint64_t){ 0 },                      \
			.correlationId = ++last_correlation,                      \
		};                                                                \
		call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);                 \
		result = (work);                                                  \
		data.callbackSite = CUPTI_API_EXIT;                               \
		call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);                 \
		return result;                                                    \
	}
#define NAMED(function, ...) BODY(function, function, __VA_ARGS__)
#define REPORTED(function, ...) BODY(function, function, NULL, __VA_ARGS__)
/* In the real driver, every function is such a stub. Here some are not, to try both ways. */
#ifdef __x86_64__
#define STUB(function, ...)                                              \
	BODY(body_of_##function, function, __VA_ARGS__)                  \
	__asm__(".pushsection .data; .balign 8\n"                        \
		"1: .quad body_of_" #function "\n"                       \
		".popsection; .pushsection .text\n"                      \
		".globl " #function "; .type " #function ", @function\n" \
		"" #function ": mov $0x321cba00, %eax; jmp *1b(%rip)\n"  \
		".popsection");
#else
#define STUB NAMED
#endif

#define SHAPE_PARAMETERS                                                                      \
	CUfunction f, unsigned x, unsigned y, unsigned z, unsigned a, unsigned b, unsigned c, \
		unsigned shared, CUstream s, void **given
#define SHAPE f, x, y, z, a, b, c, shared, s, given
#define CONFIGURED (const CUlaunchConfig *config, CUfunction f, void **given, void **extra)

/* clang-format off */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-redundant-declaration) */
STUB(cuLaunchKernel, f->name, (SHAPE_PARAMETERS, void **extra), (SHAPE, extra), launch(s, a, given))
STUB(cuLaunchKernel_ptsz, f->name, (SHAPE_PARAMETERS, void **extra), (SHAPE, extra), launch(or_own(s), a, given))
NAMED(cuLaunchCooperativeKernel, f->name, (SHAPE_PARAMETERS), (SHAPE), launch(s, a, given))
NAMED(cuLaunchCooperativeKernel_ptsz, f->name, (SHAPE_PARAMETERS), (SHAPE), launch(or_own(s), a, given))
STUB(cuLaunchKernelEx, f->name, CONFIGURED, (config, f, given, extra), launch_configured(config, config->hStream, given))
NAMED(cuLaunchKernelEx_ptsz, f->name, CONFIGURED, (config, f, given, extra), launch_configured(config, or_own(config->hStream), given))
REPORTED(cuGraphLaunch, (CUgraphExec g, CUstream s), (g, s), launch(s, 1, (void *[]){ &((CUgraph)g)->length_ns }))
REPORTED(cuGraphInstantiateWithFlags, (CUgraphExec *to, CUgraph g, unsigned long long flags), (to, g, flags), instantiate(to, g))
REPORTED(cuStreamBeginCapture_v2, (CUstream s, CUstreamCaptureMode mode), (s, mode), begin_capture(s))
REPORTED(cuStreamEndCapture, (CUstream s, CUgraph *g), (s, g), end_capture(s, g))
REPORTED(cuCtxGetFlags, (unsigned *flags), (flags), (CUresult)(*flags = 0))
REPORTED(cuModuleUnload, (CUmodule module), (module), unload())
REPORTED(cuDevicePrimaryCtxReset_v2, (CUdevice device), (device), destroy_context())

REPORTED(cuMemAlloc_v2, (CUdeviceptr *at, size_t n), (at, n), allocate(at, n, CU_MEMORYTYPE_DEVICE))
REPORTED(cuMemAllocHost_v2, (void **at, size_t n), (at, n), allocate((CUdeviceptr *)at, n, CU_MEMORYTYPE_HOST))
REPORTED(cuMemFree_v2, (CUdeviceptr at), (at), release(at))
REPORTED(cuMemcpyHtoD_v2, (CUdeviceptr to, const void *from, size_t n), (to, from, n), transfer(NULL, n, true))
REPORTED(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t n, CUstream s), (to, from, n, s), transfer(s, n, false))
STUB(cuMemcpyAsync, NULL, (CUdeviceptr to, CUdeviceptr from, size_t n, CUstream s), (to, from, n, s), transfer(s, n, false))
REPORTED(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *c, CUstream s), (c, s), transfer(s, c->WidthInBytes * c->Height, false))
REPORTED(cuMemcpy3D_v2, (const CUDA_MEMCPY3D *c), (c), transfer(NULL, c->WidthInBytes * c->Height * c->Depth, true))
REPORTED(cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t n, CUstream s), (to, value, n, s), transfer(s, 4 * n, false))
REPORTED(cuMemsetD2D16_v2, (CUdeviceptr to, size_t pitch, unsigned short value, size_t w, size_t h), (to, pitch, value, w, h), transfer(NULL, 2 * w * h, false))

STUB(cuEventRecord, NULL, (CUevent e, CUstream s), (e, s), record(e, s))
STUB(cuStreamWaitEvent, NULL, (CUstream s, CUevent e, unsigned flags), (s, e, flags), await(s, e))
REPORTED(cuEventSynchronize, (CUevent e), (e), wait_until(e->at_ns))
REPORTED(cuStreamSynchronize, (CUstream s), (s), drain(s))
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-redundant-declaration) */
/* clang-format on */

/* The rest is not reported. */

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
	(void)dev;
	*pctx = &context;
	return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
	current = ctx;
	return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
	*pctx = current;
	return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12040
CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type)
{
	(void)device;
	resource->type = type;
	return CUDA_SUCCESS;
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *phDesc, CUdevResource *resources,
				   unsigned int nbResources)
{
	(void)nbResources;
	*phDesc = (CUdevResourceDesc)resources;
	return CUDA_SUCCESS;
}

CUresult cuGreenCtxCreate(CUgreenCtx *phCtx, CUdevResourceDesc desc, CUdevice dev,
			  unsigned int flags)
{
	(void)desc, (void)dev, (void)flags;
	*phCtx = (CUgreenCtx)&green_part;
	return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *pContext, CUgreenCtx hCtx)
{
	*pContext = (CUcontext)hCtx;
	return CUDA_SUCCESS;
}
#endif

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
	(void)hStream;
	*pctx = &context;
	return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
	*device = 0;
	return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
	*module = (CUmodule)image;
	return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
	(void)hmod;
	require(function_count < GP_COUNT(functions), "too many functions");
	*hfunc = &functions[function_count++];
	(*hfunc)->tag = FUNCTION;
	snprintf((*hfunc)->name, sizeof((*hfunc)->name), "%s", name);
	return CUDA_SUCCESS;
}

/* NOLINTBEGIN(readability-non-const-parameter): as the header declares it. */
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
			   void **jitOptionsValues, unsigned int numJitOptions,
			   CUlibraryOption *libraryOptions, void **libraryOptionValues,
			   unsigned int numLibraryOptions)
{
	(void)jitOptions, (void)jitOptionsValues, (void)numJitOptions;
	(void)libraryOptions, (void)libraryOptionValues, (void)numLibraryOptions;
	*library = (CUlibrary)code;
	return CUDA_SUCCESS;
}
/* NOLINTEND(readability-non-const-parameter) */

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
	CUfunction function;

	cuModuleGetFunction(&function, (CUmodule)library, name);
	function->tag = KERNEL;
	*pKernel = (CUkernel)function;
	return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc)
{
	require(hfunc->tag == FUNCTION, "asking for a name would have logged an error");
	*name = hfunc->name;
	return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel hfunc)
{
	require(((CUfunction)hfunc)->tag == KERNEL, "asking for a name would have logged an error");
	*name = ((CUfunction)hfunc)->name;
	return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned int Flags)
{
	*phStream = calloc(1, sizeof(**phStream));
	(*phStream)->flags = Flags;
	return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream hStream, unsigned int *flags)
{
	*flags = resolve(hStream)->flags;
	return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
	check_query();
	return resolve(hStream)->end_ns > now_ns() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
	*captureStatus = resolve(hStream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
						   : CU_STREAM_CAPTURE_STATUS_NONE;
	return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
	CUstreamCaptureMode before = thread_mode;

	thread_mode = *mode;
	*mode = before;
	return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
	(void)nodes;
	*numNodes = hGraph->nodes;
	return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned int Flags)
{
	(void)Flags;
	require(current != &green_part, "an event was made that a green context takes with it");
	/* As a real driver's system calls may. */
	errno = EAGAIN;
	*phEvent = calloc(1, sizeof(**phEvent));
	(*phEvent)->context_ended = context.ended;
	return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent hEvent)
{
	free(hEvent);
	return CUDA_SUCCESS;
}

/* A program sets it, for a context whose work never ends. */
CUcontext standin_busy_context;

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent)
{
	hEvent->at_ns = hCtx == standin_busy_context ? INT64_MAX : 0;
	return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext ctx)
{
	pushed_over = current;
	current = ctx;
	return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *pctx)
{
	if (pctx)
		*pctx = current;
	current = pushed_over;
	return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
	check_event(hEvent);
	check_query();
	return hEvent->at_ns > now_ns() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd);
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
	*pMilliseconds = (float)(hEnd->at_ns - hStart->at_ns) / 1e6F;
	return cuEventQuery(hEnd);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as the header declares it. */
CUresult cuPointerGetAttributes(unsigned int numAttributes, CUpointer_attribute *attributes,
				void **data, CUdeviceptr ptr)
{
	const struct block *block = block_at(ptr);

	for (unsigned int i = 0; i < numAttributes; i++) {
		bool wants_type = attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE;

		*(unsigned int *)data[i] = block && wants_type ? block->type : 0;
	}
	return CUDA_SUCCESS;
}
