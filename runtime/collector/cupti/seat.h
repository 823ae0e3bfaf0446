/*
 * The driver has one seat for a tool, and a copy of CUPTI takes it as it starts. This sees who asks
 * for it, and can free it, which cuptiFinalize() no longer does in CUPTI 13.
 */
#ifndef GP_CUPTI_SEAT_H
#define GP_CUPTI_SEAT_H

#include <stdbool.h>

/*
 * After gp_vendor_load(), and before our copy starts. From now on, another copy that starts
 * calls `wanted` first, on its own thread. Never with the collector's lock.
 */
void gp_seat_watch(void (*wanted)(void));
/* Frees the seat if our copy still has it. Only one that is finalized can come back. */
void gp_seat_vacate(bool is_finalized);
/* Gives our copy the seat that it has vacated. Returns false if it has to do without. */
bool gp_seat_return(void);
/* Whether the driver tells our copy of calls to the runtime, whatever that has asked for. */
void gp_seat_switch_runtime(bool on);
/*
 * Our copy has the driver call it from inside each launch, even if it records nothing. This stops
 * that, until the second function is called or the copy asks for more about launches.
 */
void gp_seat_mute_launches(void);
void gp_seat_unmute_launches(void);

#endif
