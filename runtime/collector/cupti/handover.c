#include "runtime/collector/cupti/handover.h"

#include <errno.h>
#include <pthread.h>

#include "runtime/collector/core/collector.h"
#include "runtime/collector/cupti/activity.h"
#include "runtime/collector/cupti/seat.h"
#include "runtime/collector/gpu/settle.h"
#include "runtime/vendor/subscription.h"

/* How long a rival waits for a flusher that a slow recorder holds up. */
#define MOST_WAIT_NS (5 * GP_SECOND)

/* A second rival waits here until the first is done. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool armed, gave_records, cannot_finalize;

static void note_graph(CUpti_CallbackId id, const CUpti_ResourceData *resource)
{
	(void)id, (void)resource;
	cannot_finalize = true;
}

void gp_handover_arm(void)
{
	static const struct gp_listener listener = { .resource = note_graph };

	/* Its cuptiFinalize() can crash a program that has graphs, so it only loses the seat. */
	if (gp_vendor.version < GP_CUPTI_12_5)
		gp_listen(&listener, CUPTI_CB_DOMAIN_RESOURCE,
			  CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED);
	armed = true;
}

void gp_handover_disarm(void)
{
	armed = false;
}

static void give_records(void)
{
	bool was_tracing = gp_self.traces_gpu;

	if (gp_collector_lock_within(MOST_WAIT_NS)) {
		gp_activity_stop(GP_STOP_FOR_RIVAL);
		gp_collector_unlock();
	} else {
		gp_activity_stop(GP_STOP_FOR_RIVAL_UNREAD);
	}
	gave_records = was_tracing;
}

static void give_driver(void)
{
	bool finalizes = !cannot_finalize;

	if (finalizes)
		gp_vendor.cuptiFinalize();
	gp_seat_vacate(finalizes);
}

void gp_hand_over(enum gp_claim claim)
{
	int saved_errno = errno;

	if (!armed)
		return;
	pthread_mutex_lock(&lock);
	if (armed) {
		gp_seat_unmute_launches();
		give_records();
		if (claim == GP_CLAIM_DRIVER)
			give_driver();
		armed = false;
	}
	pthread_mutex_unlock(&lock);
	errno = saved_errno;
}

void gp_handover_store(void)
{
	if (!gave_records)
		return;
	gave_records = false;
	gp_gpu_settle(true, false);
	gp_remark(
		GP_REMARK_HANDED_OVER, GP_STATUS_PARTIAL,
		"CUPTI was handed over to the application's own profiler; GPU work from then on is "
		"in that profile alone");
}
