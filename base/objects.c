#include "base/objects.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers. */

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
{
	struct gp_objects *objects = context;
	char *path = strdup(info->dlpi_name ? info->dlpi_name : "");

	(void)size;
	if (path && gp_reserve(&objects->all, &objects->capacity, objects->count + 1,
			       sizeof(*objects->all)))
		objects->all[objects->count++] =
			(struct gp_object){ path, info->dlpi_addr, info->dlpi_phdr,
					    info->dlpi_phnum };
	else
		free(path);
	return 0;
}

struct gp_objects gp_objects_list(void)
{
	struct gp_objects objects = { 0 };

	dl_iterate_phdr(add_object, &objects);
	return objects;
}

void gp_objects_free(struct gp_objects *objects)
{
	for (size_t i = 0; i < objects->count; i++)
		free(objects->all[i].path);
	free(objects->all);
}

bool gp_objects_are_same(const void *one, const void *other)
{
	Dl_info first, second;

	return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

static const ElfW(Phdr) *
	find_segment(const struct gp_object *object, uint32_t type, uintptr_t address)
{
	for (const ElfW(Phdr) *segment = object->segments;
	     segment < object->segments + object->segment_count; segment++)
		if (segment->p_type == type &&
		    address - (object->base + segment->p_vaddr) < segment->p_memsz)
			return segment;
	return NULL;
}

/* The loader seals whole pages only. */
static bool is_sealed(const struct gp_object *object, uintptr_t address)
{
	const ElfW(Phdr) *sealed = find_segment(object, PT_GNU_RELRO, address);
	uintptr_t page_bytes = sysconf(_SC_PAGESIZE), page = address & -page_bytes;

	return sealed && page + page_bytes <= object->base + sealed->p_vaddr + sealed->p_memsz;
}

static void write_slot(const struct gp_object *object, uintptr_t slot, void (*function)(void))
{
	const ElfW(Phdr) *loaded = find_segment(object, PT_LOAD, slot);
	uintptr_t page_bytes = sysconf(_SC_PAGESIZE), page = slot & -page_bytes;
	bool unseal = is_sealed(object, slot);

	if (!loaded || !(loaded->p_flags & PF_W) ||
	    (unseal && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE)))
		return;
	__atomic_store_n((void (**)(void))slot, function, __ATOMIC_RELEASE);
	if (unseal)
		mprotect((void *)page, page_bytes, PROT_READ);
}

struct linking {
	const struct gp_object *object;
	void *handle;
	const ElfW(Dyn) * dynamic;
	const struct gp_hook *hooks;
	size_t hook_count;
};

static uintptr_t dynamic_value(const struct linking *linking, int64_t tag)
{
	for (const ElfW(Dyn) *entry = linking->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* Some loaders relocate these entries and some do not. */
static const void *dynamic_address(const struct linking *linking, int64_t tag)
{
	uintptr_t value = dynamic_value(linking, tag), base = linking->object->base;

	return (const void *)(value && value < base ? base + value : value);
}

/* An object's look-ups go through the global scope first, and then through its own. */
static bool uses_original(const struct linking *linking, const struct gp_hook *hook)
{
	const void *found;

	if (!hook->original)
		return true;
	found = dlsym(RTLD_DEFAULT, hook->name);
	if (!found)
		found = dlsym(linking->handle, hook->name);
	return found == hook->original;
}

static void hook_relocations(const struct linking *linking, int64_t table_tag, int64_t size_tag,
			     size_t first)
{
	const ElfW(Rela) *relocations = dynamic_address(linking, table_tag);
	const ElfW(Sym) *symbols = dynamic_address(linking, DT_SYMTAB);
	const char *strings = dynamic_address(linking, DT_STRTAB);
	size_t count = dynamic_value(linking, size_tag) / sizeof(*relocations);

	for (size_t i = first; relocations && symbols && strings && i < count; i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];

		if (symbol == symbols || symbol->st_shndx != SHN_UNDEF || relocations[i].r_addend)
			continue;
		for (size_t h = 0; h < linking->hook_count; h++)
			if (!strcmp(strings + symbol->st_name, linking->hooks[h].name) &&
			    uses_original(linking, &linking->hooks[h]))
				write_slot(linking->object,
					   linking->object->base + relocations[i].r_offset,
					   linking->hooks[h].replacement);
	}
}

static bool holds(const struct gp_object *object, const void *address)
{
	return find_segment(object, PT_LOAD, (uintptr_t)address);
}

bool gp_objects_is_variable(const void *word, const void *neighbour)
{
	struct gp_objects objects = gp_objects_list();
	uintptr_t address = (uintptr_t)word;
	bool is_variable = false;

	for (size_t at = 0; at < objects.count; at++) {
		const struct gp_object *object = &objects.all[at];
		const ElfW(Phdr) *segment = find_segment(object, PT_LOAD, address);

		if (segment && holds(object, neighbour))
			is_variable = (segment->p_flags & PF_W) && !is_sealed(object, address);
	}
	gp_objects_free(&objects);
	return is_variable && address % sizeof(void *) == 0;
}

/* A library that wraps execv() by calling execve() would come back to us for ever. */
static bool is_exempt(const struct gp_object *object, void *handle, const struct gp_hook *hooks,
		      size_t count)
{
	for (size_t i = 0; *object->path && i < count; i++)
		if (holds(object, dlsym(handle, hooks[i].name)))
			return true;
	return holds(object, (const void *)is_exempt);
}

void gp_objects_hook(const struct gp_hook *hooks, size_t count)
{
	struct gp_objects objects = gp_objects_list();

	for (const struct gp_object *object = objects.all; object < objects.all + objects.count;
	     object++) {
		/* This waits until another thread has finished loading it, and keeps it loaded. */
		void *handle = dlopen(*object->path ? object->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
		struct link_map *map;

		if (!handle)
			continue;
		if (!dlinfo(handle, RTLD_DI_LINKMAP, &map) && map->l_addr == object->base &&
		    map->l_ld && !is_exempt(object, handle, hooks, count)) {
			struct linking linking = { object, handle, map->l_ld, hooks, count };

			if (dynamic_value(&linking, DT_PLTREL) == DT_RELA)
				hook_relocations(&linking, DT_JMPREL, DT_PLTRELSZ, 0);
			hook_relocations(&linking, DT_RELA, DT_RELASZ,
					 dynamic_value(&linking, DT_RELACOUNT));
		}
		dlclose(handle);
	}
	gp_objects_free(&objects);
}

/* Changes a word of the object's own tables, which the loader keeps read-only. */
static void write_table(const struct gp_object *object, ElfW(Xword) * word, ElfW(Xword) value)
{
	const ElfW(Phdr) *segment = find_segment(object, PT_LOAD, (uintptr_t)word);
	uintptr_t page_bytes = sysconf(_SC_PAGESIZE);
	void *page = (void *)((uintptr_t)word & -page_bytes);
	int usual = PROT_READ;

	if (!segment)
		return;
	if ((segment->p_flags & PF_W) && !is_sealed(object, (uintptr_t)word))
		usual |= PROT_WRITE;
	if (segment->p_flags & PF_X)
		usual |= PROT_EXEC;
	if (mprotect(page, page_bytes, usual | PROT_WRITE))
		return;
	__atomic_store_n(word, value, __ATOMIC_RELEASE);
	mprotect(page, page_bytes, usual);
}

/* The symbol that defines the function at `address`, or one of them if it has several names. */
static ElfW(Sym) * symbol_at(const void *address)
{
	ElfW(Sym) *symbol = NULL;
	Dl_info found;

	if (!address || !dladdr1(address, &found, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
	    found.dli_saddr != address || symbol->st_shndx == SHN_UNDEF)
		return NULL;
	return symbol;
}

/* Each name that is redirected uncovers the function's next. */
static void hook_export(const struct gp_object *object, const void *original,
			void (*replacement)(void))
{
	ElfW(Sym) * symbol, *done = NULL;

	while ((symbol = symbol_at(original)) && symbol != done) {
		write_table(object, &symbol->st_value, (uintptr_t)replacement - object->base);
		done = symbol;
	}
}

void gp_objects_hook_exports(void *library, const struct gp_hook *hooks, size_t count)
{
	struct gp_objects objects = gp_objects_list();

	for (size_t i = 0; i < count; i++) {
		const void *original = dlsym(library, hooks[i].name);

		for (size_t at = 0; at < objects.count; at++)
			if (holds(&objects.all[at], original))
				hook_export(&objects.all[at], original, hooks[i].replacement);
	}
	gp_objects_free(&objects);
}

/* The loader compares a wanted name with the soname itself. Without its first letter, none fits. */
void gp_objects_hide_soname(void *library)
{
	struct gp_objects objects;
	struct link_map *map;

	if (dlinfo(library, RTLD_DI_LINKMAP, &map))
		return;
	objects = gp_objects_list();
	for (ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
		for (size_t at = 0; entry->d_tag == DT_SONAME && at < objects.count; at++)
			if (holds(&objects.all[at], entry))
				write_table(&objects.all[at], &entry->d_un.d_val,
					    entry->d_un.d_val + 1);
	gp_objects_free(&objects);
}

/* NOLINTEND(performance-no-int-to-ptr) */
