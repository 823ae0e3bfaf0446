/*
 * A spool holds totals, and its bins grow with the run. So the recent past is the difference
 * between the totals now and a copy of them from some seconds ago.
 */
#include "hdf5-schema/live/recent.h"

#include <math.h>
#include <string.h>

#include "hdf5-schema/merge/inlined.h"
#include "hdf5-schema/tables/estimate.h"

/* The span is between this and twice as long. */
#define SPAN_NS (5 * GP_SECOND)
/* The first span is the whole run, so it gives way sooner. */
#define FIRST_SPAN_NS GP_SECOND
#define SHORTEST_STAY_NS GP_SECOND
/* A stay whose last sample is older has ended. */
#define STAY_SLACK_NS (2 * GP_SECOND)

enum measure {
	COMPUTE,        /* by process */
	CPU,            /* by process */
	LINE,           /* by its number */
	DRIVER_BUSY,    /* of all GPUs that the task watches */
	DRIVER_WATCHED, /* likewise */
};

struct sum {
	int32_t measure, id;
	double ns; /* a damaged spool must not overflow it */
};

struct known_place {
	int64_t path, identity, address;
	struct gp_code_place place;
};

static bool add(struct gp_rowset *sums, enum measure measure, int32_t id, int64_t ns)
{
	struct sum *sum = gp_rowset_touch(sums, &(struct sum){ measure, id, 0 }, SIZE_MAX);

	if (sum)
		sum->ns += (double)GP_MAX(ns, 0);
	return sum;
}

static int take_mark(struct gp_mark *mark, const struct gp_store *store)
{
	const struct gp_task_row *task = gp_store_single(store, GP_TABLE_TASK);
	const struct gp_rowset *tables = store->tables;
	struct gp_rowset *sums = &mark->sums;
	bool ok = true;

	*mark = (struct gp_mark){ task->end_ns, GP_ROWSET(struct sum, ns) };
	gp_rowset_for_each(bin, struct gp_timeline_row, &tables[GP_TABLE_TIMELINE])
		ok &= add(sums, COMPUTE, bin->process, bin->compute_ns);
	gp_rowset_for_each(process, struct gp_process_row, &tables[GP_TABLE_PROCESS])
		ok &= add(sums, CPU, process->process, process->user_cpu_ns) &&
		      add(sums, CPU, process->process, process->system_cpu_ns);
	gp_rowset_for_each(line, struct gp_wall_line_row, &tables[GP_TABLE_WALL_LINE])
		ok &= !line->main_thread || add(sums, LINE, line->number, line->wall_ns);
	gp_rowset_for_each(gpu, struct gp_gpu_row, &tables[GP_TABLE_GPU])
		ok &= gpu->busy_ns < 0 || (add(sums, DRIVER_BUSY, 0, gpu->busy_ns) &&
					   add(sums, DRIVER_WATCHED, 0, gpu->watched_ns));
	return ok ? 0 : gp_out_of_memory();
}

int gp_marks_advance(struct gp_marks *marks, const struct gp_store *store)
{
	const struct gp_task_row *task = gp_store_single(store, GP_TABLE_TASK);
	bool is_first_span = !marks->older.sums.row_bytes;
	double since_newer_ns = (double)task->end_ns - (double)marks->newer.at_ns;

	gp_rowset_free(&marks->now.sums);
	if (take_mark(&marks->now, store))
		return -ENOMEM;
	if (!marks->newer.sums.row_bytes) {
		marks->older.at_ns = task->start_ns;
		return take_mark(&marks->newer, store);
	}
	if (since_newer_ns < (is_first_span ? FIRST_SPAN_NS : SPAN_NS))
		return 0;
	gp_rowset_free(&marks->older.sums);
	marks->older = marks->newer;
	return take_mark(&marks->newer, store);
}

void gp_marks_free(struct gp_marks *marks)
{
	gp_rowset_free(&marks->older.sums);
	gp_rowset_free(&marks->newer.sums);
	gp_rowset_free(&marks->now.sums);
}

/* NaN if there is no such sum. */
static double gained_ns(const struct gp_marks *marks, enum measure measure, int32_t id)
{
	const struct sum key = { measure, id, 0 };
	const struct sum *now = gp_rowset_find(&marks->now.sums, &key);
	const struct sum *then = gp_rowset_find(&marks->older.sums, &key);

	if (!now)
		return NAN;
	return fmax(now->ns - (then ? then->ns : 0), 0);
}

void gp_known_places_init(struct gp_rowset *known)
{
	*known = GP_ROWSET(struct known_place, place);
}

static struct gp_code_place resolve(struct gp_store *store, int64_t module, int64_t address)
{
	struct gp_code_place place = { 0 };
	struct gp_places places;

	gp_places_init(&places, store);
	gp_places_want(&places, module, address, false);
	gp_places_resolve(&places);
	if (gp_places_get(&places, module, address))
		place = gp_own_line_of(store, gp_places_get(&places, module, address), 0);
	gp_places_free(&places);
	return place;
}

static struct gp_code_place place_of(struct gp_store *store, struct gp_rowset *known,
				     int64_t module, int64_t address)
{
	const struct gp_module_row *file = gp_rowset_find(&store->tables[GP_TABLE_MODULE], &module);
	struct known_place key, *kept;

	/* Python's functions need no look-up. */
	if (!file)
		return resolve(store, module, address);
	key = (struct known_place){ .path = file->path, file->identity, address };
	kept = gp_rowset_touch(known, &key, SIZE_MAX);
	if (!kept)
		return resolve(store, module, address);
	if (!kept->place.name)
		kept->place = resolve(store, module, address);
	return kept->place;
}

static bool is_main_line(const struct gp_wall_line_row *line, int32_t process)
{
	return line->process == process && line->main_thread;
}

/* The recorder remembers a long stay for a while after its end. */
static const struct gp_wall_stay_row *stay_now(const struct gp_marks *marks,
					       const struct gp_store *store, int32_t process)
{
	const struct gp_wall_stay_row *stay =
		gp_rowset_find(&store->tables[GP_TABLE_WALL_STAY], &process);

	if (!stay || stay->duration_ns < SHORTEST_STAY_NS)
		return NULL;
	if ((double)stay->start_ns + (double)stay->duration_ns + STAY_SLACK_NS <
	    (double)marks->now.at_ns)
		return NULL;
	return stay;
}

static bool is_system_call(const struct gp_store *store, const struct gp_wall_line_row *line)
{
	const struct gp_module_row *file =
		gp_rowset_find(&store->tables[GP_TABLE_MODULE], &line->module);

	return file && !strcmp(gp_names_readable(&store->names, file->path), GP_SYSTEM_CALL_MARK);
}

/*
 * The row that the thread has not left, or else the one with the most recent time. A rank that
 * spins is mostly in system calls, so any line that was seen says more than those.
 */
static const struct gp_wall_line_row *top_row(const struct gp_marks *marks,
					      const struct gp_store *store, int32_t process,
					      const struct gp_wall_stay_row *stay)
{
	const struct gp_wall_line_row *top = NULL, *system_call = NULL;
	double most_ns = 0;

	gp_rowset_for_each(line, struct gp_wall_line_row, &store->tables[GP_TABLE_WALL_LINE]) {
		double ns;

		if (!is_main_line(line, process))
			continue;
		if (stay && line->number == stay->wall_line)
			return line;
		ns = gained_ns(marks, LINE, line->number);
		if (ns > 0 && is_system_call(store, line)) {
			system_call = line;
		} else if (ns > most_ns) {
			most_ns = ns;
			top = line;
		}
	}
	return top ? top : system_call;
}

/* A line has a row for each state and callee. */
static double share_of(const struct gp_marks *marks, const struct gp_store *store,
		       const struct gp_wall_line_row *top)
{
	double own_ns = 0, all_ns = 0;

	gp_rowset_for_each(line, struct gp_wall_line_row, &store->tables[GP_TABLE_WALL_LINE]) {
		if (!is_main_line(line, top->process))
			continue;
		all_ns += gained_ns(marks, LINE, line->number);
		if (line->module == top->module && line->address == top->address)
			own_ns += gained_ns(marks, LINE, line->number);
	}
	return all_ns > 0 ? own_ns / all_ns : 0;
}

static struct gp_recent_line recent_line(const struct gp_marks *marks, struct gp_store *store,
					 struct gp_rowset *known, int32_t process)
{
	const struct gp_wall_stay_row *stay = stay_now(marks, store, process);
	const struct gp_wall_line_row *top = top_row(marks, store, process, stay);
	struct gp_recent_line line = { .line = GP_UNKNOWN, .stay_ns = GP_UNKNOWN };
	struct gp_code_place place;

	if (!top)
		return line;
	place = place_of(store, known, top->module, top->address);
	line.name = place.name;
	line.file = place.file ? place.file : place.path;
	if (place.file)
		line.line = place.line;
	if (top->callee_module != GP_UNKNOWN)
		line.callee = place_of(store, known, top->callee_module, top->callee_address).name;
	line.state = gp_thread_state_of(top->state);
	line.activity = gp_activity_of(top->activity);
	line.share = share_of(marks, store, top);
	if (stay)
		line.stay_ns = stay->duration_ns;
	return line;
}

static int64_t count_devices(const struct gp_store *store, int32_t process)
{
	int64_t count = 0;

	gp_rowset_for_each(device, struct gp_device_row, &store->tables[GP_TABLE_DEVICE])
		count += device->process == process;
	return GP_MAX(count, 1);
}

static int64_t allocated_bytes(const struct gp_store *store, int32_t process)
{
	int64_t bytes = GP_UNKNOWN;

	gp_rowset_for_each(row, struct gp_allocation_row, &store->tables[GP_TABLE_ALLOCATION])
		if (row->process == process && !row->on_host && row->held_bytes >= 0)
			bytes = GP_MAX(bytes, 0) + GP_MIN(row->held_bytes, INT64_MAX >> 20);
	return bytes;
}

/* The fullest of the GPUs that the task watches, in each one's newest bin. */
static int64_t bytes_by_driver(const struct gp_marks *marks, struct gp_store *store)
{
	int64_t name = gp_names_add(&store->names, GP_GPU_MEMORY), bytes = GP_UNKNOWN;

	gp_rowset_for_each(bin, struct gp_series_row, &store->tables[GP_TABLE_SERIES]) {
		struct gp_series_row next_key = *bin;
		const struct gp_series_row *next;

		if (bin->name != name || bin->duration_ns <= 0 || bin->bin == INT32_MAX ||
		    (double)bin->start_ns + (double)bin->duration_ns < (double)marks->older.at_ns)
			continue;
		next_key.bin++;
		next = gp_rowset_find(&store->tables[GP_TABLE_SERIES], &next_key);
		if ((!next || next->duration_ns <= 0) && bin->peak >= 0 && bin->peak < 1e18)
			bytes = GP_MAX(bytes, (int64_t)bin->peak);
	}
	return bytes;
}

/* The driver speaks of whole GPUs, which stand for a process only if no other rank is beside it. */
static bool has_one_rank(const struct gp_store *store, int32_t process)
{
	return gp_store_process_rank(store, process) == gp_store_task_rank(store);
}

/* Of its kernels' time, as a share of that. NaN if too many of them were never timed. */
static double kernels_error(const struct gp_store *store, int32_t process)
{
	struct gp_estimate estimate = { 0 };
	double calls = 0, ns = 0;

	gp_rowset_for_each(row, struct gp_kernel_row, &store->tables[GP_TABLE_KERNEL]) {
		if (row->process != process)
			continue;
		gp_estimate_add(&estimate,
				gp_estimate_of(row->calls, row->total_ns, &row->untimed_calls));
		calls += fmax((double)row->calls, 0);
		ns += fmax((double)row->total_ns, 0);
	}
	if (gp_estimate_is_too_low(&estimate, (int64_t)fmin(calls, 1e18)))
		return NAN;
	return (double)gp_estimate_error_ns(&estimate) / fmax(ns, 1);
}

struct gp_recent gp_recent_of(const struct gp_marks *marks, struct gp_store *store,
			      struct gp_rowset *known, int32_t process)
{
	double span_ns = fmin(fmax((double)marks->now.at_ns - (double)marks->older.at_ns, 1), 1e18);
	struct gp_recent recent = { .span_ns = (int64_t)span_ns,
				    .gpu_share = NAN,
				    .cpus = gained_ns(marks, CPU, process) / span_ns,
				    .gpu_bytes = allocated_bytes(store, process),
				    .line = recent_line(marks, store, known, process) };
	double error = kernels_error(store, process);

	if (gp_gpu_record_of(store) != GP_GPU_RECORD_UNKNOWN && !isnan(error)) {
		recent.gpu_share = gained_ns(marks, COMPUTE, process) / span_ns /
				   (double)count_devices(store, process);
		recent.gpu_error = fmax(recent.gpu_share * error, 0);
	}
	if (isnan(recent.gpu_share) && has_one_rank(store, process) &&
	    gained_ns(marks, DRIVER_WATCHED, 0) > 0)
		recent.gpu_share =
			gained_ns(marks, DRIVER_BUSY, 0) / gained_ns(marks, DRIVER_WATCHED, 0);
	if (recent.gpu_bytes < 0 && has_one_rank(store, process))
		recent.gpu_bytes = bytes_by_driver(marks, store);
	/* Work arrives in batches, so a span may get more than it holds. */
	if (recent.gpu_share > 1)
		recent.gpu_share = 1;
	return recent;
}
