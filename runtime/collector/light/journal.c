#include "runtime/collector/light/journal.h"

#include <pthread.h>

#include "runtime/collector/core/flusher.h"

#define WAKING_ENTRIES 8192
#define MOST_ENTRIES (1 << 20)
#define LOCK_WAIT_NS (500 * GP_MILLISECOND)

/* It is held for nanoseconds, so a thread that finds it taken should spin before it sleeps. */
GP_HOT_DATA static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
GP_HOT_DATA static struct gp_entries journal;
GP_HOT_DATA static uint64_t last_number;

GP_HOT void gp_light_lock(void)
{
	pthread_mutex_lock(&lock);
}

GP_HOT void gp_light_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

bool gp_light_lock_soon(void)
{
	return gp_lock_within(&lock, LOCK_WAIT_NS);
}

GP_RARE static bool make_room(void)
{
	return journal.count < MOST_ENTRIES &&
	       gp_reserve(&journal.all, &journal.capacity, journal.count + 1, sizeof(*journal.all));
}

/* The flusher's CPU read this memory last, and an unlock would wait until that has let go of it. */
static void prefetch_to_write(const struct gp_entry *entry)
{
#ifdef __x86_64__
	/* For baseline x86-64, the builtin fetches only to read. */
	__asm__ volatile("prefetchw %0" : : "m"(*(const char *)entry));
#else
	__builtin_prefetch(entry, 1);
#endif
}

GP_HOT uint64_t gp_journal_add_blank(struct gp_entry **entry)
{
	static struct gp_entry lost;

	if (journal.count == journal.capacity && !make_room()) {
		gp_count_loss(GP_LOSS_BACKLOG, 1);
		*entry = &lost;
		return 0;
	}
	*entry = &journal.all[journal.count++];
	if (journal.count == WAKING_ENTRIES)
		gp_flusher_wake();
	prefetch_to_write(journal.all + GP_MIN(journal.count + 1, journal.capacity - 1));
	return ++last_number;
}

GP_HOT uint64_t gp_journal_add(const struct gp_entry *entry)
{
	struct gp_entry *blank;
	uint64_t number = gp_journal_add_blank(&blank);

	*blank = *entry;
	return number;
}

void gp_journal_take(struct gp_entries *entries)
{
	struct gp_entries taken = journal;

	journal = *entries;
	*entries = taken;
}

GP_HOT void gp_journal_tell(const struct gp_entry *entry)
{
	gp_light_lock();
	gp_journal_add(entry);
	gp_light_unlock();
}
