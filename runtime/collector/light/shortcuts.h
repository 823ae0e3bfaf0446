/*
 * A callback from CUPTI costs more than all that this level does about a launch. So the functions
 * that programs call most are diverted to us, where the driver allows that.
 */
#ifndef GP_LIGHT_SHORTCUTS_H
#define GP_LIGHT_SHORTCUTS_H

/* From within cuInit(), once the subscription is held. Returns how many it has made. */
int gp_shortcuts_start(void);

#endif
