/*
 * Walks the stacks of a Python process while it runs, without its lock and without stopping it.
 * Uses libc alone. One thread at a time may use a gp_python.
 */
#ifndef GP_PYTHON_STACK_H
#define GP_PYTHON_STACK_H

#include "base/memory.h"
#include "symbols/python/code.h"

/* Start with zeros, set `pid`, and fill `layout` with gp_python_layout_find(). */
struct gp_python {
	pid_t pid; /* with GP_OWN_MEMORY, walk only the calling thread's stack */
	struct gp_python_layout layout;
	struct gp_python_codes codes;
	struct gp_memory_window window;
};

void gp_python_free(struct gp_python *python);

struct gp_python_thread {
	uint64_t state; /* the address of its PyThreadState */
	pid_t id;       /* as the process itself knows it, which differs in a container */
	bool has_frames;
};

/* Lists the threads that Python knows. Returns their number, at most `most`, or -errno. */
int gp_python_threads(const struct gp_python *python, struct gp_python_thread *threads, int most);

/* Whether a state that was listed earlier is still that thread's. */
bool gp_python_thread_lives(const struct gp_python *python, const struct gp_python_thread *thread);

struct gp_python_frame {
	const struct gp_python_code *code; /* lasts until the next frame is read */
	int64_t offset;                    /* of its instruction, for gp_python_line() */
	uint64_t address;
	/* The walk's own. */
	uint64_t caller;
	int64_t now_ns;
	int steps;
	bool may_be_outermost;
};

/*
 * The innermost frame, and then each caller. Both return 1 with a frame, 0 past the outermost, or
 * -errno if the stack changed under us or cannot be read. gp_python_code_at() explains `now_ns`.
 */
int gp_python_first_frame(struct gp_python *python, uint64_t state, int64_t now_ns,
			  struct gp_python_frame *frame);
int gp_python_next_frame(struct gp_python *python, struct gp_python_frame *frame);

#endif
