#include "runtime/collector/light/chains.h"

#include "runtime/collector/light/works.h"

GP_HOT_DATA static bool has_seen_dependent;

/* After a wait there is nothing left to overlap with. */
static bool may_run_a_kernel(const struct gp_light_stream *stream)
{
	return stream->last_work && stream->last_work->is_kernel &&
	       stream->last_given_ns >= GP_MAX(stream->drained_ns, stream->context->drained_ns);
}

static bool follow(struct gp_light_stream *stream, const struct gp_light_work *work,
		   bool is_dependent)
{
	bool overlaps = is_dependent && may_run_a_kernel(stream);
	struct gp_light_work *last = stream->last_work;

	if (last && last->followers != GP_FOLLOWERS_OVERLAP)
		last->followers = overlaps ? GP_FOLLOWERS_OVERLAP : GP_FOLLOWERS_WAIT;
	if (!work->is_kernel)
		return true;
	/* The one that stands for many streams does not know their order. */
	if (stream->number == GP_UNKNOWN)
		return false;
	return !overlaps && work->followers == GP_FOLLOWERS_WAIT;
}

GP_HOT bool gp_chains_add(struct gp_light_stream *stream, struct gp_light_work *work,
			  bool is_dependent, int64_t now_ns)
{
	bool may_time = true;

	if (is_dependent)
		has_seen_dependent = true;
	if (has_seen_dependent)
		may_time = follow(stream, work, is_dependent);
	stream->last_work = work;
	stream->last_given_ns = now_ns;
	return may_time;
}
