#include "runtime/collector/light/totals.h"

#include <stdlib.h>

#include "base/text.h"
#include "runtime/collector/gpu/devices.h"
#include "runtime/collector/gpu/transfers.h"
#include "symbols/kernel_kinds.h"

#define MOST_DEVICES 64
/* No work takes less, though a reading less its bias may. */
#define LEAST_NS 500

struct kernel {
	int64_t name, device;
	struct gp_timings *all_shapes;
};

/* The works of one row of `transfers`, which differ in size. */
struct transfer_sum {
	struct gp_transfer_row row;
	struct gp_estimated_time time;
	int64_t untimed_bytes; /* in sizes of which no copy was timed */
};

static struct gp_rowset kernels = { sizeof(struct kernel), offsetof(struct kernel, all_shapes),
				    .count = 0 };

static struct gp_timings *all_shapes_of(const struct gp_light_work *work)
{
	struct kernel *kernel = gp_rowset_touch(
		&kernels, &(struct kernel){ work->name, work->device, NULL }, GP_STORE_MOST_ROWS);

	if (!kernel)
		return NULL;
	if (!kernel->all_shapes)
		kernel->all_shapes = calloc(1, sizeof(*kernel->all_shapes));
	return kernel->all_shapes;
}

void gp_totals_introduce(struct gp_light_work *work)
{
	if (work->is_introduced)
		return;
	work->is_introduced = true;
	work->device = gp_device_name(work->key.ordinal);
	if (work->key.is_folded)
		gp_remark(GP_REMARK_FOLDED_SHAPES, GP_STATUS_FOLDED,
			  "too many distinct launches; the later ones have no shape or stream, and "
			  "past that count as " GP_FOLDED_NAME "; the counts are exact");
	if (work->key.kind == GP_LIGHT_TRANSFER) {
		work->name = gp_transfer_name(work->key.direction, work->key.memory);
		return;
	}
	work->name = gp_name(work->key.name);
	work->communicates = gp_kernel_communicates(work->key.name);
	work->all_shapes = all_shapes_of(work);
}

static struct gp_read_work describe(const struct gp_light_work *work)
{
	struct gp_read_work described = {
		.is_transfer = work->key.kind == GP_LIGHT_TRANSFER,
		.crosses_bus = work->key.direction == GP_TRANSFER_HOST_TO_DEVICE ||
			       work->key.direction == GP_TRANSFER_DEVICE_TO_HOST,
	};
	int64_t calls = work->calls;

	if (work->key.memory == GP_END_PAGEABLE && calls)
		described.staged_bytes = work->total_bytes / calls;
	return described;
}

static bool can_borrow(const struct gp_light_work *work)
{
	return work->all_shapes && work->all_shapes->timed;
}

/* NULL if no launch of it was timed. */
static const struct gp_timings *own_estimate(const struct gp_light_work *work)
{
	if (work->estimate.timed)
		return &work->estimate;
	return work->rough.timed ? &work->rough : NULL;
}

int64_t gp_totals_add_reading(struct gp_light_work *work, const struct gp_reading *reading)
{
	static struct gp_bias biases[MOST_DEVICES];
	struct gp_timed_launch launch;
	bool is_sound = gp_bias_remove(&biases[work->key.ordinal % MOST_DEVICES], reading,
				       describe(work), &launch);

	gp_totals_introduce(work);
	gp_timings_add(is_sound ? &work->estimate : &work->rough, launch);
	if (is_sound && work->all_shapes)
		gp_timings_add(work->all_shapes, launch);
	work->mean_error_ns = gp_timings_mean_error_ns(own_estimate(work));
	work->worth_ns = (int64_t)gp_timings_worth_ns(own_estimate(work));
	return is_sound ? (int64_t)GP_MAX(launch.duration_ns, LEAST_NS) : GP_UNKNOWN;
}

struct gp_gpu_time gp_totals_guess(const struct gp_light_work *work)
{
	struct gp_gpu_time time = { .duration_ns = GP_UNKNOWN, .is_untimed = true };
	const struct gp_timings *own = own_estimate(work);

	if (own) {
		time.duration_ns = (int64_t)GP_MAX(own->recent_ns, LEAST_NS);
		time.error_ns = (int64_t)work->mean_error_ns;
	} else if (can_borrow(work)) {
		time.duration_ns = (int64_t)GP_MAX(work->all_shapes->mean_ns, LEAST_NS);
		time.error_ns = time.duration_ns;
	}
	return time;
}

/* Readings that are below zero without their bias must not pull the total below the longest. */
static int64_t least_total_ns(int64_t calls, int64_t max_ns)
{
	return LEAST_NS * (calls - 1) + GP_MAX(max_ns, LEAST_NS);
}

/* For a row of either table. A bias of at least 1 marks the time as an estimate. */
#define SET_TIME(row, time)                                                                     \
	((row)->total_ns =                                                                      \
		 GP_MAX((int64_t)(time).total_ns, least_total_ns((row)->calls, (row)->max_ns)), \
	 (row)->random_error_ns = (int64_t)(time).random_error_ns,                              \
	 (row)->bias_error_ns = (int64_t)GP_MAX((time).bias_error_ns, 1))

static int64_t untimed_of(const struct gp_timings *own, int64_t calls)
{
	return own ? GP_MAX(calls - own->timed, 0) : calls;
}

static void widen(int64_t *min_ns, int64_t *max_ns, const struct gp_timings *estimate)
{
	int64_t least_ns = (int64_t)GP_MAX(estimate->least_ns, LEAST_NS);
	int64_t most_ns = (int64_t)GP_MAX(estimate->most_ns, LEAST_NS);

	if (*min_ns == GP_UNKNOWN || least_ns < *min_ns)
		*min_ns = least_ns;
	*max_ns = GP_MAX(*max_ns, most_ns);
}

static struct gp_kernel_row kernel_row_of(const struct gp_light_work *work)
{
	const struct gp_work_key *key = &work->key;
	struct gp_kernel_row row;

	gp_row_set_unknown(&gp_tables[GP_TABLE_KERNEL], &row);
	row.device = work->device;
	row.name = work->name;
	row.in_graph = key->kind == GP_LIGHT_GRAPH ? GP_WHOLE_GRAPH : 0;
	row.random_error_ns = row.bias_error_ns = 0;
	if (key->is_folded)
		return row;
	row.stream = key->stream;
	row.grid_x = key->grid[0];
	row.grid_y = key->grid[1];
	row.grid_z = key->grid[2];
	row.block_x = key->block[0];
	row.block_y = key->block[1];
	row.block_z = key->block[2];
	row.dynamic_shared_bytes = key->shared_bytes;
	return row;
}

static void store_kernel(const struct gp_light_work *work)
{
	struct gp_kernel_row row = kernel_row_of(work);
	const struct gp_timings *own = own_estimate(work);
	struct gp_estimated_time time;

	row.calls = work->calls;
	if (!row.calls)
		return;
	row.untimed_calls = untimed_of(own, row.calls);
	if (own) {
		time = gp_timings_total(own, row.calls);
		widen(&row.min_ns, &row.max_ns, own);
		SET_TIME(&row, time);
	} else if (can_borrow(work)) {
		time = gp_timings_borrow(work->all_shapes, row.calls);
		SET_TIME(&row, time);
	}
	gp_store_put(&gp_self.store, GP_TABLE_KERNEL, &row);
}

static void add_transfer(struct gp_rowset *sums, const struct gp_light_work *work)
{
	struct gp_transfer_row key = { .stream =
					       work->key.is_folded ? GP_UNKNOWN : work->key.stream,
				       .device = work->device,
				       .name = work->name };
	const struct gp_timings *own = own_estimate(work);
	int64_t calls = work->calls, bytes = work->total_bytes;
	struct transfer_sum *sum = calls ? gp_rowset_touch(sums, &key, GP_STORE_MOST_ROWS) : NULL;

	if (!sum)
		return;
	if (!sum->row.calls) {
		gp_transfer_describe(&sum->row, work->key.direction, work->key.memory);
		sum->row.total_ns = sum->row.min_ns = sum->row.max_ns = GP_UNKNOWN;
	}
	sum->row.calls += calls;
	sum->row.untimed_calls += untimed_of(own, calls);
	sum->row.total_bytes += bytes;
	if (!own) {
		sum->untimed_bytes += bytes;
		return;
	}
	sum->time = gp_estimated_sum(sum->time, gp_timings_total(own, calls));
	widen(&sum->row.min_ns, &sum->row.max_ns, own);
}

/* Sizes that were never timed are taken to move at the others' rate, which may be far off. */
static void store_transfer(struct transfer_sum *sum)
{
	int64_t timed_bytes = sum->row.total_bytes - sum->untimed_bytes;

	if (timed_bytes > 0) {
		double rest_ns =
			sum->time.total_ns * (double)sum->untimed_bytes / (double)timed_bytes;

		sum->time.total_ns += rest_ns;
		sum->time.bias_error_ns += rest_ns;
		SET_TIME(&sum->row, sum->time);
	}
	gp_store_put(&gp_self.store, GP_TABLE_TRANSFER, &sum->row);
}

void gp_totals_store(void)
{
	struct gp_rowset sums = { .row_bytes = sizeof(struct transfer_sum),
				  .key_bytes = gp_tables[GP_TABLE_TRANSFER].key_bytes };

	for (struct gp_light_work *work = gp_light_first_work(); work; work = work->next) {
		gp_totals_introduce(work);
		if (work->key.kind == GP_LIGHT_TRANSFER)
			add_transfer(&sums, work);
		else
			store_kernel(work);
	}
	gp_rowset_for_each(sum, struct transfer_sum, &sums)
		store_transfer(sum);
	gp_rowset_free(&sums);
}
