/* What an srun says to its job's owner: the batch script's recorder, or salloc. */
#ifndef GP_PROTOCOL_STEPS_H
#define GP_PROTOCOL_STEPS_H

#include "base/base.h"

/* The step's own recorders may all fail to write, so the owner is told to expect them. Never
 * blocks.
 */
void gp_step_announce(const char *socket_name, uint32_t step_id, uint32_t tasks);
/* The same, by the name that the step's spools have. */
void gp_step_announce_to_salloc(int64_t submitted_ns, const char *step, uint32_t tasks);

#define GP_SALLOC_SOCKET_BYTES 48
/* Of the salloc that began at that time. */
void gp_salloc_socket_name(char name[GP_SALLOC_SOCKET_BYTES], int64_t submitted_ns);
/*
 * Writes "STEP:TASKS," for each announcement. They wait in the listener's queue until then, so
 * salloc needs no thread for them. That holds net.core.somaxconn of them, and refuses the rest.
 */
void gp_steps_collect(int listener_fd, char *list, size_t size);

#endif
