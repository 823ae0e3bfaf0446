/* Which threads are sampled when, so that the cost stays a small share of one CPU. */
#ifndef GP_STACKS_ROUNDS_H
#define GP_STACKS_ROUNDS_H

#include <stdatomic.h>

#include "runtime/recorder/stacks/reading.h"

/* How often one class of threads is looked at. */
struct gp_pace {
	int64_t period_ns, due_ns;
	int64_t mean_cost_ns;
	int64_t queue_cost_ns; /* of completing its samples, since its last round */
};

/* Start with zeros, and set `reader`'s parts and the times. For the sampling thread. */
struct gp_rounds {
	struct gp_reader reader;
	int64_t origin_ns;                    /* the job's, as Unix time */
	int64_t traced_from_ns, traced_to_ns; /* from that origin */
	int64_t first_ns, cpu_ns;
	struct gp_pace leaders, others;
	unsigned int seed;
};

/* Samples the threads that are due. Returns when the next round is, as a gp_now_ns() time. */
int64_t gp_round_take(struct gp_rounds *rounds);
/*
 * Waits, at most until then, for the threads that had no CPU, and counts their samples. Another
 * thread may set `stopping`, which ends the wait within 20 ms.
 */
void gp_round_complete(struct gp_rounds *rounds, int64_t until_ns, const atomic_bool *stopping);

#endif
