#include "runtime/recorder/processes/procscan.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/text.h"
#include "runtime/protocol/mpi_calls.h"
#include "runtime/settings/env.h"
#include "runtime/settings/innermost.h"

#define ENVIRONMENT_MOST_BYTES (2 * GP_MIB)
/* Up to here, trying each new pid costs less than listing the processes of a crowded node. */
#define MOST_PIDS_TRIED 4096

pid_t gp_proc_newest_pid(void)
{
	char text[128];
	const char *last;

	gp_read_file("/proc/loadavg", text, sizeof(text));
	last = strrchr(gp_trim(text), ' ');
	return (pid_t)gp_count_or(last ? last + 1 : NULL, 0);
}

static void list_range(pid_t after, pid_t last, void (*consider)(void *context, pid_t pid),
		       void *context)
{
	DIR *listing = opendir("/proc");
	const struct dirent *entry;

	if (!listing)
		return;
	while ((entry = readdir(listing))) {
		int64_t pid = gp_count_or(entry->d_name, 0);

		if (pid > after && pid <= last)
			consider(context, (pid_t)pid);
	}
	closedir(listing);
}

bool gp_proc_exists(pid_t pid)
{
	return getpgid(pid) >= 0 || errno != ESRCH;
}

static void try_range(pid_t after, pid_t last, void (*consider)(void *context, pid_t pid),
		      void *context)
{
	for (pid_t pid = after + 1; pid <= last; pid++)
		if (gp_proc_exists(pid))
			consider(context, pid);
}

/* The pids after `after`, up to `last`. They may wrap around. */
static void scan_range(pid_t after, pid_t last, void (*consider)(void *context, pid_t pid),
		       void *context)
{
	if (last > after && last - after <= MOST_PIDS_TRIED) {
		try_range(after, last, consider, context);
	} else if (last > after) {
		list_range(after, last, consider, context);
	} else if (last < after) {
		list_range(after, INT32_MAX, consider, context);
		list_range(0, last, consider, context);
	}
}

bool gp_procscan_try(struct gp_procscan *scan, int64_t now_ns,
		     void (*consider)(void *context, pid_t pid), void *context)
{
	pid_t last = gp_proc_newest_pid();

	if (!last)
		return false;
	if (!scan->marked || now_ns - scan->marked_ns >= GP_SECOND_LOOK_NS) {
		if (scan->marked) {
			scan_range(scan->settled, scan->marked, consider, context);
			scan->settled = scan->marked;
		}
		scan->marked_ns = now_ns;
		scan->marked = last;
	}
	scan_range(scan->newest, last, consider, context);
	scan->newest = last;
	return true;
}

void gp_procscan(struct gp_procscan *scan, int64_t now_ns,
		 void (*consider)(void *context, pid_t pid), void *context)
{
	if (!gp_procscan_try(scan, now_ns, consider, context))
		list_range(0, INT32_MAX, consider, context);
}

struct gp_environ gp_environ_read(pid_t pid)
{
	static char data[ENVIRONMENT_MOST_BYTES];
	ssize_t bytes = gp_proc_read(pid, "environ", data, sizeof(data));

	return (struct gp_environ){ data, GP_MAX(bytes, 0) };
}

const char *gp_environ_get(struct gp_environ environment, const char *name)
{
	const char *entry = environment.data, *end = entry + environment.bytes, *entry_end;
	size_t length = strlen(name);

	for (; entry < end && (entry_end = memchr(entry, '\0', end - entry)); entry = entry_end + 1)
		if (!strncmp(entry, name, length) && entry[length] == '=')
			return entry + length + 1;
	return NULL;
}

const char *gp_proc_socket_name(pid_t pid)
{
	struct gp_environ environment = gp_environ_read(pid);
	const char *end = environment.data + environment.bytes;
	struct gp_innermost socket = { 0 };

	for (const char *entry = environment.data; entry < end; entry += strlen(entry) + 1)
		gp_innermost_offer(&socket, GP_ENV_SOCKET, entry);
	return socket.value;
}

bool gp_proc_is_stray(pid_t pid, const char *socket_name)
{
	const char *own = gp_proc_socket_name(pid);

	return own && !strcmp(own, socket_name);
}

bool gp_proc_table_is_full(pid_t pid)
{
	const struct dirent *entry;
	struct rlimit limit;
	rlim_t taken = STDERR_FILENO + 1;
	char path[64];
	DIR *listing;

	gp_format(path, sizeof(path), "/proc/%d/fd", pid);
	if (prlimit(pid, RLIMIT_NOFILE, NULL, &limit))
		return false;
	listing = opendir(path);
	if (!listing)
		return false;
	while ((entry = readdir(listing))) {
		rlim_t fd = gp_count_or(entry->d_name, 0);

		taken += fd > STDERR_FILENO && fd < limit.rlim_cur;
	}
	closedir(listing);
	return taken >= limit.rlim_cur;
}

struct gp_mappings gp_mappings_read(FILE *maps)
{
	struct gp_mappings found = { 0 };
	char line[PATH_MAX + 128];
	bool reached_stack = false;

	while (fgets(line, sizeof(line), maps)) {
		const char *name = gp_base_name(line);

		found.gpu |= gp_ends_with(line, "/dev/nvidia-uvm\n");
		found.mpi_wrappers |= gp_starts_with(name, GP_MPI_LIBRARY_NAME);
		found.mpi |= gp_starts_with(name, "libmpi.") || gp_starts_with(name, "libmpi_") ||
			     gp_starts_with(name, "libmpich");
		reached_stack |= gp_ends_with(line, "[stack]\n");
	}
	/* An exit or an exec cuts the list short, and our wrappers come after the MPI library. */
	found.mpi &= reached_stack;
	return found;
}

struct gp_mappings gp_proc_mappings(pid_t pid)
{
	struct gp_mappings found = { 0 };
	char path[64];
	FILE *maps;

	gp_format(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return found;
	found = gp_mappings_read(maps);
	fclose(maps);
	return found;
}
