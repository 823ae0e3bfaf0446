#include "symbols/python/stack.h"

/* Lists that change while they are read can seem to run in a circle. */
#define MOST_INTERPRETERS 256
#define MOST_THREADS 16384
#define MOST_STEPS 65536

#define INSTRUCTION_BYTES 2
/* From 3.12 on, frames with this owner or a later one only mark an entry from C. */
#define FIRST_C_OWNER 3
#define GENERATOR_OWNER 1
/* In 3.11 a generator holds its frame, and has its state this many bytes before that. */
#define GENERATOR_STATE_BEFORE 5
/* From 3.10 on, the state of a frame that runs. */
#define EXECUTING 0
/* 3.14 keeps flags in the low bits of the pointer to a frame's code. */
#define CODE_TAG_BITS 3ULL

/* Where glibc's structure for a thread has the kernel's id. */
#ifdef __x86_64__
#define PTHREAD_ID_AT 720
#else
#define PTHREAD_ID_AT 208
#endif

void gp_python_free(struct gp_python *python)
{
	gp_python_codes_free(&python->codes);
}

static int read_word(const struct gp_python *python, uint64_t address, uint64_t *word)
{
	return gp_memory_read(python->pid, address, word, sizeof(*word));
}

/* 3.11 has a field for the id too, but its early releases leave the parent's there after a fork. */
static pid_t thread_id(const struct gp_python *python, const char *state)
{
	const struct gp_python_layout *layout = &python->layout;
	uint64_t pthread = gp_python_word(state, layout->thread.pthread);
	pid_t id = 0;

	if (layout->minor >= 12)
		return (pid_t)gp_python_word(state, layout->thread.native_id);
	gp_memory_read(python->pid, pthread + PTHREAD_ID_AT, &id, sizeof(id));
	return id;
}

/* `pointer` is what the thread's state holds. */
static int top_frame(const struct gp_python *python, uint64_t pointer, uint64_t *frame)
{
	bool has_cframe = python->layout.minor == 11 || python->layout.minor == 12;

	*frame = pointer;
	if (has_cframe && pointer)
		return read_word(python, pointer + python->layout.frame_in_cframe, frame);
	return 0;
}

static int add_threads(const struct gp_python *python, uint64_t interpreter,
		       struct gp_python_thread *threads, int count, int most)
{
	const struct gp_python_layout *layout = &python->layout;
	char head[GP_PYTHON_HEAD_BYTES];
	uint64_t state, frame;
	int err = read_word(python, interpreter + layout->first_thread, &state);

	for (int seen = 0; !err && state && count < most && seen < MOST_THREADS; seen++) {
		err = gp_memory_read(python->pid, state, head, sizeof(head));
		if (!err)
			err = top_frame(python, gp_python_word(head, layout->thread.frame), &frame);
		if (err)
			break;
		threads[count++] =
			(struct gp_python_thread){ state, thread_id(python, head), frame };
		state = gp_python_word(head, layout->thread.next);
	}
	return err ? err : count;
}

int gp_python_threads(const struct gp_python *python, struct gp_python_thread *threads, int most)
{
	const struct gp_python_layout *layout = &python->layout;
	uint64_t interpreter;
	int count = 0;
	int err = read_word(python, layout->runtime + layout->first_interpreter, &interpreter);

	for (int seen = 0; !err && interpreter && seen < MOST_INTERPRETERS; seen++) {
		count = add_threads(python, interpreter, threads, count, most);
		if (count < 0)
			return count;
		err = read_word(python, interpreter + layout->next_interpreter, &interpreter);
	}
	return err ? err : count;
}

bool gp_python_thread_lives(const struct gp_python *python, const struct gp_python_thread *thread)
{
	char head[GP_PYTHON_HEAD_BYTES];

	return !gp_memory_read(python->pid, thread->state, head, sizeof(head)) &&
	       thread_id(python, head) == thread->id;
}

/* A free-threaded 3.14 runs a copy of the instructions for each thread. */
static int find_instructions(const struct gp_python *python, const char *head, uint64_t code,
			     uint64_t *start)
{
	const struct gp_python_layout *layout = &python->layout;
	uint64_t index = 0, copies;
	int err;

	*start = code + layout->code.instructions;
	if (layout->code.copies)
		index = (uint32_t)gp_python_int(head, layout->frame.copy_index);
	if (!index)
		return 0;
	err = read_word(python, code + layout->code.copies, &copies);
	if (err)
		return err;
	/* The array starts with its size. */
	return read_word(python, copies + (index + 1) * sizeof(uint64_t), start);
}

static int find_offset(const struct gp_python *python, const char *head,
		       struct gp_python_frame *frame)
{
	const struct gp_python_layout *layout = &python->layout;
	uint64_t start;
	int err = 0;

	if (layout->minor == 9) {
		frame->offset = gp_python_int(head, layout->frame.position);
	} else if (layout->minor == 10) {
		frame->offset =
			(int64_t)gp_python_int(head, layout->frame.position) * INSTRUCTION_BYTES;
	} else {
		err = find_instructions(python, head, frame->code->address, &start);
		frame->offset = (int64_t)(gp_python_word(head, layout->frame.position) - start);
	}
	if (!err && frame->offset < -INSTRUCTION_BYTES)
		return -EAGAIN;
	return err;
}

static bool is_entry_from_c(const struct gp_python_layout *layout, const char *head)
{
	return layout->minor >= 12 && head[layout->frame.owner] >= FIRST_C_OWNER;
}

/* A generator that has just yielded has no caller either, but no longer runs. */
static bool may_be_outermost(const struct gp_python_layout *layout, const char *head)
{
	switch (layout->minor) {
	case 9:
		return head[layout->frame.state];
	case 10:
		return head[layout->frame.state] == EXECUTING;
	case 11:
		return head[layout->frame.owner] != GENERATOR_OWNER ||
		       head[-GENERATOR_STATE_BEFORE] == EXECUTING;
	default:
		return is_entry_from_c(layout, head);
	}
}

/* Returns 1 for a frame of the program, and 0 for one that the interpreter keeps for itself. */
static int read_frame(struct gp_python *python, struct gp_python_frame *frame)
{
	const struct gp_python_layout *layout = &python->layout;
	size_t before = layout->minor == 11 ? GENERATOR_STATE_BEFORE : 0;
	size_t bytes = GP_MAX(layout->frame.position + sizeof(uint64_t),
			      GP_MAX(layout->frame.owner, layout->frame.state) + 1);
	char room[GENERATOR_STATE_BEFORE + GP_PYTHON_HEAD_BYTES];
	const char *head = room + before;
	uint64_t code;
	int err = gp_memory_read_near(python->pid, &python->window, frame->caller - before, room,
				      before + bytes);

	if (err)
		return err;
	frame->address = frame->caller;
	frame->caller = gp_python_word(head, layout->frame.caller);
	frame->may_be_outermost = may_be_outermost(layout, head);
	if (is_entry_from_c(layout, head))
		return 0;
	code = gp_python_word(head, layout->frame.code) & ~CODE_TAG_BITS;
	frame->code = gp_python_code_at(&python->codes, layout, python->pid, code, frame->now_ns);
	if (!frame->code)
		return -EAGAIN;
	/* The glue that 3.13 puts round a call of __init__ has no source. */
	if (frame->code->lines.first_line <= 0)
		return 0;
	err = find_offset(python, head, frame);
	return err ? err : 1;
}

/* Before 3.12 a generator also runs without a caller for a moment, so a second look must agree. */
static bool is_outermost(struct gp_python *python, const struct gp_python_frame *frame)
{
	struct gp_python_frame again = { .caller = frame->address, .now_ns = frame->now_ns };
	bool can_change = python->pid != GP_OWN_MEMORY;

	if (!frame->may_be_outermost || !can_change || python->layout.minor >= 12)
		return frame->may_be_outermost;
	python->window.start = 0;
	return read_frame(python, &again) >= 0 && !again.caller && again.may_be_outermost;
}

int gp_python_next_frame(struct gp_python *python, struct gp_python_frame *frame)
{
	while (frame->caller) {
		int found = read_frame(python, frame);

		if (++frame->steps > MOST_STEPS)
			return -ELOOP;
		if (found)
			return found;
	}
	return frame->steps && !is_outermost(python, frame) ? -EAGAIN : 0;
}

int gp_python_first_frame(struct gp_python *python, uint64_t state, int64_t now_ns,
			  struct gp_python_frame *frame)
{
	uint64_t pointer;
	int err = read_word(python, state + python->layout.thread.frame, &pointer);

	*frame = (struct gp_python_frame){ .now_ns = now_ns };
	python->window.start = 0;
	if (!err)
		err = top_frame(python, pointer, &frame->caller);
	return err ? err : gp_python_next_frame(python, frame);
}
