/* The sampling events that a task opens on itself, and hands to its recorder. */
#ifndef GP_PROTOCOL_SAMPLES_H
#define GP_PROTOCOL_SAMPLES_H

#include <linux/perf_event.h>

#include "base/base.h"
#include "base/socket.h"

/* Not 100, so that samples do not keep step with the application's own timers. */
#define GP_SAMPLES_PER_SECOND 99
#define GP_SAMPLE_PERIOD_NS (GP_SECOND / GP_SAMPLES_PER_SECOND)

/* The registers that unwinding needs: perf's mask, and their places in a sample. */
#if defined(__x86_64__)
#define GP_SAMPLE_REGISTERS (7ULL << 6)
#define GP_SAMPLE_FP_AT 0
#define GP_SAMPLE_SP_AT 1
#define GP_SAMPLE_PC_AT 2
#elif defined(__aarch64__)
#define GP_SAMPLE_REGISTERS (15ULL << 29)
#define GP_SAMPLE_FP_AT 0
#define GP_SAMPLE_LINK_AT 1
#define GP_SAMPLE_SP_AT 2
#define GP_SAMPLE_PC_AT 3
#else
/* Samples have their function and line, and no callers. */
#define GP_SAMPLE_REGISTERS 0ULL
#define GP_SAMPLE_FP_AT 0
#define GP_SAMPLE_SP_AT 0
#define GP_SAMPLE_PC_AT 0
#endif

#define GP_SAMPLE_EVENTS_PER_MESSAGE GP_SOCKET_MOST_FDS

/* Messages on GP_SAMPLES_FD. Each carries one event for each of some CPUs, or else an error. */
struct gp_sample_events {
	int32_t error;
	int32_t ring_bytes, least_ring_bytes;
};

#endif
