/*
 * The registers and stack of a thread that is running. Only the kernel can give those without
 * stopping it, so a perf event is switched on for it until it has taken one sample.
 */
#ifndef GP_STACKS_PROBE_H
#define GP_STACKS_PROBE_H

#include "runtime/recorder/code/frames.h"

struct gp_probe;

/* Returns NULL, with the cause and its fix in gp_error(). errno is ESRCH if the thread has ended.
 */
struct gp_probe *gp_probe_open(pid_t thread);
void gp_probe_close(struct gp_probe *probe);

enum gp_probe_result {
	GP_PROBE_SAMPLED,
	GP_PROBE_IN_KERNEL, /* it ran, but in the kernel, where users may not sample */
	GP_PROBE_NOT_RUN,   /* or only in page faults, until it lost its CPU or the wait was over */
};

struct gp_probe_sample {
	struct gp_cursor cursor;
	int64_t time_ns;          /* as gp_now_ns() */
	bool follows_system_call; /* which hid the thread when the sample was due */
	uint64_t record[4096];
};

void gp_probe_arm(struct gp_probe *probe);
/* Polls as readable once it has a sample, and as hung up when the thread has ended. */
int gp_probe_fd(const struct gp_probe *probe);
/* Waits for the sample up to 1 ms, or 20 while the thread takes page faults. */
void gp_probe_await(const struct gp_probe *probe);
/* Switches the event off again. */
enum gp_probe_result gp_probe_take(struct gp_probe *probe, struct gp_probe_sample *sample);

#endif
