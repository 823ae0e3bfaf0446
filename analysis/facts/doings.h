/* What one process's main thread did during a span, line by line, and what the lines issued. */
#ifndef GP_DOINGS_H
#define GP_DOINGS_H

#include "analysis/details/host_lines.h"
#include "analysis/facts/spots.h"

/* With no more launches than this from one wait to the next, the waits are what costs. */
#define GP_FEW_LAUNCHES 16

/* Bits, so that several can be asked for at once. */
enum gp_doing {
	GP_DOING_LAUNCHES = 1 << 0, /* at a line that launches kernels again and again */
	GP_DOING_GPU_CALLS =
		1 << 1,          /* waiting for the GPU, or at a line that copies or allocates */
	GP_DOING_PEERS = 1 << 2, /* in MPI or a collective */
	GP_DOING_INPUT = 1 << 3,
	GP_DOING_OUTPUT = 1 << 4,
	GP_DOING_COMPILING = 1 << 5,
	GP_DOING_ROUND_TRIPS = 1 << 6, /* at a line that waits after every few launches */
	GP_DOING_OTHER = 1 << 7,
	GP_DOING_OWN_WORK = GP_DOING_INPUT | GP_DOING_OUTPUT | GP_DOING_COMPILING | GP_DOING_OTHER,
	GP_DOING_ANYTHING = ~0,
};

/* The main thread at one line, doing one thing. Times are scaled from the samples to the span. */
struct gp_deed {
	int64_t name, file, line, doing;
	int64_t wall_ns, idle_ns; /* without a GPU, these are equal */
	const struct gp_line_part *longest;
};

struct gp_process_id {
	const struct gp_task_entry *task;
	int64_t process, rank;
};

struct gp_doings {
	struct gp_process_id who;
	struct gp_extent span;
	int64_t iterations; /* in the span, or 0 */
	bool with_issuers;  /* `gpu_lines` is long in a wide job, and cannot be read in part */
	bool feeds_gpu;     /* it copies far more to the GPU than back */

	struct gp_host_lines host;
	struct gp_rowset deeds;  /* struct gp_deed; empty without stacks */
	struct gp_rowset issued; /* its rows of `gpu_lines`, which cover the whole run */
	bool knows_launches;     /* most of its kernels have a line */
};

/* Needs the first five members, and the rest zero. Call gp_doings_free() whatever it returns. */
int gp_doings_read(struct gp_doings *doings, const struct gp_roles *roles);
/* Also takes doings that are all zero. */
void gp_doings_free(struct gp_doings *doings);

/* Sums over the deeds with one of the bits in `doing`. */
int64_t gp_doings_wall_ns(const struct gp_doings *doings, int doing);
int64_t gp_doings_idle_ns(const struct gp_doings *doings, int doing);
int64_t gp_doings_wall_at(const struct gp_doings *doings, int doing, const struct gp_deed *line);

struct gp_spot gp_deed_spot(const struct gp_deed *deed, int64_t ns);
/* The line of that kind in which the GPU idled longest, other than `besides`, which may be NULL. */
struct gp_spot gp_doings_idlest(const struct gp_doings *doings, int doing,
				const struct gp_spot *besides);
/* The line in which its workers and other threads worked longest. */
struct gp_spot gp_doings_of_workers(const struct gp_doings *doings);

/* How much a row of `gpu_lines` counts; 0 if it does not. `work` is the text of its name. */
typedef int64_t gp_issue_weigher(const struct gp_gpu_line_row *row, const char *work,
				 const void *context);
/* The line of one `kind` with the greatest weight. Lines that the loop repeats come first. */
struct gp_spot gp_doings_issuer(const struct gp_doings *doings, const struct gp_rows *rows,
				enum gp_issue_kind kind, gp_issue_weigher *weigh,
				const void *context);
/* Weighers for every row. */
gp_issue_weigher gp_issue_time, gp_issue_calls;
/* Counts the calls that block. Each empties the queue, however long it took. */
gp_issue_weigher gp_issue_waits;

#endif
