/* Where a 64-bit CPython 3.9 to 3.14 keeps its threads, frames and code. */
#ifndef GP_PYTHON_LAYOUT_H
#define GP_PYTHON_LAYOUT_H

#include "base/base.h"

/* No field that we read lies further into its structure than this. */
#define GP_PYTHON_HEAD_BYTES 256

/* Offsets in bytes. Where a comment names versions, the others have 0. */
struct gp_python_layout {
	int minor;
	uint64_t runtime; /* the address of _PyRuntime */
	uint64_t first_interpreter;
	uint64_t next_interpreter, first_thread;
	struct {
		uint64_t next, frame, pthread;
		uint64_t native_id; /* 3.11 on */
	} thread;
	/* In 3.11 and 3.12, `thread.frame` leads to a structure that has the frame here. */
	uint64_t frame_in_cframe;
	struct {
		uint64_t caller, code, position;
		uint64_t state;      /* 3.9 and 3.10 */
		uint64_t owner;      /* 3.11 on */
		uint64_t copy_index; /* free-threaded 3.14 */
	} frame;
	struct {
		uint64_t file, name, first_line, line_table;
		uint64_t instructions; /* 3.11 on */
		uint64_t copies;       /* free-threaded 3.14 */
	} code;
	/* An object's type, the length of a variable one, and a string's flags. */
	uint64_t type, size, string_state;
	uint64_t ascii_text, other_text;
	int string_kind_shift;
};

enum gp_python_symbol {
	GP_PYTHON_RUNTIME,
	GP_PYTHON_VERSION,
	GP_PYTHON_NEW_IN_3_10,
	GP_PYTHON_NEW_IN_3_9,
	GP_PYTHON_ANY_CPYTHON,
	GP_PYTHON_ANY_PYPY,
	GP_PYTHON_SYMBOL_COUNT,
};

/* Their names. All are dynamic symbols, so a stripped file has them. */
extern const char *const gp_python_symbols[GP_PYTHON_SYMBOL_COUNT];

/*
 * `symbols` has the address of each in the process, or 0.
 * Returns -ENOENT if there is no Python, -EAGAIN if it is still starting, an error of
 * gp_memory_read(), or -ENOTSUP with gp_error() for an interpreter that we cannot read.
 */
int gp_python_layout_find(struct gp_python_layout *layout, pid_t pid, const uint64_t *symbols);

#endif
