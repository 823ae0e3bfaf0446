/*
 * Calls, memory and readings count at once. Work waits in a backlog until the timers before it have
 * been read, so that it gets the best length that there is, and then goes through the model of the
 * queues to where `summary` puts CUPTI's records.
 */
#include "runtime/collector/light/replay.h"

#include <string.h>

#include "base/text.h"
#include "runtime/collector/gpu/errors.h"
#include "runtime/collector/gpu/issued.h"
#include "runtime/collector/gpu/repeats.h"
#include "runtime/collector/host/nccl.h"
#include "runtime/collector/host/ranges.h"
#include "runtime/collector/light/holdings.h"
#include "runtime/collector/light/listener.h"
#include "runtime/collector/light/queues.h"
#include "runtime/collector/light/streams.h"
#include "runtime/collector/light/totals.h"

/* Time for a launch to fail, and for NCCL to say what it carried. */
#define LEAST_AGE_NS (20 * GP_MILLISECOND)
/* Work that may still run holds back all later work, until launches have gone on for this long. */
#define MOST_AGE_NS (2 * GP_SECOND)
#define MOST_BACKLOG 131072

static struct gp_entries backlog;
static uint64_t first_number = 1; /* of the backlog's first entry */
static int64_t latest_work_ns;

static struct gp_entry *waiting_work(uint64_t number)
{
	struct gp_entry *entry;

	if (number < first_number || number - first_number >= backlog.count)
		return NULL;
	entry = &backlog.all[number - first_number];
	return entry->kind == GP_ENTRY_WORK ? entry : NULL;
}

static struct gp_call_event call_of(const struct gp_entry *entry)
{
	return (struct gp_call_event){ .span.start_ns = entry->at_ns,
				       .function = gp_light_function(entry->function),
				       .correlation = entry->correlation,
				       .thread = entry->thread,
				       .error = entry->error,
				       .in_driver = true };
}

/* A launch's time on the host is unknown. It is counted as it is made, and again if it fails. */
static void count_launch(const struct gp_call_event *call)
{
	struct gp_api_row key = { .driver = true, .name = gp_cuda_function_name(call->function) };
	struct gp_api_row *total = gp_total(GP_TABLE_API, &key);

	gp_count_errors(call);
	if (!total)
		return;
	if (!total->calls) {
		GP_SET_TEXT(total->category, gp_cuda_role_word(GP_CUDA_LAUNCH));
		total->total_ns = total->min_ns = total->max_ns = GP_UNKNOWN;
	}
	if (call->error)
		total->errors++;
	else
		total->calls++;
}

static void take_call(const struct gp_entry *entry)
{
	struct gp_call_event call = call_of(entry);

	if (call.function->role == GP_CUDA_LAUNCH) {
		count_launch(&call);
	} else if (entry->kind == GP_ENTRY_CALL) {
		call.span.duration_ns = entry->call_ns;
		gp_gpu_add_call(&call);
	}
}

static void take_reading(const struct gp_entry *entry)
{
	struct gp_entry *given = waiting_work(entry->read.given);
	int64_t duration_ns;

	if (given && given->timing == GP_WORK_AWAITS_READING)
		given->timing = GP_WORK_UNTIMED;
	if (entry->read.reading.elapsed_ns < 0)
		return;
	duration_ns = gp_totals_add_reading(entry->read.work, &entry->read.reading);
	if (!given || duration_ns < 0)
		return;
	given->timing = GP_WORK_TIMED;
	given->given.duration_ns = duration_ns;
	given->given.done_by_ns = entry->at_ns;
}

static void take_entry(const struct gp_entry *entry)
{
	struct gp_entry *refused;

	switch (entry->kind) {
	case GP_ENTRY_WORK:
		latest_work_ns = entry->at_ns;
		gp_totals_introduce(entry->given.work);
		take_call(entry);
		break;
	case GP_ENTRY_CALL:
		take_call(entry);
		break;
	case GP_ENTRY_REFUSAL:
		refused = waiting_work(entry->read.given);
		if (refused)
			refused->timing = GP_WORK_REFUSED;
		break;
	case GP_ENTRY_READING:
		take_reading(entry);
		break;
	case GP_ENTRY_MEMORY:
		gp_holdings_take(entry);
		break;
	case GP_ENTRY_CONTEXT_END:
		gp_holdings_end_context(entry);
		break;
	default:
		break;
	}
}

void gp_replay_take(struct gp_entries *entries)
{
	if (!entries->count)
		return;
	if (gp_reserve(&backlog.all, &backlog.capacity, backlog.count + entries->count,
		       sizeof(*backlog.all))) {
		memcpy(backlog.all + backlog.count, entries->all,
		       entries->count * sizeof(*entries->all));
		backlog.count += entries->count;
	} else {
		gp_replay_advance(true);
		gp_count_loss(GP_LOSS_NO_MEMORY, (int64_t)entries->count);
		first_number += entries->count;
	}
	for (size_t i = 0; i < entries->count; i++)
		take_entry(&entries->all[i]);
	entries->count = 0;
}

static enum gp_work kind_of(const struct gp_light_work *work)
{
	if (work->key.kind == GP_LIGHT_TRANSFER)
		return GP_WORK_TRANSFER;
	return work->communicates ? GP_WORK_COMMUNICATION : GP_WORK_COMPUTE;
}

static void add_busy_time(const struct gp_light_work *work, struct gp_span span)
{
	gp_timeline_add(work->device, kind_of(work), span.start_ns, span.duration_ns);
	gp_repeats_add_busy(work->device, kind_of(work), span);
}

static void add_to_line(const struct gp_entry *entry, int64_t duration_ns)
{
	const struct gp_light_work *work = entry->given.work;

	if (work->key.kind == GP_LIGHT_TRANSFER)
		gp_issued_add_transfer(
			&(struct gp_trace_transfer_row){ .name = work->name,
							 .duration_ns = duration_ns,
							 .correlation = entry->correlation,
							 .size_bytes = entry->given.size_bytes });
	else
		gp_issued_add_kernel(
			&(struct gp_trace_kernel_row){ .name = work->name,
						       .duration_ns = duration_ns,
						       .correlation = entry->correlation });
}

/* A rank that hangs in a collective is known by an operation that has not got its kernel's time. */
static bool may_hang(const struct gp_entry *entry)
{
	return entry->given.work->communicates && !entry->given.done_by_ns;
}

static void add_to_ranges(const struct gp_entry *entry, struct gp_gpu_time time, bool is_cut_off)
{
	if (!gp_host.wants_launches || !gp_host_lock())
		return;
	gp_ranges_add_gpu_work(gp_ranges_at(entry->thread, entry->at_ns), time);
	if (entry->given.work->communicates && !(is_cut_off && may_hang(entry)))
		gp_nccl_add_estimate(entry->correlation, time);
	gp_host_unlock();
}

static void place_work(const struct gp_entry *entry, int64_t now_ns, bool is_cut_off)
{
	struct gp_light_work *work = entry->given.work;
	struct gp_gpu_time time = gp_totals_guess(work);
	struct gp_span span;

	if (entry->timing == GP_WORK_TIMED)
		time = (struct gp_gpu_time){
			.duration_ns = entry->given.duration_ns,
			.error_ns = (int64_t)work->estimate.mean_doubt_ns,
		};
	/* One that outlasts the backlog is nothing like its kernel's earlier launches. */
	if (entry->timing == GP_WORK_AWAITS_READING)
		span = gp_queues_place(entry, GP_UNKNOWN, now_ns);
	else
		span = gp_queues_place(entry, time.duration_ns, now_ns);
	gp_timeline_add(work->device, kind_of(work), span.start_ns, span.duration_ns);
	gp_repeats_add_work(work->device, entry->given.stream->number, work->name, kind_of(work),
			    span);
	add_to_line(entry, GP_MAX(time.duration_ns, 0));
	add_to_ranges(entry, time, is_cut_off);
}

static bool may_still_run(const struct gp_entry *entry, int64_t now_ns)
{
	return entry->timing == GP_WORK_AWAITS_READING || may_hang(entry) ||
	       gp_queues_is_ahead(entry, gp_totals_guess(entry->given.work).duration_ns, now_ns);
}

static bool must_wait(const struct gp_entry *entry, int64_t now_ns)
{
	if (backlog.all + backlog.count - entry > MOST_BACKLOG)
		return false;
	if (entry->kind == GP_ENTRY_WORK && may_still_run(entry, now_ns))
		return latest_work_ns - entry->at_ns < MOST_AGE_NS;
	return now_ns - entry->at_ns < LEAST_AGE_NS;
}

void gp_replay_advance(bool last)
{
	int64_t now_ns = gp_host_time();
	size_t done = 0;

	gp_queues_look_ahead(&backlog);
	for (; done < backlog.count && (last || !must_wait(&backlog.all[done], now_ns)); done++) {
		const struct gp_entry *entry = &backlog.all[done];

		if (entry->kind == GP_ENTRY_WORK && entry->timing != GP_WORK_REFUSED)
			place_work(entry, now_ns, last && gp_self.is_dying);
		else if (entry->kind >= GP_ENTRY_EVENT_RECORDED)
			gp_queues_follow(entry, add_busy_time);
	}
	if (!done)
		return;
	first_number += done;
	backlog.count -= done;
	memmove(backlog.all, backlog.all + done, backlog.count * sizeof(*backlog.all));
}
