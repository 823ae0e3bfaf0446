#include "runtime/recorder/code/stack.h"

#include <string.h>

void gp_code_stack_add_mark(struct gp_code_stack *stack, enum gp_mark mark)
{
	if (stack->depth < GP_MOST_FRAMES)
		stack->frames[stack->depth++] = (struct gp_code_frame){ .location = { mark, 0 } };
}

bool gp_code_stack_add(struct gp_code_stack *stack, const struct gp_code_frame *frame)
{
	if (stack->depth >= GP_MOST_FRAMES - 1) {
		gp_code_stack_add_mark(stack, GP_MARK_NO_CALLERS);
		return false;
	}
	stack->frames[stack->depth++] = *frame;
	return true;
}

void gp_code_stack_add_callers(struct gp_code_stack *stack, const struct gp_code_stack *callers)
{
	for (size_t i = 0; i < callers->depth; i++)
		gp_code_stack_add(stack, &callers->frames[i]);
}

static int interest_of(const struct gp_code_frame *frame)
{
	if (frame->location.module < GP_MARK_COUNT)
		return 0;
	if (frame->service)
		return 1;
	return 2 + (int)frame->origin;
}

size_t gp_code_stack_lead(const struct gp_code_stack *stack)
{
	size_t lead = 0;

	for (size_t i = 1; i < stack->depth; i++)
		if (interest_of(&stack->frames[i]) > interest_of(&stack->frames[lead]))
			lead = i;
	return lead;
}

const struct gp_code_frame *gp_code_stack_callee(const struct gp_code_stack *stack, size_t lead)
{
	for (size_t i = lead; i--;)
		if (!stack->frames[i].only_wraps || !i)
			return &stack->frames[i];
	return NULL;
}

enum gp_activity gp_code_stack_activity(const struct gp_code_stack *stack)
{
	enum gp_activity activity = GP_ACTIVITY_NONE;
	size_t lead = gp_code_stack_lead(stack);

	for (size_t i = 0; i < stack->depth; i++) {
		enum gp_activity own = stack->frames[i].activity;

		if (i <= lead || own == GP_ACTIVITY_INPUT || own == GP_ACTIVITY_COMPILING)
			activity = GP_MAX(activity, own);
	}
	return activity;
}

static bool is_cuda_or_mpi(enum gp_service service)
{
	return service == GP_SERVICE_CUDA || service == GP_SERVICE_GPU_WAIT ||
	       service == GP_SERVICE_MPI;
}

/* The runtime also calls the body of each parallel region, so it counts only as the innermost. */
static bool is_in_openmp(const struct gp_code_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (stack->frames[i].service != GP_SERVICE_SYSTEM)
			return stack->frames[i].service == GP_SERVICE_OPENMP;
	return false;
}

bool gp_code_stack_may_spin(const struct gp_code_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (is_cuda_or_mpi(stack->frames[i].service))
			return true;
	return is_in_openmp(stack);
}

/* Going outwards from the innermost frame, a later call contains the earlier ones. */
static enum gp_service outer_service(enum gp_service inner, enum gp_service outer)
{
	/* cudaMemcpy waits, whichever of the runtime's unnamed functions called it. */
	if (inner == GP_SERVICE_GPU_WAIT && outer == GP_SERVICE_CUDA)
		return inner;
	return outer;
}

enum gp_service gp_code_stack_trim(struct gp_code_stack *stack)
{
	enum gp_service service = GP_SERVICE_NONE;
	size_t lead = gp_code_stack_lead(stack), innermost = 0;
	/* A library's own thread has no lead outside the library. */
	size_t end = stack->frames[lead].service ? stack->depth : lead;
	bool in_system = end == lead;

	for (size_t i = 0; i < end; i++) {
		const struct gp_code_frame *frame = &stack->frames[i];

		in_system &= frame->service == GP_SERVICE_SYSTEM;
		if (is_cuda_or_mpi(frame->service))
			service = outer_service(service, frame->service);
		if (in_system || is_cuda_or_mpi(frame->service))
			innermost = i;
	}
	for (size_t i = 0; i < end; i++)
		if (stack->frames[i].activity >= GP_ACTIVITY_IMPORT)
			innermost = i;
	stack->depth -= innermost;
	memmove(stack->frames, stack->frames + innermost, stack->depth * sizeof(*stack->frames));
	return service;
}
