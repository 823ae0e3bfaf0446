/* A sample from a perf event that asks for IP, TID, TIME, REGS_USER and STACK_USER. */
#ifndef GP_PERF_SAMPLE_H
#define GP_PERF_SAMPLE_H

#include "runtime/protocol/samples.h"
#include "runtime/recorder/code/frames.h"

/* The layout is that of perf_event_open(2). */
struct gp_perf_sample {
	struct perf_event_header header;
	uint64_t pc;
	int32_t pid, thread;
	uint64_t time;
	uint64_t user[]; /* the ABI, the registers, the stack's room, the stack, its bytes in use */
};

/* The cursors point into the sample. The first takes a sample's REGS_USER and STACK_USER. */
struct gp_cursor gp_perf_user_cursor(const uint64_t *user);
struct gp_cursor gp_perf_sample_cursor(const struct gp_perf_sample *sample);
/* Sets gp_error() to why perf_event_open() gave this errno, with the fix. Returns its negative. */
int gp_perf_explain_refusal(int error);

#endif
