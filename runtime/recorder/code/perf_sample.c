#include "runtime/recorder/code/perf_sample.h"

#include <string.h>

#include "base/text.h"

struct gp_cursor gp_perf_user_cursor(const uint64_t *user)
{
	const uint64_t *registers = user + 1;
	const uint64_t *stack = registers + __builtin_popcountll(GP_SAMPLE_REGISTERS);
	struct gp_cursor cursor = { 0 };
	uint64_t abi = user[0];

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return cursor;
	cursor.pc = registers[GP_SAMPLE_PC_AT];
	if (abi != PERF_SAMPLE_REGS_ABI_64 || !stack[0])
		return cursor;
	cursor.fp = registers[GP_SAMPLE_FP_AT];
	cursor.sp = cursor.stack_start = registers[GP_SAMPLE_SP_AT];
#ifdef GP_SAMPLE_LINK_AT
	cursor.link = registers[GP_SAMPLE_LINK_AT];
#endif
	cursor.stack = (const char *)&stack[1];
	cursor.stack_bytes = GP_MIN(stack[0], stack[1 + stack[0] / sizeof(*stack)]);
	return cursor;
}

struct gp_cursor gp_perf_sample_cursor(const struct gp_perf_sample *sample)
{
	if (GP_SAMPLE_REGISTERS == 0)
		return (struct gp_cursor){ .pc = sample->pc };
	return gp_perf_user_cursor(sample->user);
}

int gp_perf_explain_refusal(int error)
{
	char level[16] = "";

	gp_read_file("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level));
	if (error != EACCES && error != EPERM)
		return gp_fail(-error, "cannot open perf events: %s", strerror(error));
	if (gp_count_or(gp_trim(level), 0) > 2)
		return gp_fail(-error,
			       "kernel.perf_event_paranoid is %s, and sampling needs 2 or less",
			       level);
	return gp_fail(-error, "a seccomp filter or security module forbids perf_event_open");
}
