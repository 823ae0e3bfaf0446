#include "runtime/collector/light/timers.h"

#include <stdlib.h>

#include "runtime/collector/host/host.h"
#include "runtime/collector/light/current.h"

#define MOST_TIMERS 256
/* A call that takes longer has waited for the GPU's queue or for a CPU, and not for us. */
#define MOST_CALL_NS 10000
/* What two events delay a busy stream by. */
#define GPU_COST_NS 3000
/* A stream's timers end in turn, so one that still runs saves asking about the rest. */
#define MOST_SKIPPED_STREAMS 8

struct gp_timer {
	STAILQ_ENTRY(gp_timer) link;
	CUevent start, end, after_end;
	bool measures_pair;
	struct gp_giving giving;
	struct gp_reading reading;
	int64_t lap_ns, cost_ns;
};

GP_HOT_DATA struct gp_budget gp_timers_budget;

/* Returns the time since the last lap, which counts as the timer's cost. */
static int64_t lap(struct gp_timer *timer)
{
	int64_t now_ns = gp_now_ns(), passed_ns = now_ns - timer->lap_ns;

	timer->lap_ns = now_ns;
	timer->cost_ns += GP_MIN(passed_ns, MOST_CALL_NS);
	return passed_ns;
}

/* Asking about an event would spoil another thread's capture, unless this thread is relaxed. */
static CUstreamCaptureMode relax(void)
{
	CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

	gp_light_driver.cuThreadExchangeStreamCaptureMode(&mode);
	return mode;
}

static void restore(CUstreamCaptureMode mode)
{
	gp_light_driver.cuThreadExchangeStreamCaptureMode(&mode);
}

/* With the lock. */
static void add_reading(const struct gp_giving *giving, struct gp_reading reading, int64_t at_ns)
{
	gp_journal_add(&(struct gp_entry){ .kind = GP_ENTRY_READING,
					   .at_ns = at_ns,
					   .read = { giving->entry, giving->work, reading } });
}

static void add_lost_reading(const struct gp_giving *giving)
{
	add_reading(giving, (struct gp_reading){ .elapsed_ns = GP_UNKNOWN }, gp_host_time());
}

static void give_up(const struct gp_giving *giving, struct gp_timer *timer)
{
	gp_light_lock();
	add_lost_reading(giving);
	if (timer) {
		gp_credit_spend(&gp_timers_budget.credit, timer->cost_ns);
		STAILQ_INSERT_HEAD(&giving->stream->context->idle_timers, timer, link);
	}
	gp_light_unlock();
}

static struct gp_timer *take_idle_timer(const struct gp_giving *giving)
{
	struct gp_light_context *context = giving->stream->context;
	struct gp_timer *timer;

	gp_light_lock();
	timer = STAILQ_FIRST(&context->idle_timers);
	if (timer)
		STAILQ_REMOVE_HEAD(&context->idle_timers, link);
	else if (context->timer_count < MOST_TIMERS && (timer = calloc(1, sizeof(*timer))))
		context->timer_count++;
	if (timer) {
		timer->measures_pair = !giving->blocks && context->pair_count < 2 * GP_BIAS_PAIRS;
		context->pair_count += timer->measures_pair;
	}
	gp_light_unlock();
	return timer;
}

static bool has_event(CUevent *event)
{
	return *event || !gp_light_driver.cuEventCreate(event, CU_EVENT_DEFAULT);
}

static bool has_events(struct gp_timer *timer)
{
	return has_event(&timer->start) && has_event(&timer->end) &&
	       (!timer->measures_pair || has_event(&timer->after_end));
}

/* `which` is 0 for the start and 1 for the end. */
static bool record(struct gp_timer *timer, CUevent event, int which)
{
	CUresult result = gp_light_driver.cuEventRecord(event, timer->giving.handle);
	int64_t took_ns = lap(timer);

	timer->reading.recording_ns[which] = (uint16_t)GP_MIN(took_ns, UINT16_MAX);
	return result == CUDA_SUCCESS;
}

static bool is_idle(CUstream stream)
{
	CUstreamCaptureMode mode = relax();
	CUresult result = gp_light_driver.cuStreamQuery(stream);

	restore(mode);
	return result == CUDA_SUCCESS;
}

static bool is_still_queued(CUevent event)
{
	CUstreamCaptureMode mode = relax();
	CUresult result = gp_light_driver.cuEventQuery(event);

	restore(mode);
	return result == CUDA_ERROR_NOT_READY;
}

struct gp_timer *gp_timer_start(const struct gp_giving *giving)
{
	struct gp_timer *timer = NULL;

	/* The work of a call that another thread is still making may come after our first event. */
	if (giving->stream->returned == giving->place - 1 &&
	    gp_current_context_is(giving->stream->context))
		timer = take_idle_timer(giving);
	if (!timer) {
		give_up(giving, NULL);
		return NULL;
	}
	timer->giving = *giving;
	timer->reading = (struct gp_reading){ .one_in = giving->one_in, .blocks = giving->blocks };
	timer->cost_ns = 0;
	timer->lap_ns = gp_now_ns();
	if (giving->is_first && is_idle(giving->handle))
		timer->reading.stream_state = GP_STREAM_IDLE;
	if (has_events(timer)) {
		lap(timer);
		if (record(timer, timer->start, 0))
			return timer;
	}
	give_up(giving, timer);
	return NULL;
}

void gp_timer_stop(struct gp_timer *timer, bool was_given)
{
	const struct gp_giving *giving = &timer->giving;
	int64_t given_ns = gp_now_ns();
	bool is_alone;

	timer->reading.call_ns = (float)(given_ns - timer->lap_ns);
	timer->lap_ns = given_ns;
	if (!was_given || !record(timer, timer->end, 1)) {
		give_up(giving, timer);
		return;
	}
	if (timer->measures_pair)
		timer->measures_pair =
			!gp_light_driver.cuEventRecord(timer->after_end, giving->handle);
	if (!giving->blocks && is_still_queued(timer->start))
		timer->reading.stream_state = GP_STREAM_BEHIND;
	lap(timer);
	/* Then the host has time to spare, and the GPU's is what counts. */
	if (timer->reading.stream_state == GP_STREAM_BEHIND)
		timer->cost_ns = GPU_COST_NS;

	gp_light_lock();
	/* Otherwise another thread's work may lie between the events. */
	is_alone = giving->stream->given == giving->place;
	if (is_alone)
		STAILQ_INSERT_TAIL(&giving->stream->context->running_timers, timer, link);
	gp_light_unlock();
	if (!is_alone)
		give_up(giving, timer);
}

/* Returns false if it still runs. */
static bool read_timer(struct gp_timer *timer)
{
	float ms = 0, pair_ms = 0;
	CUresult result;

	timer->lap_ns = gp_now_ns();
	result = gp_light_driver.elapsed_ms(&ms, timer->start, timer->end);
	timer->reading.elapsed_ns = result ? GP_UNKNOWN : ms * 1e6F;
	if (!result && timer->measures_pair &&
	    !gp_light_driver.elapsed_ms(&pair_ms, timer->end, timer->after_end))
		timer->reading.pair_ns = (uint16_t)GP_MIN(pair_ms * 1e6F, UINT16_MAX);
	lap(timer);
	return result != CUDA_ERROR_NOT_READY;
}

/* Moves each of `timers` to one of the other two lists. */
static void read_timers(struct gp_timers *timers, const struct gp_light_stream *only,
			struct gp_timers *ended, struct gp_timers *running)
{
	const struct gp_light_stream *skipped[MOST_SKIPPED_STREAMS] = { 0 };
	CUstreamCaptureMode mode = relax();
	struct gp_timer *timer;

	while ((timer = STAILQ_FIRST(timers))) {
		const struct gp_light_stream *stream = timer->giving.stream;
		const struct gp_light_stream **mark =
			&skipped[(uint32_t)stream->number % MOST_SKIPPED_STREAMS];
		bool is_wanted = (!only || stream == only) && *mark != stream;

		STAILQ_REMOVE_HEAD(timers, link);
		if (is_wanted && read_timer(timer)) {
			STAILQ_INSERT_TAIL(ended, timer, link);
		} else {
			STAILQ_INSERT_TAIL(running, timer, link);
			*mark = stream;
		}
	}
	restore(mode);
}

void gp_timers_read(struct gp_light_context *context, const struct gp_light_stream *only)
{
	struct gp_timers taken = STAILQ_HEAD_INITIALIZER(taken);
	struct gp_timers ended = STAILQ_HEAD_INITIALIZER(ended);
	struct gp_timers running = STAILQ_HEAD_INITIALIZER(running);
	struct gp_timer *timer;
	int64_t now_ns;

	gp_light_lock();
	STAILQ_CONCAT(&taken, &context->running_timers);
	gp_light_unlock();
	if (STAILQ_EMPTY(&taken))
		return;
	read_timers(&taken, only, &ended, &running);
	now_ns = gp_host_time();

	gp_light_lock();
	STAILQ_FOREACH(timer, &ended, link)
	{
		add_reading(&timer->giving, timer->reading, now_ns);
		gp_credit_spend(&gp_timers_budget.credit, timer->cost_ns);
	}
	STAILQ_CONCAT(&context->idle_timers, &ended);
	/* Before those that were started meanwhile. */
	STAILQ_CONCAT(&running, &context->running_timers);
	STAILQ_CONCAT(&context->running_timers, &running);
	gp_light_unlock();
}

void gp_timers_forget(struct gp_light_context *context)
{
	struct gp_timer *timer;

	STAILQ_FOREACH(timer, &context->running_timers, link)
	add_lost_reading(&timer->giving);
	STAILQ_CONCAT(&context->idle_timers, &context->running_timers);
	while ((timer = STAILQ_FIRST(&context->idle_timers))) {
		STAILQ_REMOVE_HEAD(&context->idle_timers, link);
		free(timer);
	}
}
