/*
 * Work starts when it is given, or when its stream is free, and takes its estimated time. Each
 * stream keeps the time at which it will be free. Errors add up in that time, so the program's
 * own waits correct it. Work is cut short where a wait has returned or a timer has been read, and
 * it is stretched to the end of a wait that kept the host waiting.
 */
#include "runtime/collector/light/queues.h"

#include "runtime/collector/light/streams.h"

/* Typical times from a call's start to its kernel's, and between two kernels of a stream. */
#define LATENCY_NS 5000
#define SPACING_NS 1000
/* From the end of work to the return of a wait for it. */
#define WAKING_NS 10000
/* Untimed work may be stretched by one part in this many. Beyond that, the host was late. */
#define SLACK_ONE_IN 2
/* A shorter wait may have found its work done long ago. */
#define REAL_WAIT_NS 50000
#define MOST_LEAD_NS (100 * GP_MILLISECOND)
/* A prime, since addresses are aligned. An event that has lost its place orders nothing. */
#define EVENTS 4093

static struct event {
	const void *handle;
	struct gp_light_stream *stream;
	int64_t done_ns;
} events[EVENTS];

/* The same while looking back, apart, since that is at a later place in the journal. */
static struct awaited_event {
	const void *handle;
	struct gp_done_mark done;
} awaited[EVENTS];

static int64_t free_at(const struct gp_light_stream *stream)
{
	const struct gp_light_context *context = stream->context;

	if (stream->kind == GP_STREAM_LEGACY)
		return GP_MAX(context->legacy_end_ns, context->blocking_end_ns);
	if (stream->kind == GP_STREAM_BLOCKING)
		return GP_MAX(stream->end_ns, context->legacy_end_ns);
	return stream->end_ns;
}

static void set_end(struct gp_light_stream *stream, int64_t end_ns)
{
	struct gp_light_context *context = stream->context;

	stream->end_ns = end_ns;
	if (stream->kind == GP_STREAM_LEGACY) {
		context->legacy_end_ns = end_ns;
		context->blocking_end_ns = GP_MIN(context->blocking_end_ns, end_ns);
	} else if (stream->kind == GP_STREAM_BLOCKING) {
		context->legacy_end_ns = GP_MIN(context->legacy_end_ns, end_ns);
		context->blocking_end_ns = GP_MAX(context->blocking_end_ns, end_ns);
	}
	if (!stream->is_listed) {
		stream->is_listed = true;
		stream->next_busy = context->busy_streams;
		context->busy_streams = stream;
	}
}

static void mark_done(struct gp_done_mark *mark, uint64_t look, int64_t at_ns)
{
	if (mark->look != look || at_ns < mark->at_ns)
		*mark = (struct gp_done_mark){ look, at_ns };
}

/* A wait of another thread's may have ended, unaware, just after this work was given. */
static void note_done(struct gp_entry *entry, const struct gp_done_mark *mark, uint64_t look)
{
	if (mark->look != look || mark->at_ns <= entry->at_ns)
		return;
	if (!entry->given.done_by_ns || mark->at_ns < entry->given.done_by_ns)
		entry->given.done_by_ns = mark->at_ns;
}

/* Whoever waits for an event has also waited for what came before it on its stream. */
static void follow_event_back(const struct gp_entry *entry, uint64_t look)
{
	struct awaited_event *event = &awaited[(uintptr_t)entry->order.event % EVENTS];
	struct gp_light_stream *stream = entry->order.stream;

	if (event->handle != entry->order.event)
		*event = (struct awaited_event){ .handle = entry->order.event };
	if (entry->kind == GP_ENTRY_EVENT_DONE) {
		mark_done(&event->done, look, entry->at_ns);
	} else if (entry->kind == GP_ENTRY_EVENT_AWAITED) {
		if (stream->done.look == look)
			mark_done(&event->done, look, stream->done.at_ns);
	} else if (event->done.look == look) {
		mark_done(&stream->done, look, event->done.at_ns);
		event->done.look = 0;
	}
}

void gp_queues_look_ahead(struct gp_entries *entries)
{
	static uint64_t look;

	look++;
	for (size_t i = entries->count; i--;) {
		struct gp_entry *entry = &entries->all[i];

		if (entry->kind == GP_ENTRY_STREAM_DONE) {
			mark_done(&entry->order.stream->done, look, entry->at_ns);
		} else if (entry->kind == GP_ENTRY_CONTEXT_DONE) {
			mark_done(&entry->order.context->done, look, entry->at_ns);
		} else if (entry->kind >= GP_ENTRY_EVENT_RECORDED) {
			follow_event_back(entry, look);
		} else if (entry->kind == GP_ENTRY_WORK) {
			struct gp_light_stream *stream = entry->given.stream;

			note_done(entry, &stream->context->done, look);
			note_done(entry, &stream->done, look);
			if (entry->given.done_by_ns)
				mark_done(&stream->done, look, entry->given.done_by_ns);
		}
	}
}

/* A timed launch keeps its length. The others give way. */
static struct gp_span fit(const struct gp_entry *entry, struct gp_span span)
{
	int64_t done_by_ns = entry->given.done_by_ns;
	int64_t kept_ns = entry->timing == GP_WORK_TIMED ? span.duration_ns : 1;

	if (!done_by_ns)
		return span;
	span.start_ns = GP_MAX(GP_MIN(span.start_ns, done_by_ns - kept_ns), entry->at_ns);
	span.duration_ns = GP_MAX(GP_MIN(span.duration_ns, done_by_ns - span.start_ns), 1);
	return span;
}

static void add_slack(struct gp_light_stream *stream, const struct gp_light_work *work,
		      int64_t slack_ns)
{
	if (stream->slack_ns >= GP_LONGEST_NS)
		return;
	stream->untimed_work = work;
	stream->slack_ns += slack_ns;
}

static struct gp_span span_in_turn(const struct gp_entry *entry, int64_t duration_ns)
{
	int64_t free_ns = free_at(entry->given.stream) + SPACING_NS;

	return (struct gp_span){ GP_MAX(entry->at_ns + LATENCY_NS, free_ns),
				 GP_MAX(duration_ns, 1) };
}

/* How far it ends after the latest time that the model may reach. */
static int64_t overrun_ns(const struct gp_entry *entry, struct gp_span span, int64_t now_ns)
{
	if (entry->given.done_by_ns)
		return 0;
	return GP_MAX(span.start_ns + span.duration_ns - now_ns - MOST_LEAD_NS, 0);
}

bool gp_queues_is_ahead(const struct gp_entry *entry, int64_t duration_ns, int64_t now_ns)
{
	return overrun_ns(entry, span_in_turn(entry, duration_ns), now_ns) > 0;
}

struct gp_span gp_queues_place(const struct gp_entry *entry, int64_t duration_ns, int64_t now_ns)
{
	struct gp_light_stream *stream = entry->given.stream;
	struct gp_span span = fit(entry, span_in_turn(entry, duration_ns));
	int64_t cut_ns = GP_MIN(overrun_ns(entry, span, now_ns), span.duration_ns - 1);

	span.duration_ns -= cut_ns;
	if (entry->timing != GP_WORK_TIMED)
		add_slack(stream, entry->given.work,
			  duration_ns < 0 ? GP_LONGEST_NS : duration_ns / SLACK_ONE_IN + cut_ns);
	set_end(stream, span.start_ns + span.duration_ns);
	return span;
}

/* A call that is slow anyway says less than an estimate does, but more than nothing. */
static bool corrects(const struct gp_entry *wait, const struct gp_light_stream *stream)
{
	if (wait->order.is_slow_anyway && stream->slack_ns < GP_LONGEST_NS)
		return false;
	return wait->order.waited_ns >= REAL_WAIT_NS;
}

/* If the host was kept waiting beyond the model's end, the estimates were too low. */
static void stretch(struct gp_light_stream *stream, const struct gp_entry *wait,
		    gp_found_work *found)
{
	struct gp_span span = { stream->end_ns, GP_MIN(wait->at_ns - WAKING_NS - stream->end_ns,
						       stream->slack_ns) };

	if (corrects(wait, stream) && span.duration_ns > 0)
		found(stream->untimed_work, span);
	stream->slack_ns = 0;
}

static void drain_stream(struct gp_light_stream *stream, const struct gp_entry *wait,
			 gp_found_work *found)
{
	stretch(stream, wait, found);
	set_end(stream, GP_MIN(stream->end_ns, wait->at_ns));
}

static void drain_context(struct gp_light_context *context, const struct gp_entry *wait,
			  gp_found_work *found)
{
	struct gp_light_stream *stream;
	int64_t latest_ns = INT64_MIN;

	for (stream = context->busy_streams; stream; stream = stream->next_busy)
		latest_ns = GP_MAX(latest_ns, stream->end_ns);
	for (stream = context->busy_streams; stream; stream = stream->next_busy) {
		/* The host waited for the last stream, or for work of unknown length. */
		if (stream->end_ns < latest_ns && stream->slack_ns < GP_LONGEST_NS)
			stream->slack_ns = 0;
		drain_stream(stream, wait, found);
		stream->is_listed = false;
	}
	context->busy_streams = NULL;
	context->blocking_end_ns = GP_MIN(context->blocking_end_ns, wait->at_ns);
}

/* What the stream was given after the event moves back with it. */
static void drain_to_event(struct event *event, const struct gp_entry *wait, gp_found_work *found)
{
	struct gp_light_stream *stream = event->stream;
	int64_t excess_ns = GP_MIN(event->done_ns, stream->end_ns) - wait->at_ns;

	stretch(stream, wait, found);
	if (excess_ns > 0)
		set_end(stream, stream->end_ns - excess_ns);
	event->done_ns = GP_MIN(event->done_ns, wait->at_ns);
}

void gp_queues_follow(const struct gp_entry *entry, gp_found_work *found)
{
	struct event *event = &events[(uintptr_t)entry->order.event % EVENTS];
	bool knows_event = event->stream && event->handle == entry->order.event;
	struct gp_light_stream *stream = entry->order.stream;

	if (entry->kind == GP_ENTRY_EVENT_RECORDED)
		*event = (struct event){ entry->order.event, stream, free_at(stream) };
	else if (entry->kind == GP_ENTRY_EVENT_AWAITED && knows_event)
		set_end(stream, GP_MAX(free_at(stream), event->done_ns));
	else if (entry->kind == GP_ENTRY_EVENT_DONE && knows_event)
		drain_to_event(event, entry, found);
	else if (entry->kind == GP_ENTRY_STREAM_DONE)
		drain_stream(stream, entry, found);
	else if (entry->kind == GP_ENTRY_CONTEXT_DONE)
		drain_context(entry->order.context, entry, found);
}
