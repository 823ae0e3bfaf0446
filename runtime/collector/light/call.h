/* One of the program's calls to the driver, while it is under way. All is on its thread. */
#ifndef GP_LIGHT_CALL_H
#define GP_LIGHT_CALL_H

#include "runtime/collector/light/timers.h"

struct gp_light_call {
	const struct gp_call_form *form;
	const void *arguments;
	CUcontext context;
	const CUpti_CallbackData *report; /* NULL if it has come by a shortcut */
	uint32_t correlation;
	uint16_t function;
	bool has_own_default_stream; /* a _ptsz or _ptds function */
	bool is_in_our_hands;        /* so the calls that its thread makes now are ours */
	int32_t thread;
	int64_t start_ns, end_ns;
	/* Set if it gives work to a stream. */
	struct gp_giving giving;
	bool is_giving; /* until gp_call_finish_giving() */
	struct gp_timer *timer;
	int64_t size_bytes;
	/* The thread's last stream, which is mostly its next. */
	struct gp_stream_name stream_name;
	struct gp_light_stream *stream;
};

/* What is done about some functions. A table of these ends with an empty one. */
struct gp_call_form {
	const char *patterns; /* of symbols without _ptsz or _ptds */
	void (*enter)(struct gp_light_call *call);
	void (*succeeded)(struct gp_light_call *call);
	const void *detail; /* for those two */
};

/* An entry about this call. */
struct gp_entry gp_call_entry(const struct gp_light_call *call, enum gp_entry_kind kind);
/* The stream that the call means by `handle`. NULL if that is being captured, or is unknown. */
struct gp_light_stream *gp_call_stream(struct gp_light_call *call, CUstream handle);

/*
 * Counts the work, and times it if it is picked. The caller has the lock, which this releases.
 * `is_dependent` says that it may start before the stream's last kernel ends.
 */
void gp_call_give(struct gp_light_call *call, struct gp_light_work *work,
		  struct gp_light_stream *stream, bool is_dependent);
/* As the call returns, if it `is_giving`. */
void gp_call_finish_giving(struct gp_light_call *call, bool succeeded);

/* Notes that the call, which has returned, waited for a stream, a whole context or an event. */
void gp_call_waited_for_stream(struct gp_light_call *call, struct gp_light_stream *stream);
void gp_call_waited_for_context(struct gp_light_call *call, CUcontext handle);
void gp_call_waited_for_event(struct gp_light_call *call, CUevent event);
/* For one that has waited for its context, and then spent time on giving memory back. */
void gp_call_waited_in_release(struct gp_light_call *call);

#endif
