/* Takes one sample of one thread: its state and its stack. For the sampling thread. */
#ifndef GP_STACKS_READING_H
#define GP_STACKS_READING_H

#include "runtime/recorder/stacks/watched.h"

/* What one reading needs, which is too large for the stack. */
struct gp_reader {
	struct gp_watched *watched;
	struct gp_ledger *ledger;
	int64_t unprobed_ns, no_probes_until_ns;
	char probe_fault[GP_MESSAGE_BYTES / 2];
	struct gp_probe_sample probed;
	struct gp_memory_window window;
	struct gp_code_stack python, python_again;

	/* The result. */
	struct gp_code_stack stack;
	enum gp_thread_state state;
	int64_t time_ns; /* as gp_now_ns() */
};

enum gp_reading {
	GP_READING_TAKEN,
	GP_READING_TORN,    /* the thread moved while it was read */
	GP_READING_NOT_RUN, /* it is ready to run and had no CPU, so its native stack is unknown */
	GP_READING_ENDED,
};

/* What cannot be read at all gives the frame [unknown], and a remark in the ledger. */
enum gp_reading gp_read_thread(struct gp_reader *reader, struct gp_watched_process *process,
			       struct gp_watched_thread *thread);
/* Completes a reading that gave GP_READING_NOT_RUN. The caller has armed the probe again. */
enum gp_reading gp_read_queued_thread(struct gp_reader *reader, struct gp_watched_process *process,
				      struct gp_watched_thread *thread);

#endif
