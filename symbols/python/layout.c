/*
 * Up to 3.12 the offsets are fixed for each minor version, and are listed here. From 3.13 on the
 * interpreter publishes them at the start of _PyRuntime, in a table whose own layout is fixed in
 * the same way. tests/local/python.bats reads a real interpreter of each version.
 */
#include "symbols/python/layout.h"

#include <string.h>

#include "base/memory.h"

#define OLDEST_MINOR 9
#define FIRST_WITH_TABLE 13
#define NEWEST_MINOR 14

const char *const gp_python_symbols[GP_PYTHON_SYMBOL_COUNT] = {
	[GP_PYTHON_RUNTIME] = "_PyRuntime",        [GP_PYTHON_VERSION] = "Py_Version",
	[GP_PYTHON_NEW_IN_3_10] = "PyGC_Enable",   [GP_PYTHON_NEW_IN_3_9] = "PyFrame_GetCode",
	[GP_PYTHON_ANY_CPYTHON] = "Py_GetVersion", [GP_PYTHON_ANY_PYPY] = "PyPy_GetVersion",
};

#define OBJECTS .type = 8, .size = 16, .string_state = 32, .string_kind_shift = 2

static const struct gp_python_layout fixed[FIRST_WITH_TABLE - OLDEST_MINOR] = {
	{ .first_interpreter = 32,
	  .first_thread = 8,
	  .thread = { .next = 8, .frame = 24, .pthread = 176 },
	  .frame = { .caller = 24, .code = 32, .position = 104, .state = 116 },
	  .code = { .file = 104, .name = 112, .first_line = 40, .line_table = 120 },
	  OBJECTS,
	  .ascii_text = 48,
	  .other_text = 72 },
	{ .first_interpreter = 32,
	  .first_thread = 8,
	  .thread = { .next = 8, .frame = 24, .pthread = 176 },
	  .frame = { .caller = 24, .code = 32, .position = 96, .state = 108 },
	  .code = { .file = 104, .name = 112, .first_line = 40, .line_table = 120 },
	  OBJECTS,
	  .ascii_text = 48,
	  .other_text = 72 },
	{ .first_interpreter = 40,
	  .first_thread = 16,
	  .thread = { .next = 8, .frame = 56, .pthread = 152, .native_id = 160 },
	  .frame_in_cframe = 8,
	  .frame = { .caller = 48, .code = 32, .position = 56, .owner = 69 },
	  .code = { .file = 112,
		    .name = 128,
		    .first_line = 72,
		    .line_table = 136,
		    .instructions = 184 },
	  OBJECTS,
	  .ascii_text = 48,
	  .other_text = 72 },
	{ .first_interpreter = 40,
	  .first_thread = 72,
	  .thread = { .next = 8, .frame = 56, .pthread = 136, .native_id = 144 },
	  .frame = { .caller = 8, .code = 0, .position = 56, .owner = 70 },
	  .code = { .file = 112,
		    .name = 128,
		    .first_line = 68,
		    .line_table = 136,
		    .instructions = 192 },
	  OBJECTS,
	  .ascii_text = 40,
	  .other_text = 56 },
};

#define TABLE_BYTES 768
#define TABLE_COOKIE "xdebugpy"
#define FREE_THREADED_AT 16
#define FIELD(name) offsetof(struct gp_python_layout, name)

/* Where _Py_DebugOffsets has each of our fields, in 3.13 and 3.14; 0 if it has not. */
static const struct {
	size_t field;
	bool is_in_head;
	uint16_t at[NEWEST_MINOR - FIRST_WITH_TABLE + 1];
} published[] = {
	{ FIELD(first_interpreter), false, { 40, 40 } },
	{ FIELD(next_interpreter), false, { 64, 64 } },
	{ FIELD(first_thread), false, { 72, 72 } },
	{ FIELD(thread.next), true, { 168, 192 } },
	{ FIELD(thread.frame), true, { 184, 208 } },
	{ FIELD(thread.pthread), true, { 192, 216 } },
	{ FIELD(thread.native_id), true, { 200, 224 } },
	{ FIELD(frame.caller), true, { 232, 256 } },
	{ FIELD(frame.code), true, { 240, 264 } },
	{ FIELD(frame.position), true, { 248, 272 } },
	{ FIELD(frame.owner), true, { 264, 288 } },
	{ FIELD(frame.copy_index), true, { 0, 304 } },
	{ FIELD(code.file), true, { 280, 320 } },
	{ FIELD(code.name), true, { 296, 336 } },
	{ FIELD(code.line_table), true, { 304, 344 } },
	{ FIELD(code.first_line), true, { 312, 352 } },
	{ FIELD(code.instructions), true, { 344, 384 } },
	{ FIELD(code.copies), true, { 0, 392 } },
	{ FIELD(type), true, { 360, 408 } },
	{ FIELD(size), true, { 520, 600 } },
	{ FIELD(string_state), true, { 544, 624 } },
	{ FIELD(ascii_text), true, { 560, 640 } },
};

static int read_published(struct gp_python_layout *layout, pid_t pid)
{
	uint64_t table[TABLE_BYTES / sizeof(uint64_t)];
	int err = gp_memory_read(pid, layout->runtime, table, sizeof(table));

	if (err)
		return err;
	if (memcmp(table, TABLE_COOKIE, strlen(TABLE_COOKIE)) != 0)
		return -EAGAIN;
	for (size_t i = 0; i < GP_COUNT(published); i++) {
		size_t at = published[i].at[layout->minor - FIRST_WITH_TABLE];
		uint64_t offset = at ? table[at / sizeof(*table)] : 0;

		if (published[i].is_in_head && offset > GP_PYTHON_HEAD_BYTES - sizeof(uint64_t))
			return gp_fail(-ENOTSUP, "this build of Python 3.%d has an unknown layout",
				       layout->minor);
		memcpy((char *)layout + published[i].field, &offset, sizeof(offset));
	}
	layout->other_text = layout->ascii_text + 2 * sizeof(uint64_t);
	layout->string_kind_shift = 2;
	/* There the first flag has a byte to itself. */
	if (layout->minor >= 14 && table[FREE_THREADED_AT / sizeof(*table)])
		layout->string_kind_shift = 8;
	return 0;
}

/* Py_Version came in 3.11. The two before it are told by functions that were new in them. */
static int find_minor(int *minor, pid_t pid, const uint64_t *symbols)
{
	uint64_t address = symbols[GP_PYTHON_VERSION], version = 0;
	int err = 0;

	if (address)
		err = gp_memory_read(pid, address, &version, sizeof(version));
	if (version >> 24 == 3)
		*minor = (int)(version >> 16 & 0xff);
	else if (!address && symbols[GP_PYTHON_NEW_IN_3_10])
		*minor = 10;
	else if (!address && symbols[GP_PYTHON_NEW_IN_3_9])
		*minor = 9;
	return err;
}

int gp_python_layout_find(struct gp_python_layout *layout, pid_t pid, const uint64_t *symbols)
{
	uint64_t runtime = symbols[GP_PYTHON_RUNTIME];
	int minor = 0, err = 0;

	if (!runtime && !symbols[GP_PYTHON_ANY_CPYTHON] && !symbols[GP_PYTHON_ANY_PYPY])
		return -ENOENT;
	if (runtime)
		err = find_minor(&minor, pid, symbols);
	if (err)
		return err;
	if (minor < OLDEST_MINOR || minor > NEWEST_MINOR)
		return gp_fail(-ENOTSUP, "its interpreter is not CPython 3.%d to 3.%d",
			       OLDEST_MINOR, NEWEST_MINOR);
	*layout = (struct gp_python_layout){ 0 };
	if (minor < FIRST_WITH_TABLE)
		*layout = fixed[minor - OLDEST_MINOR];
	layout->minor = minor;
	layout->runtime = runtime;
	return minor < FIRST_WITH_TABLE ? 0 : read_published(layout, pid);
}
