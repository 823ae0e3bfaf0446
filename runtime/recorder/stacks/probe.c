/*
 * Only the clock's first tick is a fair sample. Where the kernel may not be sampled, a tick that
 * falls there is dropped, and a later one finds the code that ran next. So a sample also holds the
 * clock, which tells the two apart, and the page faults, whose time is that of the code itself.
 */
#include "runtime/recorder/stacks/probe.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/recorder/code/perf_sample.h"

/*
 * PERF_EVENT_IOC_REFRESH would stop the event after one sample by itself, but hangs some 6.17
 * kernels when the event is a clock. So the period is one that is harmless if we are slow.
 */
#define PERIOD_NS 200000
#define AFTER_FIRST_TICK_NS (PERIOD_NS * 7 / 4)
#define WAIT_MS 1
#define LONGEST_WAIT_MS 20
/* With room for one sample alone, the kernel copies no stack for those that follow it. */
#define RING_BYTES (32 * GP_KIB)
#define STACK_BYTES (24 * GP_KIB)

struct gp_probe {
	int fd, faults_fd;
	bool sees_kernel;
	bool has_ticked; /* until then the clock runs on, for a thread that gets little CPU */
	struct perf_event_mmap_page *control;
	size_t page_bytes, ring_bytes;
};

/* The layouts are those of perf_event_open(2). */
struct counts {
	uint64_t events, ran_ns, faults;
};

struct record {
	struct perf_event_header header;
	uint64_t time;
	struct counts counts;
	uint64_t user[];
};

static int open_event(struct perf_event_attr event, pid_t thread, int group)
{
	event.size = sizeof(event);
	event.type = PERF_TYPE_SOFTWARE;
	event.exclude_hv = 1;
	event.use_clockid = 1;
	event.clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, &event, thread, -1, group, PERF_FLAG_FD_CLOEXEC);
}

/* It does not ask for PERF_SAMPLE_IP, which may be an address in the kernel. */
static int open_clock(pid_t thread, bool sees_kernel)
{
	struct perf_event_attr event = {
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.read_format = PERF_FORMAT_GROUP,
		.sample_regs_user = GP_SAMPLE_REGISTERS,
		.sample_stack_user = STACK_BYTES,
		.disabled = 1,
		.exclude_kernel = !sees_kernel,
		.wakeup_events = 1,
	};

	return open_event(event, thread, -1);
}

/* Returns false, with errno. */
static bool open_events(struct gp_probe *probe, pid_t thread)
{
	static bool kernel_is_refused;
	struct perf_event_attr faults = { .config = PERF_COUNT_SW_PAGE_FAULTS,
					  .exclude_kernel = 1 };

	probe->faults_fd = -1;
	probe->sees_kernel = !kernel_is_refused;
	probe->fd = open_clock(thread, probe->sees_kernel);
	if (probe->fd < 0 && probe->sees_kernel && (errno == EACCES || errno == EPERM)) {
		probe->sees_kernel = false;
		probe->fd = open_clock(thread, false);
		/* A thread that is refused either way says nothing about the others. */
		kernel_is_refused = probe->fd >= 0;
	}
	if (probe->fd >= 0)
		probe->faults_fd = open_event(faults, thread, probe->fd);
	return probe->faults_fd >= 0;
}

struct gp_probe *gp_probe_open(pid_t thread)
{
	struct gp_probe *probe = calloc(1, sizeof(*probe));
	void *memory = MAP_FAILED;
	int error;

	if (!probe) {
		gp_fail_errno("cannot sample a thread");
		return NULL;
	}
	probe->page_bytes = sysconf(_SC_PAGESIZE);
	probe->ring_bytes = GP_MAX(RING_BYTES, probe->page_bytes);
	if (open_events(probe, thread))
		memory = mmap(NULL, probe->page_bytes + probe->ring_bytes, PROT_READ | PROT_WRITE,
			      MAP_SHARED, probe->fd, 0);
	if (memory != MAP_FAILED) {
		probe->control = memory;
		return probe;
	}
	error = errno;
	if (probe->faults_fd < 0)
		gp_perf_explain_refusal(error);
	else
		gp_fail_errno(
			"cannot lock a buffer; raise 'ulimit -l' or kernel.perf_event_mlock_kb");
	gp_close(&probe->faults_fd);
	gp_close(&probe->fd);
	free(probe);
	errno = error;
	return NULL;
}

void gp_probe_close(struct gp_probe *probe)
{
	if (!probe)
		return;
	munmap(probe->control, probe->page_bytes + probe->ring_bytes);
	close(probe->faults_fd);
	close(probe->fd);
	free(probe);
}

void gp_probe_arm(struct gp_probe *probe)
{
	/* Clears the readiness that the last sample may have left. */
	poll(&(struct pollfd){ probe->fd, POLLIN, 0 }, 1, 0);
	if (probe->has_ticked) {
		ioctl(probe->fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
		/* Or the first tick would come after what was left of the last period. */
		ioctl(probe->fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ PERIOD_NS });
	}
	ioctl(probe->fd, PERF_EVENT_IOC_ENABLE, 0);
}

int gp_probe_fd(const struct gp_probe *probe)
{
	return probe->fd;
}

static void copy_from_ring(const struct gp_probe *probe, uint64_t at, void *to, size_t bytes)
{
	const char *ring = (const char *)probe->control + probe->page_bytes;
	size_t offset = at % probe->ring_bytes;
	size_t before_end = GP_MIN(bytes, probe->ring_bytes - offset);

	memcpy(to, ring + offset, before_end);
	memcpy((char *)to + before_end, ring, bytes - before_end);
}

static bool take_first_sample(struct gp_probe *probe, struct gp_probe_sample *sample)
{
	/* Pairs with the kernel's release of data_head. */
	uint64_t head = __atomic_load_n(&probe->control->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_header header = { 0 };
	bool found = false;

	for (uint64_t at = probe->control->data_tail; at < head && !found; at += header.size) {
		copy_from_ring(probe, at, &header, sizeof(header));
		found = header.type == PERF_RECORD_SAMPLE && header.size <= sizeof(sample->record);
		if (found)
			copy_from_ring(probe, at, sample->record, header.size);
	}
	/* Pairs with the kernel's read of data_tail, before it writes there again. */
	__atomic_store_n(&probe->control->data_tail, head, __ATOMIC_RELEASE);
	return found;
}

static struct counts read_counts(const struct gp_probe *probe)
{
	struct counts counts = { 0 };

	gp_read_all(probe->fd, &counts, sizeof(counts));
	return counts;
}

/* A loop that touches new pages is seldom outside the kernel, so it gets longer while it does. */
void gp_probe_await(const struct gp_probe *probe)
{
	uint64_t faults = 0;

	for (int waited_ms = 0; waited_ms < LONGEST_WAIT_MS; waited_ms += WAIT_MS) {
		uint64_t faults_before = faults;

		if (poll(&(struct pollfd){ probe->fd, POLLIN, 0 }, 1, WAIT_MS))
			return;
		faults = read_counts(probe).faults;
		if (faults == faults_before)
			return;
	}
}

/* Of a thread that had given no sample before these counts. */
static bool was_in_system_call(const struct gp_probe *probe, struct counts counts)
{
	/* The kernel hides no tick from such a probe, so the tick is only late. */
	if (probe->sees_kernel)
		return false;
	return counts.ran_ns >= AFTER_FIRST_TICK_NS && !counts.faults;
}

enum gp_probe_result gp_probe_take(struct gp_probe *probe, struct gp_probe_sample *sample)
{
	const struct record *record = (const void *)sample->record;
	struct counts counts;

	ioctl(probe->fd, PERF_EVENT_IOC_DISABLE, 0);
	if (take_first_sample(probe, sample)) {
		probe->has_ticked = true;
		sample->cursor = gp_perf_user_cursor(record->user);
		sample->time_ns = (int64_t)record->time;
		sample->follows_system_call = was_in_system_call(probe, record->counts);
		return GP_PROBE_SAMPLED;
	}
	counts = read_counts(probe);
	probe->has_ticked = counts.ran_ns >= AFTER_FIRST_TICK_NS;
	return was_in_system_call(probe, counts) ? GP_PROBE_IN_KERNEL : GP_PROBE_NOT_RUN;
}
