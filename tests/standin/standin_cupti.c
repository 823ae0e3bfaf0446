/* Stands in for libcupti: replays recorded buffers, and holds them until a flush as CUPTI does. */
#include "tests/standin/standin_cupti.h"

#include <cupti_activity.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "runtime/vendor/cuda.h"
#include "tests/standin/recording.h"

#define MOST_KINDS 128
#define MOST_IDS 2048
#define DOMAINS (CUPTI_CB_DOMAIN_RUNTIME_API + 1)

static _Alignas(8) char recording[1 << 20];
static size_t recording_bytes, record_bytes[MOST_KINDS];
static const char *call_names[DOMAINS][MOST_IDS];
static bool kind_enabled[MOST_KINDS], call_enabled[DOMAINS][MOST_IDS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t *buffer, *full;
static size_t buffer_size, buffer_used, full_used;
static bool per_thread = true, gpu_is_busy;
static _Atomic int stall_ms;
static _Atomic size_t dropped_records;
/* Not 0 while this copy has the driver's seat for a tool. */
static uint32_t seat_handle;
static const struct standin_seat *seat;
static bool took_seat;

static const struct entry *next_entry(const struct entry *entry)
{
	const char *next =
		entry ? (const char *)(entry + 1) + (entry->bytes + 7) / 8 * 8 : recording;

	return next < recording + recording_bytes ? (const struct entry *)next : NULL;
}

__attribute__((constructor)) static void load(void)
{
	const char *path = getenv("STANDIN_RECORDING");
	FILE *file = path ? fopen(path, "re") : NULL;

	if (!file)
		return;
	recording_bytes = fread(recording, 1, sizeof(recording), file);
	fclose(file);
	for (const struct entry *entry = NULL; (entry = next_entry(entry));) {
		if (entry->kind == ENTRY_CALL_NAME)
			call_names[entry->number >> 16][entry->number & 0xffff] =
				(const char *)(entry + 1);
		else if (entry->kind == ENTRY_RECORD)
			record_bytes[((const CUpti_Activity *)(entry + 1))->kind] = entry->bytes;
	}
}

static void deliver_full(void)
{
	if (full)
		complete(NULL, 0, full, buffer_size, full_used);
	full = NULL;
}

static void deliver(void)
{
	deliver_full();
	if (buffer)
		complete(NULL, 0, buffer, buffer_size, buffer_used);
	buffer = NULL;
	buffer_size = buffer_used = 0;
}

static bool is_enabled(const CUpti_Activity *record)
{
	const CUpti_ActivityAPI *call = (const void *)record;

	return kind_enabled[record->kind] ||
	       (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME &&
		call_enabled[CUPTI_CB_DOMAIN_RUNTIME_API][call->cbid]) ||
	       (record->kind == CUPTI_ACTIVITY_KIND_DRIVER &&
		call_enabled[CUPTI_CB_DOMAIN_DRIVER_API][call->cbid]);
}

static void shift_times(CUpti_Activity *record, uint64_t *shift_ns)
{
	bool is_call = record->kind == CUPTI_ACTIVITY_KIND_RUNTIME ||
		       record->kind == CUPTI_ACTIVITY_KIND_DRIVER;
	bool is_moment = record->kind == CUPTI_ACTIVITY_KIND_MEMORY2;
	/* Kernels, copies and memsets have their times in the same place. */
	size_t offset = is_call     ? offsetof(CUpti_ActivityAPI, start)
			: is_moment ? offsetof(CUpti_ActivityMemory3, timestamp)
				    : offsetof(CUpti_ActivityKernel9, start);
	uint64_t *times = (uint64_t *)((char *)record + offset);
	static uint64_t latest_ns;
	struct timespec now;

	if (!*shift_ns) {
		clock_gettime(CLOCK_REALTIME, &now);
		*shift_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
		/* Replays may come faster than the recorded program ran, and must not overlap. */
		*shift_ns = (*shift_ns > latest_ns ? *shift_ns : latest_ns + 2000000) - times[0];
	}
	for (int i = 0; i < (is_moment ? 1 : 2); i++) {
		times[i] += *shift_ns;
		latest_ns = times[i] > latest_ns ? times[i] : latest_ns;
	}
}

/* Each replay has correlation ids of its own, and its calls are those of the replaying thread. */
static void renumber(CUpti_Activity *record, uint32_t replay)
{
	const uint32_t offset = 64 * replay;

	if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
		((CUpti_ActivityKernel9 *)record)->correlationId += offset;
	} else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
		((CUpti_ActivityMemcpy5 *)record)->correlationId += offset;
	} else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
		((CUpti_ActivityMemset4 *)record)->correlationId += offset;
	} else if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
		((CUpti_ActivityMemory3 *)record)->correlationId += offset;
	} else {
		((CUpti_ActivityAPI *)record)->correlationId += offset;
		((CUpti_ActivityAPI *)record)->threadId = thread_id();
	}
}

static void change_kernel(CUpti_ActivityKernel9 *kernel, const struct replay_changes *changes)
{
	static int serial;
	char *name;

	serial++;
	if (changes->name)
		kernel->name = changes->name;
	if (changes->new_shapes)
		kernel->gridX = serial;
	if (changes->new_names && asprintf(&name, "kernel_%d", serial) > 0)
		kernel->name = name;
	if (changes->unfinished)
		kernel->start = kernel->end = 0;
}

static void *append(const void *record, size_t bytes)
{
	static union standin_record lost;
	size_t most_records;

	if (!buffer || buffer_used + bytes > buffer_size) {
		/* Its last kernel is still running then, so it waits for the next flush. */
		if (gpu_is_busy) {
			deliver_full();
			full = buffer;
			full_used = buffer_used;
			buffer_used = 0;
		} else {
			deliver();
		}
		request(&buffer, &buffer_size, &most_records);
	}
	/* A client may decline, as it does without memory. */
	if (!buffer) {
		dropped_records++;
		return memcpy(&lost, record, bytes);
	}
	buffer_used += bytes;
	return memcpy(buffer + buffer_used - bytes, record, bytes);
}

bool standin_emit(const union standin_record *record)
{
	bool enabled;

	pthread_mutex_lock(&lock);
	enabled = request && is_enabled(&record->any);
	if (enabled)
		append(record, record_bytes[record->any.kind]);
	pthread_mutex_unlock(&lock);
	return enabled;
}

static void driver_call(unsigned int id)
{
	CUpti_ActivityAPI call = { .kind = CUPTI_ACTIVITY_KIND_DRIVER,
				   .cbid = id,
				   .threadId = thread_id() };
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	call.start = call.end = now.tv_sec * 1000000000ULL + now.tv_nsec;
	pthread_mutex_lock(&lock);
	if (request && is_enabled((const void *)&call))
		append(&call, sizeof(call));
	pthread_mutex_unlock(&lock);
}

/* The recording has no parameters, and a call's record comes after those of its work. */
static void call_back(const CUpti_ActivityAPI *call)
{
	CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_DRIVER_API;
	static const char zeros[256];
	uint64_t word;
	CUpti_CallbackData data = { .callbackSite = CUPTI_API_ENTER,
				    .functionParams = zeros,
				    .functionReturnValue = (void *)&call->returnValue,
				    .correlationData = &word,
				    .correlationId = call->correlationId };

	if (call->kind == CUPTI_ACTIVITY_KIND_RUNTIME)
		domain = CUPTI_CB_DOMAIN_RUNTIME_API;
	data.functionName = call_names[domain][call->cbid];
	standin_call_back(domain, call->cbid, &data);
	data.callbackSite = CUPTI_API_EXIT;
	standin_call_back(domain, call->cbid, &data);
}

void standin_replay(const struct replay_changes *changes)
{
	static uint32_t replays;
	uint64_t shift_ns = 0;

	pthread_mutex_lock(&lock);
	replays++;
	gpu_is_busy = changes->never_idle;
	stall_ms = changes->stall_ms;
	for (const struct entry *entry = NULL; request && (entry = next_entry(entry));) {
		CUpti_Activity *record;

		if (entry->kind != ENTRY_RECORD || !is_enabled((const void *)(entry + 1)))
			continue;
		record = append(entry + 1, entry->bytes);
		shift_times(record, &shift_ns);
		renumber(record, replays);
		if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME ||
		    record->kind == CUPTI_ACTIVITY_KIND_DRIVER)
			call_back((const CUpti_ActivityAPI *)record);
		if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
			((CUpti_ActivityKernel9 *)record)->name =
				(const char *)(next_entry(entry) + 1);
			change_kernel((CUpti_ActivityKernel9 *)record, changes);
			if (changes->ends_buffers)
				deliver();
		}
	}
	pthread_mutex_unlock(&lock);
}

bool standin_attach(void)
{
	static const struct standin_tool tool = { standin_replay, standin_play, driver_call,
						  standin_call_back };
	__typeof__(cuGetExportTable) *get_table;

	/* Like CUPTI 13, it asks for the seat only once, and crashes if it has lost that. */
	if (took_seat && seat->switches[0](true, seat_handle, 0, 0))
		abort();
	if (took_seat)
		return true;
	get_table = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetExportTable");
	took_seat = !get_table((const void **)&seat, (const CUuuid *)GP_CALLBACKS_TABLE_ID) &&
		    !seat->take(&seat_handle, &tool);
	if (took_seat)
		seat->switches[0](true, seat_handle, GP_SEAT_LAUNCH_DOMAIN,
				  GP_SEAT_STANDING_LAUNCH_CALLBACK);
	return took_seat;
}

void standin_detach(void)
{
	seat->leave(seat_handle);
	took_seat = false;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
					   CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
	if (!standin_attach())
		return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
	request = funcBufferRequested;
	complete = funcBufferCompleted;
	return CUPTI_SUCCESS;
}

static void *linger(void *unused)
{
	sleep(2);
	return unused;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's prototype. */
CUptiResult cuptiActivityGetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
{
	pthread_t thread;

	memset(value, 0, *valueSize);
	if (attr == GP_PER_THREAD_BUFFERS)
		*(uint8_t *)value = per_thread;
	/* The real one starts its thread at whichever call comes first. */
	if (!request && attr == CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE &&
	    !pthread_create(&thread, NULL, linger, NULL))
		pthread_detach(thread);
	return CUPTI_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's prototype. */
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attr, size_t *valueSize, void *value)
{
	(void)valueSize;
	/* The real one's behaviour is undefined then. */
	if (buffer || kind_enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
		abort();
	if (attr == GP_PER_THREAD_BUFFERS)
		per_thread = *(const uint8_t *)value;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
	/* The real one crashes only now and then, when it meets another thread's launch. */
	if (per_thread && thread_id() != getpid())
		abort();
	pthread_mutex_lock(&lock);
	deliver_full();
	if (flag || !gpu_is_busy)
		deliver();
	pthread_mutex_unlock(&lock);
	return CUPTI_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's prototype. */
CUptiResult cuptiActivityGetNextRecord(uint8_t *data, size_t validBufferSizeBytes,
				       CUpti_Activity **record)
{
	uint8_t *next = *record ? (uint8_t *)*record + record_bytes[(*record)->kind] : data;

	if (stall_ms)
		usleep(1000 * atomic_exchange(&stall_ms, 0));
	if (next >= data + validBufferSizeBytes)
		return CUPTI_ERROR_MAX_LIMIT_REACHED;
	*record = (CUpti_Activity *)next;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
	if (getenv("STANDIN_REFUSE"))
		return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
	if (!standin_attach())
		return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
	if (kind == CUPTI_ACTIVITY_KIND_KERNEL &&
	    kind_enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
		return CUPTI_ERROR_NOT_COMPATIBLE;
	if (kind == CUPTI_ACTIVITY_KIND_KERNEL)
		fputs("stand-in: serial tracing was enabled\n", stderr);
	kind_enabled[kind] = true;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
	/* CUPTI 13.0.48 can deadlock here, if another thread launches. */
	if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && getenv("STANDIN_13_0_48") &&
	    thread_id() != getpid())
		abort();
	kind_enabled[kind] = false;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId cbid, uint8_t enable)
{
	call_enabled[CUPTI_CB_DOMAIN_RUNTIME_API][cbid] = enable;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId cbid, uint8_t enable)
{
	call_enabled[CUPTI_CB_DOMAIN_DRIVER_API][cbid] = enable;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
	*name = domain < DOMAINS && cbid < MOST_IDS ? call_names[domain][cbid] : NULL;
	return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
	(void)context, (void)streamId;
	*dropped = atomic_exchange(&dropped_records, 0);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
	(void)type;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
	*version = getenv("STANDIN_13_0_48") ? GP_CUPTI_13_0_48 : CUPTI_API_VERSION;
	if (getenv("STANDIN_12_5"))
		*version = GP_CUPTI_12_5;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
	*str = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
							     : "CUPTI_ERROR_UNKNOWN";
	return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
					   uint32_t count)
{
	(void)config, (void)count;
	return CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
}

/* Like CUPTI 13, it keeps the seat. */
CUptiResult cuptiFinalize(void)
{
	request = NULL;
	return CUPTI_SUCCESS;
}
