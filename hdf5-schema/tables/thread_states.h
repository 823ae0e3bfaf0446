/* The words in the columns `state` and `activity` of `host_lines`, as enums. */
#ifndef GP_THREAD_STATES_H
#define GP_THREAD_STATES_H

#include "symbols/origin.h"

/* Stands for the line of a thread that ran in the kernel, where its stack could not be read. */
#define GP_SYSTEM_CALL_MARK "[system call]"

enum gp_thread_state {
	GP_THREAD_RUNNING, /* or ready to, and waiting for a CPU */
	GP_THREAD_GPU,
	GP_THREAD_MPI,
	GP_THREAD_READ, /* a file */
	GP_THREAD_WRITE,
	GP_THREAD_DISK, /* anything else that a file system does: opening, syncing, a page fault */
	GP_THREAD_PIPE,
	GP_THREAD_NETWORK,
	GP_THREAD_POLL,
	GP_THREAD_LOCK,
	GP_THREAD_SLEEP,
	GP_THREAD_CHILD,
	GP_THREAD_STOPPED,
	GP_THREAD_OTHER,
	GP_THREAD_STATE_COUNT,
};

const char *gp_thread_state_word(enum gp_thread_state state);
/* A word that this release does not know is GP_THREAD_OTHER. */
enum gp_thread_state gp_thread_state_of(const char *word);
/* Whether a thread in this state gets something done, and does not just wait for another. */
bool gp_thread_works(enum gp_thread_state state);

/* GP_ACTIVITY_NONE is "". */
const char *gp_activity_word(enum gp_activity activity);
enum gp_activity gp_activity_of(const char *word);

#endif
