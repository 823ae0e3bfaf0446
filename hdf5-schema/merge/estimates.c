/*
 * At the level `light` the collector credits a line, or a bin, with the mean that it knew at the
 * time. Only the totals of kernels and copies have the final estimates, and their errors.
 */
#include "hdf5-schema/merge/estimates.h"

#include <math.h>

#include "hdf5-schema/tables/estimate.h"
#include "hdf5-schema/tables/kinds.h"
#include "symbols/kernel_kinds.h"

/* A damaged spool must not overflow a row. */
#define MOST_NS 1e18

/* A kernel or copy of one process, by its name. */
struct work {
	int32_t process, kind;
	int64_t name;
	double calls, ns;
	struct gp_estimate estimate;
	double issued_calls, issued_ns;
	double fitted_ns; /* of the lines so far */
};

/* One process on one GPU. */
struct gpu {
	int64_t process, device;
	double calls, binned_ns;
	struct gp_estimate all, compute, nccl, copies;
};

static struct work *find_work(const struct gp_estimates *estimates, int32_t process,
			      const char *kind, int64_t name)
{
	struct work key = { .process = process, .kind = gp_issue_kind_of(kind), .name = name };

	return gp_rowset_find(&estimates->by_work, &key);
}

static struct gpu *find_gpu(const struct gp_estimates *estimates, int32_t process, int64_t device)
{
	return gp_rowset_find(&estimates->by_gpu,
			      &(struct gpu){ .process = process, .device = device });
}

static bool add(struct gp_estimates *estimates, struct work part, int64_t device)
{
	struct gpu key = { .process = part.process, .device = device }, *gpu;
	struct work *work;

	if (!gp_is_estimate(&part.estimate))
		return true;
	work = gp_rowset_touch(&estimates->by_work, &part, SIZE_MAX);
	gpu = gp_rowset_touch(&estimates->by_gpu, &key, SIZE_MAX);
	if (!work || !gpu)
		return false;
	work->calls += fmax(part.calls, 0);
	work->ns += fmax(part.ns, 0);
	gp_estimate_add(&work->estimate, part.estimate);

	gpu->calls += fmax(part.calls, 0);
	gp_estimate_add(&gpu->all, part.estimate);
	if (part.kind == GP_ISSUE_COPY)
		gp_estimate_add(&gpu->copies, part.estimate);
	else if (gp_kernel_communicates(gp_names_text(&estimates->store->names, part.name)))
		gp_estimate_add(&gpu->nccl, part.estimate);
	else
		gp_estimate_add(&gpu->compute, part.estimate);
	return true;
}

/* Of a row of either table. */
#define PART(row, of_kind)                                                          \
	((struct work){ (row)->process, of_kind, (row)->name, (double)(row)->calls, \
			(double)(row)->total_ns,                                    \
			.estimate = gp_estimate_of((row)->calls, (row)->total_ns,   \
						   &(row)->untimed_calls) })

int gp_estimates_sum(struct gp_estimates *estimates, struct gp_store *store)
{
	bool ok = true;

	*estimates = (struct gp_estimates){ store, GP_ROWSET(struct work, calls),
					    GP_ROWSET(struct gpu, calls) };
	gp_rowset_for_each(row, struct gp_kernel_row, &store->tables[GP_TABLE_KERNEL])
		ok &= add(estimates, PART(row, GP_ISSUE_KERNEL), row->device);
	gp_rowset_for_each(row, struct gp_transfer_row, &store->tables[GP_TABLE_TRANSFER])
		ok &= add(estimates, PART(row, GP_ISSUE_COPY), row->device);
	return ok ? 0 : gp_out_of_memory();
}

static int64_t whole_ns(double ns)
{
	return llround(fmin(fmax(ns, 0), MOST_NS));
}

/* Rounds so that the parts add up to the whole. */
static int64_t take_part(struct work *work, double share)
{
	int64_t before_ns = whole_ns(work->fitted_ns);

	work->fitted_ns += fmax(share, 0) * work->ns;
	return whole_ns(work->fitted_ns) - before_ns;
}

void gp_estimates_fit_issued(struct gp_estimates *estimates)
{
	const struct gp_rowset *issued = &estimates->store->tables[GP_TABLE_ISSUED];

	gp_rowset_for_each(row, struct gp_issued_row, issued) {
		struct work *work = find_work(estimates, row->process, row->kind, row->work);

		if (!work)
			continue;
		work->issued_calls += fmax((double)row->calls, 0);
		work->issued_ns += fmax((double)row->total_ns, 0);
	}
	gp_rowset_for_each(row, struct gp_issued_row, issued) {
		struct work *work = find_work(estimates, row->process, row->kind, row->work);

		if (work && work->issued_ns > 0) {
			row->total_ns = take_part(work, (double)row->total_ns / work->issued_ns);
			row->implied_ns *= work->ns / work->issued_ns;
		} else if (work && work->issued_calls > 0) {
			row->total_ns = take_part(work, (double)row->calls / work->issued_calls);
			row->implied_ns = row->implied_calls * work->ns / work->issued_calls;
		}
	}
}

static void mark_line(struct gp_gpu_line_row *line, const struct work *work)
{
	double share = (double)line->total_ns / fmax(work->ns, 1);
	double random_ns = (double)line->random_error_ns;

	line->estimated = 1;
	if ((double)work->estimate.unknown_calls >= work->calls) {
		line->total_ns = GP_UNKNOWN;
		return;
	}
	line->random_error_ns =
		whole_ns(sqrt(random_ns * random_ns + share * work->estimate.random_squared));
	line->bias_error_ns = whole_ns(share * work->estimate.bias_ns);
}

/* The bins of one estimate err together, so each one's part of the error counts as a bias. */
static void mark_bins(const struct gp_estimates *estimates)
{
	const struct gp_rowset *bins = &estimates->store->tables[GP_TABLE_TIMELINE];

	gp_rowset_for_each(bin, struct gp_timeline_row, bins) {
		struct gpu *gpu = find_gpu(estimates, bin->process, bin->device);

		if (gpu)
			gpu->binned_ns += fmax((double)bin->busy_ns, 0);
	}
	gp_rowset_for_each(bin, struct gp_timeline_row, bins) {
		const struct gpu *gpu = find_gpu(estimates, bin->process, bin->device);

		if (gpu && bin->busy_ns > 0) {
			double share = (double)bin->busy_ns / gpu->binned_ns;
			int64_t error_ns =
				whole_ns(share * (double)gp_estimate_error_ns(&gpu->all));

			bin->bias_error_ns = GP_MAX(error_ns, 1);
		}
	}
}

static void mark_device(struct gp_device_row *device, const struct gpu *gpu)
{
	device->never_timed_share = (double)gpu->all.unknown_calls / fmax(gpu->calls, 1);
	device->compute_error_ns = gp_estimate_error_ns(&gpu->compute);
	device->nccl_error_ns = gp_estimate_error_ns(&gpu->nccl);
	device->copy_error_ns = gp_estimate_error_ns(&gpu->copies);
}

void gp_estimates_mark(const struct gp_estimates *estimates)
{
	const struct gp_rowset *tables = estimates->store->tables;

	if (!estimates->by_gpu.count)
		return;
	gp_rowset_for_each(line, struct gp_gpu_line_row, &tables[GP_TABLE_GPU_LINE]) {
		const struct work *work =
			find_work(estimates, line->process, line->kind, line->work);

		if (work)
			mark_line(line, work);
	}
	gp_rowset_for_each(device, struct gp_device_row, &tables[GP_TABLE_DEVICE]) {
		const struct gpu *gpu = find_gpu(estimates, device->process, device->device);

		if (gpu)
			mark_device(device, gpu);
	}
	mark_bins(estimates);
}

void gp_estimates_free(struct gp_estimates *estimates)
{
	gp_rowset_free(&estimates->by_work);
	gp_rowset_free(&estimates->by_gpu);
}
