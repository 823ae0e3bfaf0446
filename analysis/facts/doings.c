/*
 * A line's samples say where the host was, and `gpu_lines` says whether that line drives the GPU.
 * Idle time at a line that does is the price of launching; anywhere else it is the host's own work.
 */
#include "analysis/facts/doings.h"

#include <string.h>

#include "base/text.h"

/* No more than this, so that sums over a damaged file cannot overflow. */
#define MOST_AMOUNT (1LL << 50)
#define MOST_ISSUED_ROWS 8192
/* A line is part of the loop if it comes in one iteration in this many. */
#define LOOP_ONE_IN 4
#define LOOP_CALLS_WITHOUT_ITERATIONS 10
#define KNOWN_LAUNCHES_PERCENT 80

/* How Python's own library hands over what another thread or process has made. */
#define HAND_OVERS "*Queue.get,Future.result,*Iterator.next,*Result.get,*Connection*.recv*"
/* What programmers call a function that prepares input. */
static const char *const input_words[] = { "batch",   "load",        "data",
					   "input",   "augment",     "preprocess",
					   "collate", "__getitem__", "__next__" };

struct issuing_line {
	int64_t name, file, line;
	int64_t launches, waits, other_calls, weight;
	int64_t callee, callee_weight;
};

struct reading {
	struct gp_doings *doings;
	const struct gp_rows *rows;
	struct gp_rowset lines; /* struct issuing_line */
	int64_t launches, launches_with_line;
};

static int64_t amount(int64_t value)
{
	return GP_MIN(GP_MAX(value, 0), MOST_AMOUNT);
}

static bool is_in_loop(const struct gp_doings *doings, int64_t calls)
{
	if (!doings->iterations)
		return calls >= LOOP_CALLS_WITHOUT_ITERATIONS;
	return calls > doings->iterations / LOOP_ONE_IN;
}

static int add_issued(void *context, const struct gp_owner_key *owner, const void *data)
{
	const struct gp_gpu_line_row *row = data;
	struct issuing_line key = { .name = row->name, .file = row->file, .line = row->line },
			    *line;
	struct reading *reading = context;
	struct gp_doings *doings = reading->doings;
	enum gp_issue_kind kind = gp_issue_kind_of(row->kind);
	bool launches = kind == GP_ISSUE_KERNEL;
	const char *work = gp_names_text(&reading->rows->names, row->work);
	struct gp_gpu_line_row *kept;

	(void)owner;
	if (row->process != doings->who.process || doings->issued.count == MOST_ISSUED_ROWS)
		return 0;
	kept = gp_rowset_touch(&doings->issued, row, SIZE_MAX);
	line = gp_rowset_touch(&reading->lines, &key, SIZE_MAX);
	if (!kept || !line)
		return gp_out_of_memory();
	*kept = *row;
	kept->calls = amount(row->calls);
	kept->total_ns = amount(row->total_ns);
	kept->total_bytes = amount(row->total_bytes);
	*(launches ? &line->launches : &line->other_calls) += kept->calls;
	line->waits += kind == GP_ISSUE_WAIT ? gp_issue_waits(kept, work, NULL) : 0;
	reading->launches += launches ? kept->calls : 0;
	reading->launches_with_line += launches && row->name ? kept->calls : 0;
	return 0;
}

static bool is_named_for_input(const struct reading *reading, const struct gp_line_part *part)
{
	const char *name = gp_names_readable(&reading->rows->names, part->name);

	for (size_t i = 0; i < GP_COUNT(input_words); i++)
		if (strcasestr(name, input_words[i]))
			return true;
	return false;
}

/* Opening and syncing a file are the same state, so the function's other lines decide. */
static bool function_reads(const struct reading *reading, const struct gp_line_part *part)
{
	gp_rowset_for_each(other, struct gp_line_part, &reading->doings->host.parts)
		if (other->name == part->name && other->state == GP_THREAD_READ)
			return true;
	return is_named_for_input(reading, part);
}

static bool awaits_worker(const struct reading *reading, const struct gp_line_part *part)
{
	return part->state != GP_THREAD_RUNNING &&
	       gp_list_matches(HAND_OVERS, gp_names_text(&reading->rows->names, part->callee));
}

/* What a library or the kind of waiting tells for sure, or 0. */
static enum gp_doing evident_doing(const struct reading *reading, const struct gp_line_part *part)
{
	if (part->activity == GP_ACTIVITY_COMPILING || part->activity == GP_ACTIVITY_IMPORT)
		return GP_DOING_COMPILING;
	if (part->activity == GP_ACTIVITY_INPUT)
		return GP_DOING_INPUT;
	if (part->activity == GP_ACTIVITY_SAVING || part->state == GP_THREAD_WRITE)
		return GP_DOING_OUTPUT;
	if (part->activity == GP_ACTIVITY_COLLECTIVE || part->state == GP_THREAD_MPI)
		return GP_DOING_PEERS;
	if (part->state == GP_THREAD_GPU)
		return GP_DOING_GPU_CALLS;
	if (part->activity == GP_ACTIVITY_BACKWARD)
		return GP_DOING_LAUNCHES;
	if (part->state == GP_THREAD_DISK)
		return function_reads(reading, part) ? GP_DOING_INPUT : GP_DOING_OUTPUT;
	if (part->state == GP_THREAD_READ || awaits_worker(reading, part))
		return GP_DOING_INPUT;
	return 0;
}

static enum gp_doing doing_of(const struct reading *reading, const struct gp_line_part *part)
{
	struct issuing_line key = { .name = part->name, .file = part->file, .line = part->line };
	const struct issuing_line *line = gp_rowset_find(&reading->lines, &key);
	enum gp_doing evident = evident_doing(reading, part);

	if (evident)
		return evident;
	if (line && part->state != GP_THREAD_SLEEP) {
		if (is_in_loop(reading->doings, line->waits) &&
		    line->launches / GP_FEW_LAUNCHES <= line->waits)
			return GP_DOING_ROUND_TRIPS;
		if (is_in_loop(reading->doings, line->launches))
			return GP_DOING_LAUNCHES;
		if (is_in_loop(reading->doings, line->other_calls))
			return GP_DOING_GPU_CALLS;
	}
	if (reading->doings->feeds_gpu && is_named_for_input(reading, part))
		return GP_DOING_INPUT;
	return GP_DOING_OTHER;
}

static int list_deeds(struct reading *reading)
{
	struct gp_doings *doings = reading->doings;
	double scale = (double)amount(gp_extent_ns(doings->span)) /
		       (double)GP_MAX(doings->host.lists[GP_LINES_MAIN].ranked_ns, 1);

	gp_rowset_for_each(part, struct gp_line_part, &doings->host.parts) {
		struct gp_deed key = { .name = part->name, .file = part->file, .line = part->line };
		int64_t idle_ns = doings->host.knows_idle ? part->gpu_idle_ns : part->wall_ns;
		struct gp_deed *deed;

		if (part->list != GP_LINES_MAIN)
			continue;
		key.doing = doing_of(reading, part);
		deed = gp_rowset_touch(&doings->deeds, &key, SIZE_MAX);
		if (!deed)
			return gp_out_of_memory();
		deed->wall_ns += (int64_t)((double)part->wall_ns * scale);
		deed->idle_ns += (int64_t)((double)GP_MAX(idle_ns, 0) * scale);
		if (!deed->longest || part->wall_ns > deed->longest->wall_ns)
			deed->longest = part;
	}
	return 0;
}

int gp_doings_read(struct gp_doings *doings, const struct gp_roles *roles)
{
	const struct gp_owner_key *owner = &doings->who.task->owner;
	struct gp_line_query query = { { owner->step, owner->task, doings->who.rank },
				       doings->span.start_ns,
				       doings->span.end_ns };
	struct reading reading = { doings, roles->rows,
				   .lines = GP_ROWSET(struct issuing_line, launches) };
	int err;

	doings->deeds = GP_ROWSET(struct gp_deed, wall_ns);
	doings->issued = GP_ROWSET(struct gp_gpu_line_row, calls);
	err = gp_host_lines_build(&doings->host, roles, &query);
	if (!err && doings->with_issuers)
		err = gp_rows_scan(roles->rows, GP_TABLE_GPU_LINE, &query.filter, add_issued,
				   &reading);
	if (!err)
		err = list_deeds(&reading);
	doings->knows_launches =
		reading.launches_with_line > reading.launches / 100 * KNOWN_LAUNCHES_PERCENT;
	gp_rowset_free(&reading.lines);
	return err;
}

void gp_doings_free(struct gp_doings *doings)
{
	gp_host_lines_free(&doings->host);
	gp_rowset_free(&doings->deeds);
	gp_rowset_free(&doings->issued);
}

int64_t gp_doings_wall_ns(const struct gp_doings *doings, int doing)
{
	int64_t ns = 0;

	gp_rowset_for_each(deed, struct gp_deed, &doings->deeds)
		ns += deed->doing & doing ? deed->wall_ns : 0;
	return ns;
}

int64_t gp_doings_idle_ns(const struct gp_doings *doings, int doing)
{
	int64_t ns = 0;

	gp_rowset_for_each(deed, struct gp_deed, &doings->deeds)
		ns += deed->doing & doing ? deed->idle_ns : 0;
	return ns;
}

int64_t gp_doings_wall_at(const struct gp_doings *doings, int doing, const struct gp_deed *line)
{
	struct gp_deed key = *line;
	int64_t ns = 0;

	for (key.doing = 1; key.doing <= GP_DOING_OTHER; key.doing <<= 1) {
		const struct gp_deed *deed = gp_rowset_find(&doings->deeds, &key);

		ns += deed && deed->doing & doing ? deed->wall_ns : 0;
	}
	return ns;
}

struct gp_spot gp_deed_spot(const struct gp_deed *deed, int64_t ns)
{
	return (struct gp_spot){ deed->name,
				 deed->file,
				 deed->line,
				 deed->longest->callee,
				 deed->longest->state,
				 deed->longest->activity,
				 .ns = ns };
}

struct gp_spot gp_doings_idlest(const struct gp_doings *doings, int doing,
				const struct gp_spot *besides)
{
	struct gp_spot best = { 0 };

	gp_rowset_for_each(deed, struct gp_deed, &doings->deeds) {
		struct gp_spot spot = gp_deed_spot(deed, deed->idle_ns);

		if (deed->doing & doing && spot.ns > best.ns &&
		    !(besides && gp_spots_share_line(&spot, besides)))
			best = spot;
	}
	return best;
}

struct gp_spot gp_doings_of_workers(const struct gp_doings *doings)
{
	const struct gp_line_part *best = NULL;

	/* Autograd's thread works beside the main one, and feeds it nothing. */
	gp_rowset_for_each(part, struct gp_line_part, &doings->host.parts)
		if (part->list == GP_LINES_WORKERS && part->line > 0 &&
		    (!best || part->wall_ns > best->wall_ns))
			best = part;
	if (!best)
		return (struct gp_spot){ 0 };
	return (struct gp_spot){ best->name,  best->file,     best->line,         best->callee,
				 best->state, best->activity, .ns = best->wall_ns };
}

static const struct issuing_line *heaviest(const struct gp_doings *doings,
					   const struct gp_rowset *lines)
{
	const struct issuing_line *best = NULL;
	bool best_repeats = false;

	gp_rowset_for_each(line, struct issuing_line, lines) {
		bool repeats = is_in_loop(doings, line->other_calls);

		if (!best || (repeats == best_repeats ? line->weight > best->weight : repeats)) {
			best = line;
			best_repeats = repeats;
		}
	}
	return best;
}

struct gp_spot gp_doings_issuer(const struct gp_doings *doings, const struct gp_rows *rows,
				enum gp_issue_kind kind, gp_issue_weigher *weigh,
				const void *context)
{
	struct gp_rowset lines = GP_ROWSET(struct issuing_line, launches);
	const struct issuing_line *best;
	struct gp_spot spot = { 0 };

	gp_rowset_for_each(row, struct gp_gpu_line_row, &doings->issued) {
		struct issuing_line key = { .name = row->name,
					    .file = row->file,
					    .line = row->line };
		struct issuing_line *line;
		int64_t weight;

		if (!row->name || gp_issue_kind_of(row->kind) != kind)
			continue;
		weight = weigh(row, gp_names_readable(&rows->names, row->work), context);
		line = weight > 0 ? gp_rowset_touch(&lines, &key, SIZE_MAX) : NULL;
		if (!line)
			continue;
		line->weight += weight;
		line->other_calls += row->calls;
		if (weight > line->callee_weight) {
			line->callee_weight = weight;
			line->callee = row->callee;
		}
	}
	best = heaviest(doings, &lines);
	if (best)
		spot = (struct gp_spot){ best->name, best->file, best->line, best->callee,
					 .ns = best->weight };
	gp_rowset_free(&lines);
	return spot;
}

int64_t gp_issue_time(const struct gp_gpu_line_row *row, const char *work, const void *context)
{
	(void)work, (void)context;
	return row->total_ns;
}

int64_t gp_issue_calls(const struct gp_gpu_line_row *row, const char *work, const void *context)
{
	(void)work, (void)context;
	return row->calls;
}

int64_t gp_issue_waits(const struct gp_gpu_line_row *row, const char *work, const void *context)
{
	(void)context;
	return strstr(work, "Async") ? 0 : row->calls;
}
