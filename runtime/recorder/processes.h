/* The processes under the task: who they are, their ranks, their CPU time and their memory. */
#ifndef GP_PROCESSES_H
#define GP_PROCESSES_H

#include "runtime/recorder/procscan.h"
#include "runtime/recorder/recorder.h"

void gp_processes_start(struct gp_recorder *recorder);
/* Returns false once the task's own process has gone. */
bool gp_processes_poll(struct gp_recorder *recorder);

/* Of the living processes; their I/O includes that of the children that they waited for. */
struct gp_usage {
	int64_t rss_bytes, read_bytes, written_bytes;
};
struct gp_usage gp_processes_usage(void);
bool gp_processes_use_gpu(void);

/* Gives a collector's process its number, or -1 if the task has too many. */
int gp_processes_greet(struct gp_recorder *recorder, pid_t pid, struct gp_environ greeting);
/* Records that the process with this number has started CUDA. */
void gp_processes_mark_gpu(struct gp_recorder *recorder, int number);
/* The number of the newest process with this pid, or -1 if it is not listed. */
int gp_processes_number(pid_t pid);
/* Brings the rows in the store up to date. */
void gp_processes_store(struct gp_recorder *recorder);
/* Records the processes that used a GPU out of our sight. */
void gp_processes_stop(struct gp_recorder *recorder);

#endif
