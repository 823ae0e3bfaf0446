/* The processes and threads that are sampled, and when each is due. For the sampling thread. */
#ifndef GP_STACKS_WATCHED_H
#define GP_STACKS_WATCHED_H

#include "runtime/recorder/code/interpreters.h"
#include "runtime/recorder/stacks/ledger.h"
#include "runtime/recorder/stacks/probe.h"
#include "runtime/recorder/stacks/waits.h"

/* What the main thread knows of a living process. */
struct gp_process_news {
	pid_t pid;
	int32_t process, gpu_process;
	bool uses_gpu, traced;
	int64_t start_ticks;
	int threads;
	uint64_t program; /* changes with an exec */
	int64_t found_ns; /* as gp_now_ns() */
	int64_t seen_ns;  /* when it had that many `threads`; 0 if they were not counted anew */
};

/* Each is 36 KiB of locked memory. */
#define GP_MOST_PROBES 256

struct gp_watched_thread {
	pid_t id;
	struct gp_thread_files files;
	bool ended;
	bool on_cpu;        /* or ready to be, at its last sample */
	bool is_leader;     /* see rounds.c */
	bool is_ours;       /* the collector's own */
	int64_t counted_ns; /* its time up to here is in the ledger */
	int64_t listed_ns;  /* when it was last among the process's threads */
	int64_t alive_ns;   /* that, or later while their number stayed the same */
	int64_t due_ns, pause_ns;
	int64_t reread_ns;   /* after this it is read once more, even if it has not run; or 0 */
	uint64_t turns;      /* changes whenever it has been on a CPU; 0 if that is unknown */
	struct gp_spot spot; /* of its last sample */
	struct gp_receipt receipt; /* of that sample, unless it is known to have moved on */
	struct gp_probe *probe;
	int64_t queued_ns; /* when it was found waiting for a CPU, while that lacks a stack; or 0 */
	bool lacks_python; /* its process has Python, but no frames of that were found for it */
};

struct gp_watched_process {
	struct gp_process_news news;
	bool ended;
	int64_t list_due_ns, listed_ns;
	int64_t maps_read_ns, maps_cost_ns;
	int64_t closed_since_ns, retry_ns; /* while its memory is closed to us */
	struct gp_watched_thread *threads;
	size_t thread_count, thread_capacity;
};

struct gp_watched {
	/* Is called for each thread as it is dropped. */
	void (*settle)(void *context, const struct gp_watched_process *process,
		       const struct gp_watched_thread *thread);
	void *context;
	struct gp_spaces *spaces;
	struct gp_interpreters *interpreters;
	struct gp_watched_process *all;
	size_t count, capacity;
	int probes, threads; /* how many there are in all */
};

/* Starts on the processes that are new, and drops those that are not among the news. */
void gp_watched_update(struct gp_watched *watched, const struct gp_process_news *news,
		       size_t count);
/* Lists the process's threads if that is due, and drops those that have ended. */
void gp_watched_list_threads(struct gp_watched *watched, struct gp_watched_process *process,
			     int64_t now_ns);
/* Lets go of the process's files at once. It stays in the list until the news are without it. */
void gp_watched_end(struct gp_watched *watched, struct gp_watched_process *process);
void gp_watched_close_probe(struct gp_watched *watched, struct gp_watched_thread *thread);
void gp_watched_free(struct gp_watched *watched);

#endif
