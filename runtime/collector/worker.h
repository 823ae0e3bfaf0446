/* The collector's one thread, which does all its work so that the application's threads do none. */
#ifndef GP_WORKER_H
#define GP_WORKER_H

#include <sys/types.h>

int gp_worker_start(void);
pid_t gp_worker_thread(void);
void gp_worker_wake(void);

/*
 * Has the worker send everything and then leave CUPTI alone, and waits a bounded time for that.
 * Both do nothing in a forked child, keep errno, and are safe in a signal handler.
 */
void gp_worker_pause(void);
void gp_worker_resume(void);
/* Has the worker give CUPTI up for good, and waits a bounded time for that. */
void gp_worker_hand_over(void);

#endif
