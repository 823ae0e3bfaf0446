/*
 * /proc says whether a thread runs. If it does not, /proc also has its stack pointer; if it does, a
 * probe gets that. Python's frames come from the interpreter's own lists in either case, and the
 * native frames then only say what the innermost Python line has called.
 */
#include "runtime/recorder/stacks/reading.h"

#include <string.h>

#include "base/text.h"
#include "runtime/recorder/code/unwind.h"

#define PROBE_RETRY_NS (10 * GP_SECOND)
/* A process is closed for a moment as it starts and ends, and a script runs between its commands.
 */
#define WORTH_A_REMARK_NS GP_SECOND
/* Yama logs each refusal, so a process that stays closed is asked less and less often. */
#define LONGEST_RETRY_NS (60 * GP_SECOND)
/* A process's maps are read again at most once in this many times what that costs. */
#define MAPS_SHARE 20000
#define MAPS_SHARE_WHEN_STALE 100
#define MAPS_PERIOD_NS GP_SECOND

static void read_maps_if_due(struct gp_reader *reader, struct gp_watched_process *process,
			     bool seem_stale)
{
	int64_t pause_ns = GP_MAX(MAPS_PERIOD_NS, MAPS_SHARE * process->maps_cost_ns);
	int64_t now_ns = gp_now_ns(), before_ns;

	if (seem_stale)
		pause_ns = MAPS_SHARE_WHEN_STALE * process->maps_cost_ns;
	if (process->maps_read_ns && now_ns - process->maps_read_ns < pause_ns)
		return;
	before_ns = gp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	gp_space_reread(reader->watched->spaces, process->news.pid);
	process->maps_cost_ns = gp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	process->maps_read_ns = now_ns;
}

static const char *why_closed(void)
{
	char scope[16];

	gp_read_file("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof(scope));
	if (*scope == '2' || *scope == '3')
		return "kernel.yama.ptrace_scope is above 1";
	if (*scope == '1')
		return "kernel.yama.ptrace_scope is 1, and it is linked statically, lost gpuprof's "
		       "LD_PRELOAD, has its own process ids or named another tracer";
	return "it changed its user, has capabilities or is not dumpable";
}

static void note_closed(struct gp_reader *reader, struct gp_watched_process *process)
{
	int64_t now_ns = gp_now_ns(), closed_ns;

	if (!process->closed_since_ns)
		process->closed_since_ns = now_ns;
	closed_ns = now_ns - process->closed_since_ns;
	process->retry_ns = now_ns + GP_MIN(closed_ns / 2 + 1, LONGEST_RETRY_NS);
	if (closed_ns < WORTH_A_REMARK_NS)
		return;
	gp_error_set("no Python frames and no stacks of waiting threads, as the process may not be "
		     "read: %s",
		     why_closed());
	gp_ledger_remark(reader->ledger, process->news.process, GP_REMARK_CLOSED_PROCESS,
			 gp_error());
}

static int read_wait(struct gp_reader *reader, struct gp_watched_process *process,
		     struct gp_thread_files *files, struct gp_wait *wait)
{
	int err = -EPERM;

	if (gp_now_ns() >= process->retry_ns) {
		err = gp_wait_read(wait, files);
		if (err == -EPERM)
			note_closed(reader, process);
		else
			process->closed_since_ns = 0;
	}
	if (err && gp_wait_read_roughly(wait, files))
		return -ESRCH;
	return err;
}

static bool arm_probe(struct gp_reader *reader, struct gp_watched_thread *thread)
{
	if (!thread->probe && reader->watched->probes == GP_MOST_PROBES) {
		gp_format(reader->probe_fault, sizeof(reader->probe_fault),
			  "the task has over %d of them", GP_MOST_PROBES);
	} else if (!thread->probe && gp_now_ns() >= reader->no_probes_until_ns) {
		thread->probe = gp_probe_open(thread->id);
		reader->watched->probes += thread->probe != NULL;
		/* A thread that is just ending is refused too. */
		if (!thread->probe && errno != ESRCH) {
			if (*reader->probe_fault)
				reader->no_probes_until_ns = gp_now_ns() + PROBE_RETRY_NS;
			GP_SET_TEXT(reader->probe_fault, gp_error());
		}
	}
	if (thread->probe)
		gp_probe_arm(thread->probe);
	return thread->probe;
}

static void note_unprobed(struct gp_reader *reader, const struct gp_watched_thread *thread)
{
	reader->unprobed_ns += reader->time_ns - thread->counted_ns;
	if (reader->unprobed_ns < WORTH_A_REMARK_NS || !*reader->probe_fault)
		return;
	gp_error_set("no native stacks of running threads: %s", reader->probe_fault);
	gp_ledger_remark(reader->ledger, GP_WHOLE_TASK, GP_REMARK_NO_PROBES, gp_error());
}

static enum gp_unwound unwind(struct gp_reader *reader, struct gp_watched_process *process,
			      struct gp_cursor cursor, bool has_python)
{
	enum gp_unwinding how_far = has_python ? GP_UNWIND_TO_RUNTIME : GP_UNWIND_ALL;
	struct gp_spaces *spaces = reader->watched->spaces;
	enum gp_unwound result =
		gp_unwind(spaces, process->news.pid, cursor, how_far, &reader->stack);
	int64_t read_before_ns = process->maps_read_ns;

	if (result != GP_UNWOUND_UNMAPPED)
		return result;
	read_maps_if_due(reader, process, true);
	if (process->maps_read_ns == read_before_ns)
		return result;
	return gp_unwind(spaces, process->news.pid, cursor, how_far, &reader->stack);
}

static void complete_stack(struct gp_reader *reader, enum gp_unwound result)
{
	enum gp_service service;

	if (reader->python.depth) {
		/* That frame only says which library the unwinding stopped in. */
		reader->stack.depth -= result == GP_UNWOUND_AS_ASKED;
		gp_code_stack_add_callers(&reader->stack, &reader->python);
	} else {
		gp_unwound_mark(&reader->stack, result);
	}
	service = gp_code_stack_trim(&reader->stack);
	if (service == GP_SERVICE_GPU_WAIT)
		reader->state = GP_THREAD_GPU;
	else if (service == GP_SERVICE_MPI)
		reader->state = GP_THREAD_MPI;
}

static enum gp_reading read_blocked(struct gp_reader *reader, struct gp_watched_process *process,
				    struct gp_thread_files *files, const struct gp_wait *wait,
				    bool has_python)
{
	struct gp_cursor cursor = {
		.pc = wait->pc, .sp = wait->sp, .pid = process->news.pid, .window = &reader->window
	};
	enum gp_unwound result = GP_UNWOUND_LOST;

	reader->window.start = 0;
	if (wait->pc) {
		result = unwind(reader, process, cursor, has_python);
		if (!gp_wait_lasts(wait, files))
			return GP_READING_TORN;
	}
	complete_stack(reader, result);
	return GP_READING_TAKEN;
}

static bool python_is_unchanged(struct gp_reader *reader, pid_t pid, pid_t thread)
{
	const struct gp_code_stack *before = &reader->python, *now = &reader->python_again;

	if (gp_interpreters_read(reader->watched->interpreters, pid, thread,
				 &reader->python_again) ||
	    now->depth != before->depth)
		return false;
	for (size_t i = 0; i < now->depth; i++)
		if (memcmp(&now->frames[i].location, &before->frames[i].location,
			   sizeof(struct gp_location)) != 0)
			return false;
	return true;
}

/* Under a Python line, native frames are worth their cost only to tell CUDA's and MPI's spinning.
 */
static bool wants_probe(struct gp_reader *reader, const struct gp_watched_process *process)
{
	return !reader->python.depth || process->news.uses_gpu ||
	       gp_space_has_mpi(reader->watched->spaces, process->news.pid);
}

/* In a library that spins through the kernel, a call that was just made is likely its own. */
static bool was_in_kernel(const struct gp_reader *reader, enum gp_probe_result probed)
{
	if (probed != GP_PROBE_SAMPLED)
		return probed == GP_PROBE_IN_KERNEL;
	return reader->probed.follows_system_call && !gp_code_stack_may_spin(&reader->stack);
}

static enum gp_reading complete_native(struct gp_reader *reader, enum gp_probe_result probed,
				       enum gp_unwound result)
{
	if (probed == GP_PROBE_NOT_RUN)
		return GP_READING_NOT_RUN;
	if (was_in_kernel(reader, probed)) {
		reader->stack.depth = 0;
		result = GP_UNWOUND_LOST;
		gp_code_stack_add_mark(&reader->stack, GP_MARK_KERNEL);
	}
	complete_stack(reader, result);
	return GP_READING_TAKEN;
}

static enum gp_reading read_running(struct gp_reader *reader, struct gp_watched_process *process,
				    struct gp_watched_thread *thread, bool has_python)
{
	bool is_armed = wants_probe(reader, process) && arm_probe(reader, thread);
	enum gp_probe_result probed = GP_PROBE_NOT_RUN;
	enum gp_unwound result = GP_UNWOUND_LOST;

	if (is_armed) {
		gp_probe_await(thread->probe);
		probed = gp_probe_take(thread->probe, &reader->probed);
	}
	if (probed == GP_PROBE_SAMPLED)
		result = unwind(reader, process, reader->probed.cursor, has_python);

	if (reader->python.depth) {
		bool has_frames = reader->stack.depth > (result == GP_UNWOUND_AS_ASKED);

		/* The probe came a moment later, and counts only if the line is still the same. */
		if (!has_frames || !python_is_unchanged(reader, process->news.pid, thread->id)) {
			reader->stack.depth = 0;
			result = GP_UNWOUND_LOST;
		}
	} else if (is_armed) {
		if (probed == GP_PROBE_SAMPLED)
			reader->time_ns = reader->probed.time_ns;
		return complete_native(reader, probed, result);
	} else {
		note_unprobed(reader, thread);
	}
	complete_stack(reader, result);
	return GP_READING_TAKEN;
}

enum gp_reading gp_read_thread(struct gp_reader *reader, struct gp_watched_process *process,
			       struct gp_watched_thread *thread)
{
	struct gp_wait wait;
	int err;

	read_maps_if_due(reader, process, false);
	err = read_wait(reader, process, &thread->files, &wait);
	if (err == -ESRCH)
		return GP_READING_ENDED;
	reader->time_ns = gp_now_ns();
	reader->state = wait.state;
	thread->on_cpu = wait.state == GP_THREAD_RUNNING;
	reader->stack.depth = reader->python.depth = 0;
	if (err != -EPERM)
		err = gp_interpreters_read(reader->watched->interpreters, process->news.pid,
					   thread->id, &reader->python);
	thread->lacks_python = !err && !reader->python.depth;
	if (err == -EAGAIN) {
		read_maps_if_due(reader, process, true);
		return GP_READING_TORN;
	}
	if (err == -ENOTSUP) {
		gp_error_set("native frames alone: %s", gp_error());
		gp_ledger_remark(reader->ledger, process->news.process, GP_REMARK_UNKNOWN_PYTHON,
				 gp_error());
	}
	if (wait.state != GP_THREAD_RUNNING)
		return read_blocked(reader, process, &thread->files, &wait, !err);
	return read_running(reader, process, thread, !err);
}

enum gp_reading gp_read_queued_thread(struct gp_reader *reader, struct gp_watched_process *process,
				      struct gp_watched_thread *thread)
{
	enum gp_probe_result probed = gp_probe_take(thread->probe, &reader->probed);
	enum gp_unwound result = GP_UNWOUND_LOST;

	reader->time_ns = thread->queued_ns;
	reader->state = GP_THREAD_RUNNING;
	reader->stack.depth = reader->python.depth = 0;
	if (probed == GP_PROBE_SAMPLED)
		result = unwind(reader, process, reader->probed.cursor, thread->lacks_python);
	return complete_native(reader, probed, result);
}
