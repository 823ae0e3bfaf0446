#include "runtime/collector/light/call.h"

#include <stdatomic.h>

#include "runtime/collector/light/chains.h"
#include "runtime/collector/light/current.h"
#include "runtime/collector/light/works.h"

/* Timers are read at each wait, and this often while the program only gives work. */
#define READING_PERIOD_NS (25 * GP_MILLISECOND)

GP_HOT struct gp_entry gp_call_entry(const struct gp_light_call *call, enum gp_entry_kind kind)
{
	return (struct gp_entry){ .kind = kind,
				  .function = call->function,
				  .thread = call->thread,
				  .correlation = call->correlation,
				  .at_ns = call->start_ns };
}

GP_HOT struct gp_light_stream *gp_call_stream(struct gp_light_call *call, CUstream handle)
{
	struct gp_stream_name name = { call->context, handle, 0 };

	if (!handle)
		name.handle =
			call->has_own_default_stream ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
	if (name.handle == CU_STREAM_PER_THREAD)
		name.thread = call->thread;
	call->giving.handle = name.handle;
	if (gp_open_captures && gp_stream_is_captured(name.handle))
		return NULL;
	if (!call->stream || call->stream_name.handle != name.handle ||
	    call->stream_name.context != name.context || call->stream->context->has_ended) {
		call->stream_name = name;
		call->stream = gp_current_stream(name, call->report);
	}
	return call->stream;
}

/* The lock orders the writers, so this needs no atomic addition, which is slow. */
static int64_t add_to(_Atomic int64_t *count, int64_t amount)
{
	int64_t sum = atomic_load_explicit(count, memory_order_relaxed) + amount;

	atomic_store_explicit(count, sum, memory_order_relaxed);
	return sum;
}

static bool is_time_to_read(struct gp_light_context *context, int64_t now_ns)
{
	if (now_ns < context->next_reading_ns)
		return false;
	context->next_reading_ns = now_ns + READING_PERIOD_NS;
	return true;
}

GP_RARE static void take_back(struct gp_light_call *call)
{
	struct gp_entry entry = gp_call_entry(call, GP_ENTRY_REFUSAL);

	entry.read.given = call->giving.entry;
	gp_light_lock();
	add_to(&call->giving.work->calls, -1);
	add_to(&call->giving.work->total_bytes, -call->size_bytes);
	gp_journal_add(&entry);
	gp_light_unlock();
}

GP_RARE static void start_timer(struct gp_light_call *call)
{
	if (gp_stream_reveals_capture(call->giving.handle)) {
		gp_call_finish_giving(call, false);
		call->giving.work = NULL;
		return;
	}
	call->timer = gp_timer_start(&call->giving);
}

/*
 * A step of a loop pushes each work out of the CPU's caches before it comes again. But the order
 * repeats, so the next one can be fetched while the program prepares its launch.
 */
static void expect_next(struct gp_light_work *last, struct gp_light_work *work)
{
	if (last) {
		last->likely_next = work;
		last->likely_next_found_in = work->found_in;
	}
	__builtin_prefetch(work->likely_next);
	__builtin_prefetch(work->likely_next_found_in);
}

GP_HOT void gp_call_give(struct gp_light_call *call, struct gp_light_work *work,
			 struct gp_light_stream *stream, bool is_dependent)
{
	int64_t number = add_to(&work->calls, 1);
	struct gp_giving *giving = &call->giving;
	bool reads = is_time_to_read(stream->context, call->start_ns);
	struct gp_entry *entry;

	expect_next(stream->last_work, work);
	add_to(&work->total_bytes, call->size_bytes);
	giving->work = work;
	giving->stream = stream;
	giving->place = ++stream->given;
	giving->is_first = number == 1;
	call->is_giving = true;
	if (gp_chains_add(stream, work, is_dependent, call->start_ns))
		giving->one_in = (float)gp_budget_pick(&gp_timers_budget, number, work->worth_ns);
	giving->entry = gp_journal_add_blank(&entry);
	*entry = gp_call_entry(call, GP_ENTRY_WORK);
	entry->timing = giving->one_in ? GP_WORK_AWAITS_READING : GP_WORK_UNTIMED;
	entry->given.work = work;
	entry->given.stream = stream;
	entry->given.size_bytes = call->size_bytes;
	gp_light_unlock();

	if (reads)
		gp_timers_read(stream->context, NULL);
	if (giving->one_in)
		start_timer(call);
}

GP_HOT void gp_call_finish_giving(struct gp_light_call *call, bool succeeded)
{
	if (call->timer)
		gp_timer_stop(call->timer, succeeded);
	if (!succeeded)
		take_back(call);
	call->giving.stream->returned++;
	call->is_giving = false;
}

/* `drained_ns` is that of the stream or context which the wait has emptied, or NULL. */
static void tell_of_wait(const struct gp_light_call *call, struct gp_entry *entry,
			 int64_t *drained_ns)
{
	const struct gp_light_stream *only = entry->order.stream;

	/* The legacy stream waits for others. */
	if (only && only->kind == GP_STREAM_LEGACY)
		only = NULL;
	gp_timers_read(entry->order.context, only);
	entry->at_ns = call->end_ns;
	entry->order.waited_ns = call->end_ns - call->start_ns;
	gp_light_lock();
	if (drained_ns)
		*drained_ns = call->start_ns;
	gp_journal_add(entry);
	gp_light_unlock();
}

void gp_call_waited_for_stream(struct gp_light_call *call, struct gp_light_stream *stream)
{
	struct gp_entry entry = gp_call_entry(call, GP_ENTRY_STREAM_DONE);

	if (!stream)
		return;
	entry.order.stream = stream;
	entry.order.context = stream->context;
	tell_of_wait(call, &entry, &stream->drained_ns);
}

void gp_call_waited_for_context(struct gp_light_call *call, CUcontext handle)
{
	struct gp_entry entry = gp_call_entry(call, GP_ENTRY_CONTEXT_DONE);

	entry.order.context = gp_light_context_find(handle);
	if (entry.order.context)
		tell_of_wait(call, &entry, &entry.order.context->drained_ns);
}

/* Some releases do not wait, so this does not count as emptying the context. */
void gp_call_waited_in_release(struct gp_light_call *call)
{
	struct gp_entry entry = gp_call_entry(call, GP_ENTRY_CONTEXT_DONE);

	entry.order.context = gp_light_context_find(call->context);
	entry.order.is_slow_anyway = true;
	if (entry.order.context)
		tell_of_wait(call, &entry, NULL);
}

void gp_call_waited_for_event(struct gp_light_call *call, CUevent event)
{
	struct gp_entry entry = gp_call_entry(call, GP_ENTRY_EVENT_DONE);

	entry.order.event = event;
	entry.order.context = gp_light_context_find(call->context);
	if (entry.order.context)
		tell_of_wait(call, &entry, NULL);
}
