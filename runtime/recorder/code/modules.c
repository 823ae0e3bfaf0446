#include "runtime/recorder/code/modules.h"

#include <stdlib.h>
#include <string.h>

#include "hdf5-schema/tables/thread_states.h"

#define MOST_MODULES 4096
#define MOST_KNOWN 65536
#define MOST_PYTHON_FUNCTIONS 32768
#define MOST_COPIED_BYTES (4 * GP_MIB)
#define MOST_SEGMENTS 8
/* Naming reads all of a file's symbols, so it waits this many times as long as it last took. */
#define NAMING_SHARE 2000

struct gp_module {
	struct gp_modules *owner;
	int64_t number;
	enum gp_origin origin;
	enum gp_service service;
	struct gp_binary binary;
	GElf_Phdr segments[MOST_SEGMENTS]; /* those with code */
	size_t segment_count;
	Dwarf_CFI *tables;
	struct gp_landmarks landmarks;
	bool has_landmarks;
	size_t users;
	struct gp_code *unnamed;
	size_t unnamed_count, unnamed_capacity;
	int64_t naming_due_ns;
};

struct build {
	uint64_t path_hash, identity_hash;
	struct gp_module *module;
};

struct known {
	int64_t module;
	uint64_t offset, address;
	struct gp_frame_rule rule;
	enum gp_service service;
};

struct gp_modules {
	struct gp_module_listener listener;
	struct gp_rowset builds, known;
};

static void add_module_row(const struct gp_modules *modules, int64_t number, const char *path,
			   const char *identity)
{
	struct gp_store *store = modules->listener.store;

	pthread_mutex_lock(modules->listener.lock);
	gp_store_put(store, GP_TABLE_MODULE,
		     &(struct gp_module_row){ number, gp_names_add(&store->names, path),
					      gp_names_add(&store->names, identity) });
	pthread_mutex_unlock(modules->listener.lock);
}

struct gp_modules *gp_modules_new(struct gp_module_listener listener)
{
	static const char *const marks[GP_MARK_COUNT] = {
		[GP_MARK_UNKNOWN] = "[unknown]",
		[GP_MARK_NO_CALLERS] = "[unknown callers]",
		[GP_MARK_FOLDED] = "[folded]",
		[GP_MARK_KERNEL] = GP_SYSTEM_CALL_MARK,
	};
	struct gp_modules *modules = malloc(sizeof(*modules));

	if (!modules)
		return NULL;
	*modules = (struct gp_modules){
		.listener = listener,
		.builds = GP_ROWSET(struct build, module),
		.known = GP_ROWSET(struct known, address),
	};
	for (int mark = 0; mark < GP_MARK_COUNT; mark++)
		add_module_row(modules, mark, marks[mark], NULL);
	return modules;
}

void gp_modules_free(struct gp_modules *modules)
{
	if (!modules)
		return;
	gp_rowset_for_each(build, struct build, &modules->builds) {
		if (!build->module)
			continue;
		gp_landmarks_free(&build->module->landmarks);
		free(build->module->unnamed);
		free(build->module);
	}
	gp_rowset_free(&modules->builds);
	gp_rowset_free(&modules->known);
	free(modules);
}

static void name_new_addresses(struct gp_module *module)
{
	const struct gp_module_listener *listener = &module->owner->listener;

	if (!module->unnamed_count)
		return;
	gp_codes_sort(module->unnamed, module->unnamed_count);
	gp_binary_name(&module->binary, module->unnamed, module->unnamed_count);
	for (size_t i = 0; i < module->unnamed_count; i++) {
		struct gp_symbol_row row = { module->number, (int64_t)module->unnamed[i].address,
					     0 };

		pthread_mutex_lock(listener->lock);
		row.name = gp_names_add(&listener->store->names, module->unnamed[i].function);
		if (row.name &&
		    listener->store->tables[GP_TABLE_SYMBOL].count < GP_STORE_MOST_ROWS * 3 / 4)
			gp_store_put(listener->store, GP_TABLE_SYMBOL, &row);
		pthread_mutex_unlock(listener->lock);
	}
	module->unnamed_count = 0;
}

void gp_modules_name(struct gp_modules *modules)
{
	int64_t now_ns = gp_now_ns();

	gp_rowset_for_each(build, struct build, &modules->builds) {
		struct gp_module *module = build->module;
		int64_t cpu_ns;

		if (!module || !module->unnamed_count || now_ns < module->naming_due_ns)
			continue;
		cpu_ns = gp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		name_new_addresses(module);
		cpu_ns = gp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
		module->naming_due_ns = now_ns + NAMING_SHARE * cpu_ns;
	}
}

static void close_file(struct gp_module *module)
{
	if (module->tables)
		dwarf_cfi_end(module->tables);
	module->tables = NULL;
	gp_binary_close(&module->binary);
}

static void take_file(struct gp_module *module, const struct gp_binary *binary)
{
	GElf_Phdr segment;

	close_file(module);
	module->binary = *binary;
	if (module->origin == GP_ORIGIN_USER)
		gp_binary_let_go(&module->binary, MOST_COPIED_BYTES);
	module->tables = dwarf_getcfi_elf(module->binary.elf);
	module->segment_count = 0;
	for (int i = 0; gelf_getphdr(module->binary.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    module->segment_count < MOST_SEGMENTS)
			module->segments[module->segment_count++] = segment;
}

struct gp_module *gp_module_get(struct gp_modules *modules, const char *path,
				struct gp_binary *binary)
{
	const char *identity = binary->elf ? binary->identity : "";
	const struct build key = { gp_hash(path, strlen(path)), gp_hash(identity, strlen(identity)),
				   NULL };
	struct build *build = gp_rowset_touch(&modules->builds, &key, MOST_MODULES);
	struct gp_module *module = build ? build->module : NULL;

	if (build && !module && (module = build->module = calloc(1, sizeof(*module)))) {
		module->owner = modules;
		module->number = gp_module_number(gp_hash(&key, offsetof(struct build, module)));
		module->origin = gp_module_origin(path);
		module->service = gp_module_service(path);
		add_module_row(modules, module->number, path, identity);
	}
	if (module && binary->elf && !gp_binary_is_intact(&module->binary))
		take_file(module, binary);
	else
		gp_binary_close(binary);
	gp_module_hold(module);
	return module;
}

void gp_module_hold(struct gp_module *module)
{
	if (module)
		module->users++;
}

void gp_module_release(struct gp_module *module)
{
	if (!module || --module->users)
		return;
	name_new_addresses(module);
	close_file(module);
}

uint64_t gp_module_address(const struct gp_module *module, uint64_t offset)
{
	for (size_t i = 0; i < module->segment_count; i++) {
		const GElf_Phdr *segment = &module->segments[i];

		if (offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return 0;
}

const struct gp_landmarks *gp_module_landmarks(struct gp_module *module)
{
	if (!module->has_landmarks && gp_binary_is_intact(&module->binary)) {
		gp_landmarks_find(&module->landmarks, &module->binary);
		module->has_landmarks = true;
	}
	return &module->landmarks;
}

static void learn(struct gp_module *module, struct known *code)
{
	struct known *kept;

	code->address = gp_module_address(module, code->offset);
	code->rule = gp_frame_rule_at(module->tables, code->address);
	if (module->service != GP_SERVICE_SYSTEM)
		code->service = gp_landmarks_service(gp_module_landmarks(module), code->address);
	if (module->owner->known.count == MOST_KNOWN)
		gp_rowset_free(&module->owner->known);
	kept = gp_rowset_touch(&module->owner->known, code, MOST_KNOWN);
	if (kept)
		*kept = *code;
	if (gp_reserve(&module->unnamed, &module->unnamed_capacity, module->unnamed_count + 1,
		       sizeof(*module->unnamed)))
		module->unnamed[module->unnamed_count++] =
			(struct gp_code){ .address = code->address };
}

struct gp_code_frame gp_module_frame(const struct gp_module *module)
{
	if (!module)
		return (struct gp_code_frame){ .location = { GP_MARK_UNKNOWN, 0 } };
	return (struct gp_code_frame){ .location = { module->number, 0 },
				       .origin = module->origin,
				       .service = module->service };
}

struct gp_code_frame gp_module_locate(struct gp_module *module, uint64_t offset,
				      struct gp_frame_rule *rule)
{
	struct gp_code_frame frame = gp_module_frame(module);
	struct known code = { frame.location.module, offset, .rule = gp_frame_rule_at(NULL, 0) };
	const struct known *kept = NULL;

	if (module)
		kept = gp_rowset_find(&module->owner->known, &code);
	if (kept)
		code = *kept;
	else if (module && gp_binary_is_intact(&module->binary))
		learn(module, &code);
	*rule = code.rule;
	frame.location.address = frame.function_address = (int64_t)code.address;
	if (code.service)
		frame.service = code.service;
	return frame;
}

struct gp_code_frame gp_modules_python_frame(struct gp_modules *modules,
					     const struct gp_python_code *code, int line)
{
	struct gp_store *store = modules->listener.store;
	struct gp_rowset *functions = &store->tables[GP_TABLE_PYTHON_FUNCTION];
	struct gp_python_function_row row = { .module = gp_module_number(code->id) };
	struct gp_code_frame frame = { .location = { row.module, line },
				       .function_address = code->lines.first_line,
				       .origin = code->origin,
				       .activity = code->activity,
				       .only_wraps = code->only_wraps };

	pthread_mutex_lock(modules->listener.lock);
	if (!gp_rowset_find(functions, &row)) {
		if (functions->count < MOST_PYTHON_FUNCTIONS) {
			row.name = gp_names_add(&store->names, code->name);
			row.file = gp_names_add(&store->names, code->file);
		}
		if (row.name && row.file)
			gp_store_put(store, GP_TABLE_PYTHON_FUNCTION, &row);
		else
			frame = (struct gp_code_frame){ .location = { GP_MARK_FOLDED, 0 } };
	}
	pthread_mutex_unlock(modules->listener.lock);
	return frame;
}
