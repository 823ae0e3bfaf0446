#include "runtime/collector/light/shortcuts.h"

#include <cupti.h>
#include <errno.h>

#include "runtime/collector/light/driver.h"
#include "runtime/collector/light/listener.h"
#include "runtime/vendor/divert.h"
#include "runtime/vendor/subscription.h"

/* An older one may crash if it is asked for the name of a kernel that was unloaded. */
#define OLDEST_DRIVER 12090

/* Each list gives a function, its parameters, and their names. */
#define KERNEL_FUNCTION(F, function)                                                             \
	F(function,                                                                              \
	  (CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,        \
	   unsigned bz, unsigned shared_bytes, CUstream stream, void **arguments, void **extra), \
	  (f, gx, gy, gz, bx, by, bz, shared_bytes, stream, arguments, extra))
#define CONFIGURED_FUNCTION(F, function)                                                          \
	F(function, (const CUlaunchConfig *config, CUfunction f, void **arguments, void **extra), \
	  (config, f, arguments, extra))
#define COPY_FUNCTION(F, function, To, From) \
	F(function, (To to, From from, size_t bytes, CUstream stream), (to, from, bytes, stream))

#define FUNCTIONS_WITH(F, suffix)                                                      \
	KERNEL_FUNCTION(F, cuLaunchKernel##suffix)                                     \
	CONFIGURED_FUNCTION(F, cuLaunchKernelEx##suffix)                               \
	COPY_FUNCTION(F, cuMemcpyAsync##suffix, CUdeviceptr, CUdeviceptr)              \
	COPY_FUNCTION(F, cuMemcpyDtoDAsync_v2##suffix, CUdeviceptr, CUdeviceptr)       \
	COPY_FUNCTION(F, cuMemcpyHtoDAsync_v2##suffix, CUdeviceptr, const void *)      \
	COPY_FUNCTION(F, cuMemcpyDtoHAsync_v2##suffix, void *, CUdeviceptr)            \
	COPY_FUNCTION(F, cuMemsetD8Async##suffix, CUdeviceptr, unsigned char)          \
	F(cuEventRecord##suffix, (CUevent event, CUstream stream), (event, stream))    \
	F(cuStreamWaitEvent##suffix, (CUstream stream, CUevent event, unsigned flags), \
	  (stream, event, flags))
#define FUNCTIONS(F) FUNCTIONS_WITH(F, ) FUNCTIONS_WITH(F, _ptsz)

#define LIST(...) __VA_ARGS__
/* NOLINTBEGIN(bugprone-macro-parentheses): these are lists. */
#define DEFINE(function, parameters, names)                                                       \
	GP_HOT_DATA static gp_any_function *body_of_##function;                                   \
	GP_HOT static CUresult instead_of_##function parameters                                   \
	{                                                                                         \
		const function##_params given = { LIST names };                                   \
		int saved_errno = errno;                                                          \
		struct gp_light_call *call =                                                      \
			gp_light_enter(CUPTI_DRIVER_TRACE_CBID_##function, &given);               \
		CUresult result;                                                                  \
                                                                                                  \
		errno = saved_errno;                                                              \
		result = ((CUresult(*) parameters)body_of_##function)names;                       \
		saved_errno = errno;                                                              \
		if (call)                                                                         \
			gp_light_leave(call, CUPTI_DRIVER_TRACE_CBID_##function, &given, result); \
		errno = saved_errno;                                                              \
		return result;                                                                    \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
FUNCTIONS(DEFINE)

#define ROW(function, parameters, names)                                                           \
	{ #function, CUPTI_DRIVER_TRACE_CBID_##function, (gp_any_function *)instead_of_##function, \
	  &body_of_##function },

static const struct shortcut {
	const char *symbol;
	CUpti_CallbackId id;
	gp_any_function *replacement, **body;
} shortcuts[] = { FUNCTIONS(ROW) };

int gp_shortcuts_start(void)
{
	int count = 0, version;

	if (gp_vendor.cuDriverGetVersion(&version) || version < OLDEST_DRIVER)
		return 0;
	for (const struct shortcut *one = shortcuts; one < shortcuts + GP_COUNT(shortcuts); one++) {
		if (!gp_divert(gp_vendor.driver, one->symbol, one->replacement, one->body))
			continue;
		gp_subscription_bypass(one->id);
		count++;
	}
	return count;
}
