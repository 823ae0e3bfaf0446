#include "runtime/collector/light/source.h"

#include "base/text.h"
#include "runtime/collector/gpu/pieces.h"
#include "runtime/collector/gpu/settle.h"
#include "runtime/collector/light/current.h"
#include "runtime/collector/light/listener.h"
#include "runtime/collector/light/replay.h"
#include "runtime/collector/light/shortcuts.h"
#include "runtime/collector/light/timers.h"
#include "runtime/collector/light/totals.h"
#include "runtime/vendor/subscription.h"

/* It stays set after a hand-over, since the journal still holds what came before. */
static bool is_on;
static bool has_news;

int gp_light_start(void)
{
	int err = gp_light_driver_bind();

	if (!err)
		err = gp_subscription_start();
	if (err)
		return err;
	/* The driver's calls tell all, at half the cost, and reporting them survives a reset. */
	gp_subscription_mute_runtime();
	gp_budget_start(&gp_timers_budget, gp_now_ns());
	gp_append(gp_vendor.description, sizeof(gp_vendor.description),
		  "; %d of the driver's functions bypass it", gp_shortcuts_start());
	err = gp_light_listen();
	if (!err)
		err = gp_current_start();
	if (err) {
		gp_subscription_end();
		return err;
	}
	gp_pieces_start();
	is_on = true;
	gp_self.traces_gpu = true;
	return 0;
}

static bool take_journal(void)
{
	static struct gp_entries entries;

	if (!gp_light_lock_soon())
		return false;
	gp_journal_take(&entries);
	gp_credit_earn(&gp_timers_budget.credit, gp_now_ns());
	gp_light_unlock();
	has_news |= entries.count > 0;
	gp_replay_take(&entries);
	gp_pieces_store(INT64_MAX);
	return true;
}

static bool poll_journal(void)
{
	if (is_on && take_journal())
		gp_replay_advance(false);
	return true;
}

static void flush(bool last)
{
	if (!is_on)
		return;
	if (!take_journal() && last)
		gp_count_loss(GP_LOSS_INTERRUPTED, 1);
	gp_replay_advance(last || !gp_self.traces_gpu);
	if (has_news)
		gp_totals_store();
	has_news = false;
	gp_gpu_settle(last, false);
}

static void after_fork_in_child(void)
{
	is_on = false;
}

const struct gp_collector_source gp_light_source = {
	.poll = poll_journal,
	.flush = flush,
	.after_fork_in_child = after_fork_in_child,
};
