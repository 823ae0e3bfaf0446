/* Which of our contexts and streams a call means, where the thread's current context does not say.
 */
#ifndef GP_LIGHT_CURRENT_H
#define GP_LIGHT_CURRENT_H

#include "runtime/collector/light/streams.h"

/* Once the subscription is held. Sets gp_error(). */
int gp_current_start(void);
/* `is_reported` says that the name's context is CUPTI's, and not the driver's. May return NULL. */
struct gp_light_stream *gp_current_stream(struct gp_stream_name name, bool is_reported);
/* Whether events that this thread makes now would be the context's own, and last as long as it. */
bool gp_current_context_is(const struct gp_light_context *context);

#endif
