/* A loop that stops for its data, or now and then for something else. */
#include "analysis/findings/rule.h"

#define SHORTEST_STALL_NS (10 * GP_MILLISECOND)
/* One iteration in two that is slow is the loop's own rhythm. */
#define LEAST_PERIOD 3
/* A pause in which the GPU is busy must be this many iterations long, and this part of the time. */
#define BUSY_STALL_ITERATIONS 5
#define BUSY_STALLS_ONE_IN 5
#define MOST_SPANS_READ 8

static int64_t input_ns(const struct gp_facts *facts)
{
	int64_t ns = gp_doings_wall_ns(&facts->doings, GP_DOING_INPUT);

	if (facts->lead)
		ns = GP_MIN(ns, gp_stalls(facts->main_gpu).low_ns);
	/* It may fill the time in which the GPU still has work; then little of it is lost. */
	ns = GP_MIN(ns, 2 * gp_doings_idle_ns(&facts->doings, GP_DOING_INPUT));
	return ns - facts->main_gpu->explained_ns;
}

static int locate_input(struct gp_case *worst, const struct gp_doings *doings)
{
	struct gp_spot *spots = worst->spots;

	spots[0] = gp_doings_idlest(doings, GP_DOING_INPUT, NULL);
	if (gp_spot_awaits_others(&spots[0]))
		spots[1] = gp_doings_of_workers(doings);
	return 0;
}

const struct gp_rule gp_input_wait_rule = {
	.id = "input_wait",
	.least_percent = 10,
	.explains = true,
	.delay = input_ns,
	.locate = locate_input,
};

static int64_t stalled_ns(const struct gp_facts *facts)
{
	const struct gp_phases *phases = &facts->report->phases;
	const struct gp_stalls *stalls = &phases->stalls;
	const struct gp_gpu_user_facts *lead = facts->lead;
	int64_t each_ns = stalls->extra_ns / GP_MAX(stalls->count, 1);

	if (each_ns < SHORTEST_STALL_NS || stalls->every < LEAST_PERIOD)
		return 0;
	/* A busy host now and then takes twice as long, for no reason of the program's. */
	if (each_ns < 2 * phases->median_ns &&
	    stalls->extra_ns < gp_extent_ns(phases->steady) / BUSY_STALLS_ONE_IN)
		return 0;
	/* Other rules know more about copies and collectives. */
	if (lead && !facts->slow.who.task &&
	    lead->steady.busy_ns - lead->steady.compute_ns > stalls->extra_ns / 2)
		return 0;
	if (lead && lead->on->gpu->lost_events)
		return 0;
	if (stalls->idle_ns < stalls->extra_ns / 2 &&
	    (each_ns < BUSY_STALL_ITERATIONS * phases->median_ns ||
	     stalls->extra_ns < gp_extent_ns(phases->steady) / BUSY_STALLS_ONE_IN))
		return stalls->idle_ns - facts->main_gpu->explained_ns;
	return stalls->extra_ns - facts->main_gpu->explained_ns;
}

/* The time that each of the steady state's deeds had in the stalls, beyond its usual share. */
struct excess {
	const struct gp_deed *deed;
	int64_t ns;
};

static int add_stall(struct gp_rowset *excesses, const struct gp_facts *facts,
		     struct gp_extent span)
{
	const struct gp_doings *steady = &facts->doings;
	double part = (double)gp_extent_ns(span) / (double)GP_MAX(gp_extent_ns(steady->span), 1);
	struct gp_doings stall;
	int err = gp_facts_read_doings(facts, &stall, steady->who, NULL, span);

	gp_rowset_for_each(deed, struct gp_deed, &steady->deeds) {
		struct excess *excess = gp_rowset_touch(excesses, &deed, SIZE_MAX);
		int64_t stalled_ns = gp_doings_wall_at(&stall, GP_DOING_ANYTHING, deed);
		int64_t steady_ns = gp_doings_wall_at(steady, GP_DOING_ANYTHING, deed);

		if (excess)
			excess->ns += stalled_ns - (int64_t)(part * (double)steady_ns);
		else
			err = gp_out_of_memory();
	}
	gp_doings_free(&stall);
	return err;
}

static void keep_best(struct gp_spot spots[2], struct gp_spot spot)
{
	if (gp_spots_share_line(&spot, &spots[0]))
		return;
	if (spot.ns > spots[0].ns) {
		spots[1] = spots[0];
		spots[0] = spot;
	} else if (spot.ns > spots[1].ns) {
		spots[1] = spot;
	}
}

/* For stalls in which the GPU computes, as in an evaluation, or the host is at its usual lines. */
static int locate_by_time(struct gp_case *worst)
{
	const struct gp_stalls *stalls = &worst->facts->report->phases.stalls;
	struct gp_rowset excesses = GP_ROWSET(struct excess, ns);
	int err = 0;

	for (size_t i = 0; !err && i < GP_MIN(stalls->span_count, MOST_SPANS_READ); i++)
		err = add_stall(&excesses, worst->facts, stalls->spans[i]);
	gp_rowset_for_each(excess, struct excess, &excesses)
		keep_best(worst->spots, gp_deed_spot(excess->deed, excess->ns));
	gp_rowset_free(&excesses);
	return err;
}

static int locate_stalls(struct gp_case *worst, const struct gp_doings *doings)
{
	int64_t extra_ns = worst->facts->report->phases.stalls.extra_ns;
	struct gp_spot *spots = worst->spots;
	int own = GP_DOING_OWN_WORK, err = 0;

	if (gp_doings_idle_ns(doings, GP_DOING_OUTPUT) >= extra_ns / 3)
		own = GP_DOING_OUTPUT;
	/* Without a GPU all of the loop is the host's own work. */
	if (own == GP_DOING_OUTPUT ||
	    (worst->user && gp_doings_idlest(doings, own, NULL).ns >= extra_ns / 3)) {
		spots[0] = gp_doings_idlest(doings, own, NULL);
		spots[1] = gp_doings_idlest(doings, own, &spots[0]);
	} else {
		err = locate_by_time(worst);
	}
	/* One call may hold the whole loop. */
	if (!spots[0].name)
		spots[0] = gp_doings_idlest(doings, GP_DOING_ANYTHING, NULL);
	if (spots[1].ns < spots[0].ns / 4)
		spots[1] = (struct gp_spot){ 0 };
	return err;
}

const struct gp_rule gp_periodic_stall_rule = {
	.id = "periodic_stall",
	.least_percent = 10,
	.explains = true,
	.delay = stalled_ns,
	.locate = locate_stalls,
};
