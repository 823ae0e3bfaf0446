/*
 * GPU work with known counts and lengths, through the driver's API alone, so that it runs on a real
 * GPU and on the stand-in. It plays the scenes that its arguments name; light.bash has the answers.
 */
#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/base.h"

#define MICROSECOND 1000LL
#define THREADS 4

#define CHECK(call) check(call, #call)

/* As a program calls them that was built with a default stream for each thread. */
__typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;
__typeof__(cuLaunchKernelEx) cuLaunchKernelEx_ptsz;
__typeof__(cuLaunchCooperativeKernel) cuLaunchCooperativeKernel_ptsz;

static CUcontext context;
static CUmodule module;
static CUstream stream;

static void check(CUresult result, const char *call)
{
	if (result) {
		fprintf(stderr, "%s failed with %d\n", call, result);
		exit(90);
	}
}

/* A kernel that runs for as many nanoseconds as its argument says. */
static const char *text_of(const char *name)
{
	static _Thread_local char text[512];

	snprintf(text, sizeof(text),
		 ".version 6.0\n.target sm_50\n.address_size 64\n"
		 ".entry %s(.param .u64 length) {\n"
		 ".reg .u64 end, now; .reg .pred is_early;\n"
		 "ld.param.u64 end, [length]; mov.u64 now, %%globaltimer; add.u64 end, end, now;\n"
		 "again: mov.u64 now, %%globaltimer; setp.lt.u64 is_early, now, end;\n"
		 "@is_early bra again; ret; }\n",
		 name);
	return text;
}

static CUfunction load(const char *name)
{
	CUfunction kernel;

	CHECK(cuModuleLoadData(&module, text_of(name)));
	CHECK(cuModuleGetFunction(&kernel, module, name));
	return kernel;
}

/* One that belongs to no context. */
static CUfunction load_for_all(const char *name)
{
	CUlibrary library;
	CUkernel kernel;

	CHECK(cuLibraryLoadData(&library, text_of(name), NULL, NULL, 0, NULL, NULL, 0));
	CHECK(cuLibraryGetKernel(&kernel, library, name));
	return (CUfunction)kernel;
}

static CUstream new_stream(void)
{
	CUstream made;

	CHECK(cuStreamCreate(&made, CU_STREAM_NON_BLOCKING));
	return made;
}

#define LAUNCH(kernel, on, length_ns)                         \
	CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, on, \
			     (void *[]){ &(int64_t){ length_ns } }, NULL))

static void start(void)
{
	CHECK(cuDevicePrimaryCtxRetain(&context, 0));
	CHECK(cuCtxSetCurrent(context));
	stream = new_stream();
}

static CUgraphExec capture(CUfunction kernel, CUstream on, int nodes, int64_t length_ns)
{
	CUgraphExec executable;
	CUgraph graph;

	CHECK(cuStreamBeginCapture(on, CU_STREAM_CAPTURE_MODE_GLOBAL));
	for (int i = 0; i < nodes; i++)
		LAUNCH(kernel, on, length_ns);
	CHECK(cuStreamEndCapture(on, &graph));
	CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
	return executable;
}

/* The grid's width tells the entry point. */
static void entries(void)
{
	CUfunction kernel = load("entered");
	void *given[] = { &(int64_t){ 100 * MICROSECOND } };
	CUlaunchConfig config = { 5, 2, 1, 32, 1, 1, .sharedMemBytes = 64 };
	CUgraphExec graph = capture(kernel, stream, 3, 100 * MICROSECOND);

	for (int i = 0; i < 7; i++) {
		CHECK(cuLaunchKernel(kernel, 1, 2, 1, 32, 1, 1, 64, NULL, given, NULL));
		CHECK(cuLaunchKernel_ptsz(kernel, 2, 2, 1, 32, 1, 1, 64, NULL, given, NULL));
		CHECK(cuLaunchCooperativeKernel(kernel, 3, 2, 1, 32, 1, 1, 64, NULL, given));
		CHECK(cuLaunchCooperativeKernel_ptsz(kernel, 4, 2, 1, 32, 1, 1, 64, NULL, given));
		config.gridDimX = 5;
		CHECK(cuLaunchKernelEx(&config, kernel, given, NULL));
		config.gridDimX = 6;
		CHECK(cuLaunchKernelEx_ptsz(&config, kernel, given, NULL));
		CHECK(cuGraphLaunch(graph, stream));
	}
	if (!cuLaunchKernel(kernel, 7, 1, 1, 4096, 1, 1, 0, NULL, given, NULL))
		exit(91);
	CHECK(cuStreamSynchronize(CU_STREAM_LEGACY));
	CHECK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
}

static void copies(void)
{
	void *pageable = calloc(1, 4 * GP_MIB), *pinned;
	CUdeviceptr first, second;
	CUDA_MEMCPY2D rows = { .srcMemoryType = CU_MEMORYTYPE_HOST,
			       .dstMemoryType = CU_MEMORYTYPE_DEVICE,
			       .srcPitch = 2048,
			       .dstPitch = 2048,
			       .WidthInBytes = 1024,
			       .Height = 1024 };
	CUDA_MEMCPY3D layers = { .srcMemoryType = CU_MEMORYTYPE_DEVICE,
				 .dstMemoryType = CU_MEMORYTYPE_HOST,
				 .dstHost = pageable,
				 .srcPitch = 1024,
				 .dstPitch = 1024,
				 .srcHeight = 256,
				 .dstHeight = 256,
				 .WidthInBytes = 1024,
				 .Height = 256,
				 .Depth = 4 };

	CHECK(cuMemAlloc(&first, 8 * GP_MIB));
	CHECK(cuMemAlloc(&second, 4 * GP_MIB));
	CHECK(cuMemAllocHost(&pinned, 2 * GP_MIB));
	rows.srcHost = pinned;
	rows.dstDevice = layers.srcDevice = first;
	for (int i = 0; i < 5; i++) {
		CHECK(cuMemcpyHtoD(first, pageable, 4 * GP_MIB));
		CHECK(cuMemcpyHtoD(first, pageable, 8));
		CHECK(cuMemcpyDtoHAsync(pinned, first, 2 * GP_MIB, stream));
		CHECK(cuMemcpyAsync(second, first, 3 * GP_MIB, stream));
		CHECK(cuMemcpy2DAsync(&rows, stream));
		CHECK(cuMemcpy3D(&layers));
		CHECK(cuMemsetD32Async(first, 0, GP_MIB, stream));
		CHECK(cuMemsetD2D16(first, 2048, 0, 512, 1024));
	}
	CHECK(cuMemFree(second));
	free(pageable);
}

static void rest(void)
{
	usleep(10000); /* at: rest */
}

/* In each of 50 steps the GPU works for 10 ms, and then the host rests for as long. */
static void steps(void)
{
	CUfunction rare = load("rare"), common = load("common");

	for (int step = 0; step < 50; step++) {
		nvtxRangePushA("step");
		LAUNCH(rare, stream, 6000 * MICROSECOND); /* at: rare */
		for (int i = 0; i < 20; i++)
			LAUNCH(common, stream, (i % 2 ? 100 : 300) * MICROSECOND); /* at: common */
		nvtxRangePop();
		CHECK(cuStreamSynchronize(stream)); /* at: wait */
		rest();
	}
}

/* Two streams work for 100 ms each, at once and then in turns. */
static void streams(void)
{
	CUfunction kernel = load("ordered");
	CUstream other = new_stream();
	CUevent event;

	CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
	for (int in_turns = 0; in_turns < 2; in_turns++) {
		LAUNCH(kernel, stream, 100 * GP_MILLISECOND);
		CHECK(cuEventRecord(event, stream));
		if (in_turns)
			CHECK(cuStreamWaitEvent(other, event, 0));
		LAUNCH(kernel, other, 100 * GP_MILLISECOND);
		CHECK(cuEventRecord(event, other));
		CHECK(cuEventSynchronize(event));
	}
}

static _Atomic int launching;

static void *launch_many(void *kernel)
{
	CUstream own;

	CHECK(cuCtxSetCurrent(context));
	own = new_stream();
	for (int i = 0; i < 50000; i++)
		LAUNCH(kernel, own, 0);
	launching--;
	return own;
}

/* Threads launch as fast as they can, while this one captures graphs. */
static void flood(void)
{
	CUfunction kernel = load("flooding");
	pthread_t threads[THREADS];
	void *own;

	launching = THREADS;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, launch_many, kernel);
	do
		capture(kernel, stream, 500, 0);
	while (usleep(1000), launching);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &own);
		CHECK(cuStreamSynchronize(own));
	}
}

static void launch_link(CUfunction kernel, unsigned int width, bool is_dependent, int64_t length_ns)
{
	CUlaunchAttribute early = { CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
				    .value.programmaticStreamSerializationAllowed = 1 };
	CUlaunchConfig config = { width, 1, 1, 1, 1, 1, 0, stream, &early, is_dependent };

	CHECK(cuLaunchKernelEx(&config, kernel, (void *[]){ &length_ns }, NULL));
}

/* 200 pairs, in 20 shapes, and after each a kernel that is no part of it. */
static void pairs(void)
{
	CUfunction producer = load("producer"), consumer = load("consumer"), apart = load("apart");

	for (int i = 0; i < 200; i++) {
		launch_link(producer, 1 + i % 20, false, 800 * MICROSECOND);
		launch_link(consumer, 1 + i % 20, true, 100 * MICROSECOND);
		LAUNCH(apart, stream, 100 * MICROSECOND);
	}
}

/* The launches that can be timed are nothing like the many that cannot. */
static void misleading(void)
{
	CUfunction kernel = load("misleading"), second = load("second"), third = load("third");

	for (int i = 0; i < 4; i++) {
		launch_link(kernel, 1, false, 20 * GP_MILLISECOND);
		CHECK(cuStreamSynchronize(stream));
	}
	usleep(300000);
	for (int i = 0; i < 60000; i++) {
		launch_link(kernel, 1, true, 0);
		launch_link(second, 1, true, 0);
		launch_link(third, 1, true, 0);
	}
	usleep(600000);
}

static void print_errno(void)
{
	CUfunction kernel = load("timed");

	errno = 0;
	LAUNCH(kernel, stream, 0);
	printf("%d\n", errno);
}

/* Every launch is dependent, and only waits end a chain. */
static void chains(void)
{
	CUfunction link = load("link"), alone = load("alone");

	for (int i = 0; i < 20; i++) {
		for (int width = 1; width <= 10; width++)
			launch_link(link, width, true, 100 * MICROSECOND);
		CHECK(cuStreamSynchronize(stream));
		launch_link(alone, 1, true, 100 * MICROSECOND);
		CHECK(cuStreamSynchronize(stream));
	}
}

/* A kernel gets its first dependent follower at its third launch, and then every other time. */
static void surprise(void)
{
	CUfunction fickle = load("fickle"), follower = load("follower");

	for (int i = 1; i <= 200; i++) {
		LAUNCH(fickle, stream, 0);
		launch_link(follower, 1, i >= 3 && i % 2, 0);
	}
}

static void print_of_standin(const char *variable)
{
	const int *value = dlsym(RTLD_DEFAULT, variable);

	if (value)
		printf("%d\n", *value);
}

/* How many dependent launches so far had an event before them. */
static void broken(void)
{
	print_of_standin("standin_broken_overlaps");
}

static void heard(void)
{
	print_of_standin("standin_calls_from_launches");
}

/* On the stand-in alone. */
static void unreported(void)
{
	CUresult (**begin)(CUstream) = dlsym(RTLD_DEFAULT, "standin_begin_unreported_capture");
	CUfunction kernel = load("captured");
	CUgraph graph;

	CHECK((*begin)(stream));
	for (int i = 0; i < 10; i++)
		LAUNCH(kernel, stream, 0);
	CHECK(cuStreamEndCapture(stream, &graph));
}

static pthread_barrier_t meeting;
static pthread_t slow_thread;

static void within_launches(void (*hold_up)(void))
{
	*(void (**)(void))dlsym(RTLD_DEFAULT, "standin_within_launch") = hold_up;
}

static void wait_for_second_launch(void)
{
	pthread_barrier_wait(&meeting);
	pthread_barrier_wait(&meeting);
}

static void let_first_launch_end(void)
{
	pthread_barrier_wait(&meeting);
	pthread_join(slow_thread, NULL);
}

static void *launch_slowly(void *kernel)
{
	within_launches(wait_for_second_launch);
	LAUNCH(kernel, stream, 50 * GP_MILLISECOND);
	return NULL;
}

/* On the stand-in alone. Two threads' launches are under way at once, on one stream. */
static void race(void)
{
	CUfunction first = load("first"), second = load("second");

	pthread_barrier_init(&meeting, NULL, 2);
	pthread_create(&slow_thread, NULL, launch_slowly, first);
	pthread_barrier_wait(&meeting);
	within_launches(let_first_launch_end);
	LAUNCH(second, stream, 100 * MICROSECOND);
	within_launches(NULL);
}

/* Only releases wait for the GPU. */
static void scratch(void)
{
	CUfunction kernel = load("scratching");
	CUdeviceptr memory;

	for (int i = 0; i < 300; i++) {
		CHECK(cuMemAlloc(&memory, GP_MIB));
		LAUNCH(kernel, stream, 200 * MICROSECOND);
		CHECK(cuMemFree(memory));
	}
}

static void modules(void)
{
	for (int i = 0; i < 20; i++) {
		char name[16];

		snprintf(name, sizeof(name), "unloaded_%d", i);
		LAUNCH(load(name), stream, 0);
		CHECK(cuStreamSynchronize(stream));
		CHECK(cuModuleUnload(module));
	}
}

/* The context ends while its one launch is being timed. */
static void reset(void)
{
	CUdeviceptr held;

	CHECK(cuMemAlloc(&held, GP_MIB));
	LAUNCH(load("cut_off"), stream, GP_MILLISECOND);
	CHECK(cuDevicePrimaryCtxReset(0));
	start();
}

static void shapes(void)
{
	CUfunction kernel = load("shaped");

	for (int width = 1; width <= 20000; width++)
		CHECK(cuLaunchKernel(kernel, width % 100 + 1, width / 100 + 1, 1, 1, 1, 1, 0,
				     stream, (void *[]){ &(int64_t){ 5 * MICROSECOND } }, NULL));
}

static void ten(void)
{
	CUfunction kernel = load("ten");

	for (int i = 0; i < 10; i++)
		LAUNCH(kernel, stream, 100 * MICROSECOND);
}

static void contextless(void)
{
	CUfunction kernel = load_for_all("contextless");

	CHECK(cuCtxSetCurrent(NULL));
	for (int i = 0; i < 10; i++)
		LAUNCH(kernel, stream, 100 * MICROSECOND);
	CHECK(cuCtxSetCurrent(context));
}

static void green(void)
{
#if CUDA_VERSION >= 12040
	CUfunction kernel = load_for_all("green");
	CUdevResource all = { 0 };
	CUdevResourceDesc description;
	CUgreenCtx part;
	CUcontext as_context;

	CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
	CHECK(cuDevResourceGenerateDesc(&description, &all, 1));
	CHECK(cuGreenCtxCreate(&part, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
	CHECK(cuCtxFromGreenCtx(&as_context, part));
	CHECK(cuCtxSetCurrent(as_context));
	for (int i = 0; i < 10; i++)
		LAUNCH(kernel, NULL, 100 * MICROSECOND);
	CHECK(cuStreamSynchronize(NULL));
	CHECK(cuCtxSetCurrent(context));
#endif
}

static void count_launch(void *count, int domain, uint32_t id, const void *data)
{
	(void)domain, (void)id, (void)data;
	++*(int *)count;
}

/* A profiler of the program's own subscribes to CUPTI. */
static void rival(void)
{
	int (*subscribe)(void **, __typeof__(count_launch) *, void *) =
		dlsym(dlopen(getenv("GPUPROF_CUPTI"), RTLD_NOW), "cuptiSubscribe");
	static int count;
	void *subscriber;

	CHECK(subscribe(&subscriber, count_launch, &count));
}

static void split(void)
{
	if (!fork())
		exit(0);
	wait(NULL);
}

static void die(void)
{
	sleep(2);
	raise(SIGKILL);
}

/* Dies with a minute of work that cannot be timed, after three seconds on another stream. */
static void deep(void)
{
	CUfunction queued = load("queued"), beside = load("beside");
	CUstream other = new_stream();

	for (int i = 0; i < 4; i++)
		LAUNCH(queued, stream, 100 * GP_MILLISECOND);
	CHECK(cuStreamSynchronize(stream));
	usleep(300000);
	for (int i = 0; i < 600; i++)
		launch_link(queued, 1, true, 100 * GP_MILLISECOND);
	for (int i = 0; i < 300; i++) {
		nvtxRangePushA("beside");
		LAUNCH(beside, other, 10 * GP_MILLISECOND);
		CHECK(cuStreamSynchronize(other));
		nvtxRangePop();
	}
	die();
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "entries", entries },
	{ "copies", copies },
	{ "steps", steps },
	{ "streams", streams },
	{ "flood", flood },
	{ "pairs", pairs },
	{ "chains", chains },
	{ "surprise", surprise },
	{ "broken", broken },
	{ "modules", modules },
	{ "reset", reset },
	{ "shapes", shapes },
	{ "ten", ten },
	{ "rival", rival },
	{ "fork", split },
	{ "die", die },
	{ "unreported", unreported },
	{ "scratch", scratch },
	{ "race", race },
	{ "green", green },
	{ "heard", heard },
	{ "misleading", misleading },
	{ "contextless", contextless },
	{ "deep", deep },
	{ "errno", print_errno },
};

int main(int argc, char **argv)
{
	CHECK(cuInit(0));
	start();
	for (int i = 1; i < argc; i++) {
		size_t scene = 0;

		while (strcmp(scenes[scene].name, argv[i]) != 0)
			if (++scene == GP_COUNT(scenes))
				return 2;
		scenes[scene].play();
		CHECK(cuStreamSynchronize(stream));
	}
	return 0;
}
