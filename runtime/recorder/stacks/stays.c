/*
 * A process that is told to end may run a handler and tidy up, and what its owner wants to know is
 * where it hung before. So a stay goes on counting as the last one for a while after it has ended:
 * for as long as it lasted, up to a little more than Slurm's usual KillWait. A library's handler
 * runs on top of the line that hung, so the same goes for the state in which the thread was there.
 */
#include "runtime/recorder/stacks/stays.h"

#include "runtime/recorder/code/stack.h"

#define SHORTEST_HANG_NS GP_SECOND
#define LONGEST_WAY_OUT_NS (35 * GP_SECOND)
/* Of a rank that spins in MPI, about one sample in a hundred cannot be unwound. */
#define MOST_CUT_IN_A_ROW 3
/* A loop of system calls shows its line now and then. A thread that never does has left it. */
#define MOST_IN_KERNEL_IN_A_ROW 200

struct stay {
	int64_t module, address;
	int64_t start_ns, end_ns;
	int32_t line;    /* a row, so also a state and a callee */
	int64_t lead_ns; /* of that row over the line's others */
};

struct process {
	int64_t number;
	struct stay now, before;
	int64_t cut_in_a_row, in_kernel_in_a_row;
};

void gp_stays_init(struct gp_rowset *stays)
{
	*stays = GP_ROWSET(struct process, now);
}

static struct stay last_stay(const struct process *process)
{
	int64_t before_ns = process->before.end_ns - process->before.start_ns;
	int64_t since_ns = process->now.end_ns - process->before.end_ns;

	if (before_ns >= SHORTEST_HANG_NS && since_ns < GP_MIN(before_ns, LONGEST_WAY_OUT_NS))
		return process->before;
	return process->now;
}

static void vote(struct stay *stay, int32_t line, int64_t length_ns)
{
	stay->lead_ns += line == stay->line ? length_ns : -length_ns;
	if (stay->lead_ns < 0) {
		stay->line = line;
		stay->lead_ns = -stay->lead_ns;
	}
	stay->lead_ns = GP_MIN(stay->lead_ns, LONGEST_WAY_OUT_NS);
}

/* Whether the sample says too little to end a stay. */
static bool is_passed_over(struct process *process, bool in_kernel, bool is_cut)
{
	if (in_kernel)
		return ++process->in_kernel_in_a_row <= MOST_IN_KERNEL_IN_A_ROW;
	process->in_kernel_in_a_row = 0;
	process->cut_in_a_row = is_cut ? process->cut_in_a_row + 1 : 0;
	return is_cut && process->cut_in_a_row <= MOST_CUT_IN_A_ROW;
}

void gp_stays_add(struct gp_rowset *stays, const struct gp_wall_line_row *line,
		  struct gp_stretch stretch, bool is_cut)
{
	struct process *process =
		gp_rowset_touch(stays, &(int64_t){ line->process }, GP_STORE_MOST_ROWS);

	if (!process)
		return;
	if (is_passed_over(process, line->module == GP_MARK_KERNEL, is_cut) && process->now.line)
		return;
	if (!process->now.line || process->now.module != line->module ||
	    process->now.address != line->address) {
		process->before = last_stay(process);
		process->now = (struct stay){ .module = line->module,
					      .address = line->address,
					      .line = line->number,
					      .start_ns = stretch.end_ns - stretch.length_ns };
	}
	vote(&process->now, line->number, stretch.length_ns);
	process->now.end_ns = stretch.end_ns;
}

void gp_stays_store(struct gp_rowset *stays, struct gp_store *store)
{
	for (size_t i = 0; i < stays->count; i++) {
		const struct process *process = gp_rowset_at(stays, i);
		struct stay stay = last_stay(process);

		if (!stays->changed[i])
			continue;
		stays->changed[i] = false;
		gp_store_put(
			store, GP_TABLE_WALL_STAY,
			&(struct gp_wall_stay_row){ .process = (int32_t)process->number,
						    .wall_line = stay.line,
						    .start_ns = stay.start_ns,
						    .duration_ns = stay.end_ns - stay.start_ns });
	}
}
