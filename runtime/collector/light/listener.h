/* Hears the program's calls to the driver, and hands each to its form. */
#ifndef GP_LIGHT_LISTENER_H
#define GP_LIGHT_LISTENER_H

#include "runtime/collector/gpu/functions.h"
#include "runtime/collector/light/call.h"

/* Once the subscription is held, and the shortcuts are made. Sets gp_error(). */
int gp_light_listen(void);
/* For the flusher: the function of an entry. */
struct gp_cuda_function *gp_light_function(uint16_t id);

/* Around a call that comes by a shortcut. The first returns NULL if the second must not follow. */
struct gp_light_call *gp_light_enter(CUpti_CallbackId id, const void *arguments);
void gp_light_leave(struct gp_light_call *call, CUpti_CallbackId id, const void *arguments,
		    CUresult result);

#endif
