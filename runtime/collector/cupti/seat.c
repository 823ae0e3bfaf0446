/*
 * Every copy of CUPTI, under any name or as part of a program, asks cuGetExportTable() for the
 * driver's table of callbacks, and takes the seat through that. Our copy gets a duplicate of the
 * table, which passes each call on and notes the handle that the seat is held by.
 *
 * CUPTI 13 asks for the seat only once. If the program uses our copy after we have freed its seat,
 * we take that again for it, since it crashes when the driver refuses its handle.
 */
#include "runtime/collector/cupti/seat.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/objects.h"
#include "base/text.h"
#include "runtime/vendor/cuda.h"

#define MOST_ENTRIES 128

/* Arguments that we do not know are passed on as words. */
typedef int taker(uint32_t *handle, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
typedef int leaver(uint32_t handle);
typedef int switcher(uintptr_t on, uint32_t handle, uintptr_t, uintptr_t);

static void (*on_wanted)(void);
static void *const *real_table;
static void *our_table[MOST_ENTRIES];
/* Where our copy keeps its handle, while it has the seat. */
static uint32_t *_Atomic held;
/* The same, while it only believes so. */
static uint32_t *_Atomic vacated;
/* What the driver calls in our copy, and with which word. */
static uintptr_t listener, listeners_word;
/* Our copy counts on callbacks that a new seat would lack. */
static _Atomic bool is_out_of_step;
/* About the standing callback from inside launches. */
static _Atomic bool wants_launches, launches_are_muted;

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through later. */
static int note_taken(int result, uint32_t *handle, uintptr_t function, uintptr_t word)
{
	if (result)
		return result;
	listener = function;
	listeners_word = word;
	held = handle;
	return 0;
}

static int take(uint32_t *handle, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e)
{
	return note_taken(((taker *)real_table[GP_SEAT_TAKE])(handle, a, b, c, d, e), handle, a, b);
}

static int take_by_name(uint32_t *handle, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
			uintptr_t e)
{
	return note_taken(((taker *)real_table[GP_SEAT_TAKE_BY_NAME])(handle, a, b, c, d, e),
			  handle, a, b);
}

static int leave(uint32_t handle)
{
	held = NULL;
	return ((leaver *)real_table[GP_SEAT_LEAVE])(handle);
}

bool gp_seat_return(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	if (!vacated)
		return true;
	pthread_mutex_lock(&lock);
	if (vacated && !is_out_of_step && !take(vacated, listener, listeners_word, 0, 0, 0))
		vacated = NULL;
	pthread_mutex_unlock(&lock);
	return !vacated;
}

static void switch_launches(bool on)
{
	const uint32_t *handle = held;

	if (handle)
		((switcher *)real_table[GP_SEAT_SWITCH_CALLBACK])(
			on, *handle, GP_SEAT_LAUNCH_DOMAIN, GP_SEAT_STANDING_LAUNCH_CALLBACK);
}

void gp_seat_mute_launches(void)
{
	if (wants_launches && !atomic_exchange(&launches_are_muted, true))
		switch_launches(false);
}

void gp_seat_unmute_launches(void)
{
	if (atomic_exchange(&launches_are_muted, false))
		switch_launches(true);
}

/* The program may count with our copy, which takes no hand-over. */
static void note_switch(int place, bool on, uint32_t domain, uint32_t id)
{
	if (place != GP_SEAT_SWITCH_ALL && domain != GP_SEAT_LAUNCH_DOMAIN)
		return;
	gp_seat_unmute_launches();
	if (place == GP_SEAT_SWITCH_CALLBACK && id == GP_SEAT_STANDING_LAUNCH_CALLBACK)
		wants_launches = on;
}

static int pass_switch(int place, uintptr_t on, uint32_t handle, uintptr_t a, uintptr_t b)
{
	if (!gp_seat_return()) {
		is_out_of_step = true;
		return 0;
	}
	if (!handle && held)
		handle = *held;
	note_switch(place, (uint32_t)on, (uint32_t)a, (uint32_t)b);
	return ((switcher *)real_table[place])(on, handle, a, b);
}

#define SWITCHES(F) F(CALLBACK) F(DOMAIN) F(ALL) F(OPTION)
#define DEFINE_SWITCH(what)                                                               \
	static int switch_##what(uintptr_t on, uint32_t handle, uintptr_t a, uintptr_t b) \
	{                                                                                 \
		return pass_switch(GP_SEAT_SWITCH_##what, on, handle, a, b);              \
	}
#define PLACE_SWITCH(what) replace(GP_SEAT_SWITCH_##what, switch_##what);
SWITCHES(DEFINE_SWITCH)

static void replace(int place, void *function)
{
	if (our_table[place])
		our_table[place] = function;
}

/* A table of a size that we do not expect is given as it is. */
static const void *duplicate(const void *table)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	size_t bytes = *(const size_t *)table, entries = bytes / sizeof(void *);

	if (entries <= GP_SEAT_SWITCH_ALL || bytes > sizeof(our_table))
		return table;
	pthread_mutex_lock(&lock);
	if (!real_table) {
		real_table = table;
		memcpy(our_table, table, bytes);
		replace(GP_SEAT_TAKE, take);
		replace(GP_SEAT_TAKE_BY_NAME, take_by_name);
		replace(GP_SEAT_LEAVE, leave);
		SWITCHES(PLACE_SWITCH)
	}
	pthread_mutex_unlock(&lock);
	return our_table;
}

/* These ask too, on behalf of a CUPTI that has the seat already. */
static bool is_helper(const void *caller)
{
	Dl_info object;

	return dladdr(caller, &object) &&
	       gp_list_matches("libnvperf*,libcheckpoint*", gp_base_name(object.dli_fname));
}

static CUresult hooked_cuGetExportTable(const void **table, const CUuuid *id)
{
	const void *caller = __builtin_return_address(0);
	CUresult result = gp_vendor.cuGetExportTable(table, id);

	if (result || memcmp(id->bytes, GP_CALLBACKS_TABLE_ID, sizeof(id->bytes)) != 0)
		return result;
	if (gp_objects_are_same(caller, (const void *)gp_vendor.cuptiActivityGetNextRecord))
		*table = duplicate(*table);
	else if (!is_helper(caller))
		on_wanted();
	return result;
}

void gp_seat_watch(void (*wanted)(void))
{
	static const struct gp_hook hook = { "cuGetExportTable",
					     (void (*)(void))hooked_cuGetExportTable, NULL };

	on_wanted = wanted;
	gp_objects_hook_exports(gp_vendor.driver, &hook, 1);
}

void gp_seat_vacate(bool is_finalized)
{
	uint32_t *handle = held;

	if (!handle)
		return;
	leave(*handle);
	/* So our copy does not give up the new owner's seat at exit. */
	*handle = 0;
	is_out_of_step = !is_finalized;
	vacated = handle;
}

void gp_seat_switch_runtime(bool on)
{
	const uint32_t *handle = held;

	if (handle)
		pass_switch(GP_SEAT_SWITCH_DOMAIN, on, *handle, GP_SEAT_RUNTIME_DOMAIN, 0);
}
