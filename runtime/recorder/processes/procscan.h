/* Finds the processes that have started since the last look, cheaply when there are none. */
#ifndef GP_PROCSCAN_H
#define GP_PROCSCAN_H

#include "base/base.h"
#include <stdio.h>

/*
 * A pid is handed out before /proc shows it, and a process has no environment during its exec. On
 * a busy node either can take long, so each pid gets a second look after at least this time.
 */
#define GP_SECOND_LOOK_NS (500 * GP_MILLISECOND)

struct gp_procscan {
	/* Pids up to `newest` have had one look, and those up to `settled` two. */
	pid_t newest, settled;
	pid_t marked; /* was the newest at `marked_ns` */
	int64_t marked_ns;
};
#define GP_PROCSCAN_AFTER(pid) ((struct gp_procscan){ .newest = (pid), .settled = (pid) })

/* Calls `consider` for each new pid, parents first. It may come twice, be a thread's, or be gone.
 */
void gp_procscan(struct gp_procscan *scan, int64_t now_ns,
		 void (*consider)(void *context, pid_t pid), void *context);
/* Where the newest pid is unknown, that considers every process. This then only returns false. */
bool gp_procscan_try(struct gp_procscan *scan, int64_t now_ns,
		     void (*consider)(void *context, pid_t pid), void *context);

/* 0 if the kernel does not tell. */
pid_t gp_proc_newest_pid(void);

/* Far cheaper than a look into /proc. True of zombies and threads too. */
bool gp_proc_exists(pid_t pid);

/* A process's environment as it was at exec: NUL-separated, in memory that the next call reuses.
 * For the main thread alone. */
struct gp_environ {
	const char *data;
	size_t bytes;
};
struct gp_environ gp_environ_read(pid_t pid);
const char *gp_environ_get(struct gp_environ environment, const char *name);

/* Of the task whose environment the process has, or NULL. It lasts as gp_environ_read()'s does. */
const char *gp_proc_socket_name(pid_t pid);
/* A daemon has lost its parent, but not the task's environment. The recorder has that too. */
bool gp_proc_is_stray(pid_t pid, const char *socket_name);
/* Whether the process has no free descriptor above 2. */
bool gp_proc_table_is_full(pid_t pid);

struct gp_mappings {
	bool gpu; /* it has a CUDA context */
	bool mpi, mpi_wrappers;
};
struct gp_mappings gp_mappings_read(FILE *maps);
struct gp_mappings gp_proc_mappings(pid_t pid);

#endif
