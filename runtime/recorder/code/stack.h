/* A thread's calls, Python's and native ones alike, and the frame that it is reported under. */
#ifndef GP_CODE_STACK_H
#define GP_CODE_STACK_H

#include "symbols/origin.h"

/* Modules that stand for no file. */
enum gp_mark {
	GP_MARK_UNKNOWN,
	GP_MARK_NO_CALLERS,
	GP_MARK_FOLDED,
	GP_MARK_KERNEL,
	GP_MARK_COUNT,
};

/* A Python function is a module too, and its addresses are line numbers. */
struct gp_location {
	int64_t module, address;
};

struct gp_code_frame {
	struct gp_location location;
	int64_t function_address; /* a Python function's first line; otherwise the address again */
	enum gp_origin origin;
	enum gp_service service;
	enum gp_activity activity;
	bool only_wraps;
};

#define GP_MOST_FRAMES 256

struct gp_code_stack {
	size_t depth;
	struct gp_code_frame frames[GP_MOST_FRAMES]; /* the innermost first */
};

/* Adds a caller. A stack that is full ends with the mark for unknown callers, and gives false. */
bool gp_code_stack_add(struct gp_code_stack *stack, const struct gp_code_frame *frame);
void gp_code_stack_add_mark(struct gp_code_stack *stack, enum gp_mark mark);
void gp_code_stack_add_callers(struct gp_code_stack *stack, const struct gp_code_stack *callers);

/* The index of the innermost frame of the user's own code, or of what comes nearest to that. */
size_t gp_code_stack_lead(const struct gp_code_stack *stack);
/* The library function that the lead called, past any decorators; NULL if there is none. */
const struct gp_code_frame *gp_code_stack_callee(const struct gp_code_stack *stack, size_t lead);
/* What the library frames below the lead are doing, or the loader or compiler that called it. */
enum gp_activity gp_code_stack_activity(const struct gp_code_stack *stack);
/* Whether it is in a call of CUDA, MPI or an OpenMP runtime, which spin through system calls. */
bool gp_code_stack_may_spin(const struct gp_code_stack *stack);
/*
 * Drops the frames inside a call of CUDA, MPI or the C library, an import or a compiler. They are
 * many, and tell the user nothing. Returns which kind of native call it was.
 */
enum gp_service gp_code_stack_trim(struct gp_code_stack *stack);

#endif
