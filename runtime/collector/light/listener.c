#include "runtime/collector/light/listener.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "runtime/collector/core/collector.h"
#include "runtime/collector/light/forms.h"
#include "runtime/vendor/subscription.h"

#define SYMBOL_BYTES 96

/* Apart from `functions`, which the flusher writes to. */
static struct handling {
	struct gp_call_form form;
	bool has_own_default_stream;
	bool may_free; /* memory, or whatever holds some */
	bool is_timed; /* on the host. A launch is not, since that would add half to its cost. */
} handlings[GP_MOST_CALLBACK_IDS];
static struct gp_cuda_function functions[GP_MOST_CALLBACK_IDS];

/* A copy, so that a launch need not reach for gp_self. */
GP_HOT_DATA static int64_t origin_ns;

static struct gp_light_call *this_threads_call(void)
{
	static _Thread_local struct gp_light_call call;
	struct gp_light_call *address = &call;

	/* Otherwise the compiler would ask the loader for the address again at each use. */
	__asm__("" : "+r"(address));
	return address;
}

struct gp_cuda_function *gp_light_function(uint16_t id)
{
	return &functions[id];
}

static int64_t host_time(void)
{
	return gp_wall_ns() - origin_ns;
}

/* Member by member: an initializer becomes an instruction that takes longer than all of these. */
static inline void begin(struct gp_light_call *call, CUpti_CallbackId id)
{
	if (!call->thread)
		call->thread = (int32_t)syscall(SYS_gettid);
	/* The last call has made this one, which takes its place. */
	if (call->is_giving)
		call->giving.stream->returned++;
	call->form = &handlings[id].form;
	call->function = (uint16_t)id;
	call->has_own_default_stream = handlings[id].has_own_default_stream;
	call->start_ns = host_time();
	call->giving = (struct gp_giving){ 0 };
	call->is_giving = false;
	call->timer = NULL;
	call->size_bytes = 0;
	call->is_in_our_hands = true;
	if (call->form->enter)
		call->form->enter(call);
	call->is_in_our_hands = false;
}

GP_HOT struct gp_light_call *gp_light_enter(CUpti_CallbackId id, const void *arguments)
{
	struct gp_light_call *call = this_threads_call();

	if (call->is_in_our_hands)
		return NULL;
	call->correlation = gp_subscription_pass_entry(id, arguments);
	if (!call->correlation)
		return NULL;
	if (gp_light_driver.cuCtxGetCurrent(&call->context))
		call->context = NULL;
	call->arguments = arguments;
	call->report = NULL;
	begin(call, id);
	return call;
}

static bool enter(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
	struct gp_light_call *call = this_threads_call();

	(void)domain;
	if (call->is_in_our_hands)
		return false;
	call->arguments = data->functionParams;
	call->context = data->context;
	call->report = data;
	call->correlation = data->correlationId;
	begin(call, id);
	return true;
}

static void tell_of_call(const struct gp_light_call *call, CUresult result)
{
	struct gp_entry entry = gp_call_entry(call, GP_ENTRY_CALL);

	entry.error = (int32_t)result;
	entry.call_ns = GP_MAX(call->end_ns - call->start_ns, 0);
	gp_journal_tell(&entry);
}

GP_HOT void gp_light_leave(struct gp_light_call *call, CUpti_CallbackId id, const void *arguments,
			   CUresult result)
{
	bool is_timed = handlings[id].is_timed;

	/* It made a call itself, which took its place. */
	if (call->function != id)
		return;
	call->arguments = arguments;
	call->end_ns = is_timed ? host_time() : call->start_ns;
	call->is_in_our_hands = true;
	if (call->is_giving)
		gp_call_finish_giving(call, !result);
	if (!result && call->form->succeeded)
		call->form->succeeded(call);
	if (is_timed && handlings[id].may_free)
		gp_copy_forms_forget();
	if (is_timed || (result && call->giving.work))
		tell_of_call(call, result);
	call->is_in_our_hands = false;
}

static void leave(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
	struct gp_light_call *call = this_threads_call();

	(void)domain;
	call->context = data->context;
	call->report = data;
	gp_light_leave(call, id, data->functionParams,
		       *(const CUresult *)data->functionReturnValue);
}

static void end_context(CUpti_CallbackId id, const CUpti_ResourceData *resource)
{
	struct gp_entry entry = { .kind = GP_ENTRY_CONTEXT_END, .at_ns = host_time() };
	struct gp_light_context *context = NULL;

	(void)id;
	/* A signal handler that resets the GPU may have interrupted the lock's holder. */
	if (!this_threads_call()->is_in_our_hands)
		context = gp_light_context_find(resource->context);
	if (!context)
		return;
	entry.order.context = context;
	gp_light_lock();
	gp_timers_forget(context);
	gp_light_context_end(context);
	gp_launch_forms_forget();
	gp_copy_forms_forget();
	gp_journal_add(&entry);
	gp_light_unlock();
}

static const struct gp_listener listener = { .enter = enter,
					     .leave = leave,
					     .resource = end_context };

static struct gp_call_form form_of(const char *plain_symbol)
{
	static const struct gp_call_form *const tables[] = { gp_launch_forms, gp_copy_forms,
							     gp_order_forms, gp_memory_forms };

	for (size_t i = 0; i < GP_COUNT(tables); i++)
		for (const struct gp_call_form *form = tables[i]; form->patterns; form++)
			if (gp_list_matches(form->patterns, plain_symbol))
				return *form;
	return (struct gp_call_form){ 0 };
}

static struct handling handling_of(const struct gp_cuda_function *function)
{
	struct handling handling = {
		.has_own_default_stream = gp_list_matches("*_ptsz,*_ptds", function->symbol),
		.is_timed = function->may_block && function->role != GP_CUDA_LAUNCH,
		.may_free = function->role == GP_CUDA_ALLOCATE || function->role == GP_CUDA_OTHER,
	};
	char plain[SYMBOL_BYTES];

	GP_SET_TEXT(plain, function->symbol);
	if (handling.has_own_default_stream)
		plain[strlen(plain) - strlen("_ptsz")] = '\0';
	handling.form = form_of(plain);
	return handling;
}

int gp_light_listen(void)
{
	int err = gp_listen(&listener, CUPTI_CB_DOMAIN_RESOURCE,
			    CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);

	origin_ns = gp_self.origin_ns;
	for (CUpti_CallbackId id = 1; !err && id < GP_MOST_CALLBACK_IDS; id++) {
		const char *symbol = gp_cupti_call_symbol(CUPTI_CB_DOMAIN_DRIVER_API, id);

		if (!symbol)
			continue;
		functions[id] = gp_cuda_function_describe(symbol);
		handlings[id] = handling_of(&functions[id]);
		if (gp_subscription_is_bypassed(id))
			continue;
		if (handlings[id].form.patterns || handlings[id].is_timed)
			err = gp_listen(&listener, CUPTI_CB_DOMAIN_DRIVER_API, id);
	}
	return err;
}
