#include "runtime/recorder/processes/census.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/proc.h"
#include "runtime/recorder/processes/cgroup.h"

/* Recorders poll at the same moments, so one scan serves them all. */
#define FRESH_NS (2 * GP_MILLISECOND)
/* For a recorder that is scanning. After that it may be stopped. */
#define PATIENCE_NS (50 * GP_MILLISECOND)
#define FIRST_PAUSE_NS (GP_MILLISECOND / 4)

/* Changed under the lock, and read without it. A scan that dies halfway is simply made again. */
struct gp_census_book {
	_Atomic uint64_t namespaces;
	_Atomic int64_t scanned_ns;
	_Atomic int64_t scanning_since_ns; /* or 0 */

	/* As in struct gp_procscan. */
	_Atomic pid_t newest, settled;
	pid_t marked;
	int64_t marked_ns;

	_Atomic int64_t count; /* of all the entries that the ring has held */
	struct gp_census_entry ring[GP_CENSUS_ENTRIES];
};

uint32_t gp_census_hash(const char *socket_name)
{
	return socket_name ? (uint32_t)gp_hash(socket_name, strlen(socket_name)) : 0;
}

/* A task's container may have pids of its own, and may not read another's environment. */
static uint64_t own_namespaces(void)
{
	struct stat pids = { 0 }, users = { 0 };

	stat("/proc/self/ns/pid", &pids);
	stat("/proc/self/ns/user", &users);
	return (uint64_t)pids.st_ino << 32 | users.st_ino | 1ULL << 63;
}

static void set_once(_Atomic pid_t *pid, pid_t value)
{
	atomic_compare_exchange_strong(pid, &(pid_t){ 0 }, value);
}

void gp_census_join(struct gp_census *census, int memory_fd, pid_t starter)
{
	struct gp_census_book *book = MAP_FAILED;
	uint64_t own = own_namespaces(), theirs = 0;

	*census = (struct gp_census){ 0 };
	if (!ftruncate(memory_fd, sizeof(*book)))
		book = mmap(NULL, sizeof(*book), PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0);
	if (book == MAP_FAILED) {
		gp_close(&memory_fd);
		return;
	}
	*census = (struct gp_census){ book, memory_fd, 0 };
	if (!atomic_compare_exchange_strong(&book->namespaces, &theirs, own) && theirs != own) {
		gp_census_leave(census);
		return;
	}
	set_once(&book->settled, GP_MAX(starter, 1));
	set_once(&book->newest, GP_MAX(starter, 1));
}

void gp_census_leave(struct gp_census *census)
{
	if (!census->book)
		return;
	munmap(census->book, sizeof(*census->book));
	close(census->memory_fd);
	census->book = NULL;
}

static void note(void *context, pid_t pid)
{
	struct gp_census_book *book = context;
	struct gp_proc_stat stat;

	if (!gp_proc_stat(pid, &stat) || stat.zombie || stat.is_thread)
		return;
	book->ring[book->count % GP_CENSUS_ENTRIES] = (struct gp_census_entry){
		.pid = pid,
		.parent = stat.parent,
		.cgroup_task = gp_cgroup_task_of(pid),
		.socket_hash = gp_census_hash(gp_proc_socket_name(pid)),
	};
	book->count++;
}

static bool scan(struct gp_census_book *book)
{
	struct gp_procscan progress = { book->newest, book->settled, book->marked,
					book->marked_ns };

	if (!gp_procscan_try(&progress, gp_now_ns(), note, book))
		return false;
	book->settled = progress.settled;
	book->marked_ns = progress.marked_ns;
	book->marked = progress.marked;
	book->newest = progress.newest;
	book->scanned_ns = gp_now_ns();
	return true;
}

/* The kernel frees such a lock when its holder dies. */
static bool set_lock(const struct gp_census *census, short type)
{
	return !fcntl(census->memory_fd, F_SETLK, &(struct flock){ .l_type = type });
}

static bool scan_and_unlock(const struct gp_census *census)
{
	bool worked;

	census->book->scanning_since_ns = gp_now_ns();
	worked = scan(census->book);
	census->book->scanning_since_ns = 0;
	set_lock(census, F_UNLCK);
	return worked;
}

static bool bring_up_to_date(const struct gp_census *census)
{
	const struct gp_census_book *book = census->book;
	int64_t asked_ns = gp_now_ns();

	for (int64_t pause_ns = FIRST_PAUSE_NS; book->scanned_ns < asked_ns - FRESH_NS;
	     pause_ns *= 2) {
		int64_t since_ns = book->scanning_since_ns;

		if (set_lock(census, F_WRLCK))
			return scan_and_unlock(census);
		if (!since_ns || since_ns > asked_ns)
			since_ns = asked_ns;
		if (gp_now_ns() - since_ns > PATIENCE_NS)
			return false;
		gp_sleep_ns(pause_ns);
	}
	return true;
}

static bool is_overwritten(const struct gp_census_book *book, int64_t number)
{
	return book->count - number >= GP_CENSUS_ENTRIES;
}

bool gp_census_read(struct gp_census *census, struct gp_procscan *own, gp_census_visitor *visit,
		    void *context)
{
	const struct gp_census_book *book = census->book;
	int64_t first = census->read_count;
	struct gp_procscan covered;

	if (!book || !bring_up_to_date(census))
		return false;
	/* Before the count, since a scan raises these after it. */
	covered = (struct gp_procscan){ .newest = book->newest, .settled = book->settled };
	census->read_count = book->count;
	for (int64_t i = first; i < census->read_count; i++) {
		struct gp_census_entry entry = book->ring[i % GP_CENSUS_ENTRIES];

		atomic_thread_fence(memory_order_acquire);
		if (is_overwritten(book, i))
			return false;
		visit(context, &entry);
	}
	*own = covered;
	return true;
}
