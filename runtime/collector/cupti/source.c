#include "runtime/collector/cupti/source.h"

#include <cupti_driver_cbid.h>
#include <errno.h>

#include "runtime/collector/core/flusher.h"
#include "runtime/collector/core/leaving.h"
#include "runtime/collector/core/link.h"
#include "runtime/collector/cupti/activity.h"
#include "runtime/collector/cupti/handover.h"
#include "runtime/collector/cupti/rivals.h"
#include "runtime/collector/cupti/seat.h"
#include "runtime/collector/light/source.h"
#include "runtime/vendor/subscription.h"

static void remark_outcome(int err)
{
	if (!err)
		gp_remark(GP_REMARK_OUTCOME, GP_STATUS_OK, gp_vendor.description);
	else if (err == -EBUSY)
		gp_remark(GP_REMARK_OUTCOME, GP_STATUS_UNAVAILABLE, gp_error());
	else
		gp_remark(GP_REMARK_OUTCOME, GP_STATUS_FAILED, gp_error());
}

static bool uses_records(void)
{
	return gp_self.spec.level > GP_LEVEL_LIGHT;
}

void gp_cupti_start(void)
{
	int err = gp_rivals_check_tools();
	bool is_loaded;

	if (!err)
		err = gp_vendor_load();
	is_loaded = !err;
	if (is_loaded) {
		gp_rivals_watch_driver();
		err = gp_rivals_check_cupti();
	}
	gp_collector_lock();
	if (!err)
		err = uses_records() ? gp_activity_start() : gp_light_start();
	if (!err && gp_subscription_is_bypassed(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel))
		gp_seat_mute_launches();
	gp_link_add_cuda_started();
	remark_outcome(err);
	gp_link_add_changes();
	gp_link_send(0);
	gp_collector_unlock();
	/* A CUPTI that has refused us may hold the driver all the same. */
	if (!is_loaded || err == -EBUSY)
		return;
	gp_flusher_wake();
	gp_rivals_watch();
	/* Again, so that our exit handler runs before CUPTI's, and libraries loaded since are
	 * covered. */
	gp_leaving_watch();
}

/* CUPTI must not be called again: it does not survive a fork, or its own exit handler. */
static void abandon(void)
{
	gp_self.traces_gpu = false;
	gp_handover_disarm();
	gp_subscription_abandon();
}

static bool exiting(void)
{
	abandon();
	return false;
}

static bool poll_records(void)
{
	return !uses_records() || gp_activity_take_buffers();
}

static void flush(bool last)
{
	if (uses_records())
		gp_activity_flush(last);
	gp_handover_store();
}

static void stop(void)
{
	gp_activity_stop(GP_STOP_UNWATCHED);
}

const struct gp_collector_source gp_cupti_source = {
	.poll = poll_records,
	.flush = flush,
	.stop = stop,
	.exiting = exiting,
	.after_fork_in_child = abandon,
};
