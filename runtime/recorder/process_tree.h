/* What the files behind processes.h share. */
#ifndef GP_PROCESS_TREE_H
#define GP_PROCESS_TREE_H

#include "runtime/recorder/processes.h"
#include "runtime/settings/ranks.h"

struct gp_process {
	struct gp_process_row row; /* `process` is -1 until it is listed */
	struct gp_proc_stat stat;
	int32_t ranks[GP_RANK_VARIABLE_COUNT];
	bool gone, greeted, described, unseen_gpu, blamed;
	int64_t read_bytes, written_bytes; /* when last read */
	int64_t next_gpu_check_ns, next_wait_check_ns;
};

/* The task's own process comes first. */
extern struct gp_process_tree {
	struct gp_process *all;
	size_t count, capacity;
} gp_tree;

#define gp_for_each_process(each)                      \
	for (struct gp_process * (each) = gp_tree.all; \
	     (each) && (each) < gp_tree.all + gp_tree.count; (each)++)

/* Gives it a number, if there is room. More is kept for one that `matters`. */
void gp_process_list(struct gp_recorder *recorder, struct gp_process *process, bool matters);

/* Notices a process that uses a GPU though no collector has connected. */
void gp_process_check_gpu(struct gp_recorder *recorder, struct gp_process *process);

void gp_process_check_wait(struct gp_process *process);
/* Keeps the figures of a process that has gone, unless its parent inherits them. */
void gp_process_keep_if_orphan(const struct gp_process *process);
/* Adds the processes' CPU time and memory up. */
void gp_process_sum_usage(struct gp_task_row *task);

#endif
