/* The driver's functions that this level calls, always from within one of the program's calls. */
#ifndef GP_LIGHT_DRIVER_H
#define GP_LIGHT_DRIVER_H

#include "runtime/vendor/cuda.h"

#define GP_LIGHT_DRIVER_FUNCTIONS(F) \
	F(cuCtxGetCurrent)           \
	F(cuCtxGetDevice)            \
	F(cuCtxGetFlags)             \
	F(cuCtxPopCurrent_v2)        \
	F(cuCtxPushCurrent_v2)       \
	F(cuEventCreate)             \
	F(cuEventRecord)             \
	F(cuEventQuery)              \
	F(cuGraphGetNodes)           \
	F(cuPointerGetAttributes)    \
	F(cuStreamGetCtx)            \
	F(cuStreamGetFlags)          \
	F(cuStreamQuery)             \
	F(cuStreamIsCapturing)       \
	F(cuThreadExchangeStreamCaptureMode)

struct gp_light_driver {
	GP_LIGHT_DRIVER_FUNCTIONS(GP_FUNCTION_POINTER)
	/* Its first version, which every driver has. Newer headers give the name to the second. */
	CUresult (*elapsed_ms)(float *ms, CUevent start, CUevent end);
	/* Headers and drivers before CUDA 12.3 lack these. */
	CUresult (*kernel_name)(const char **name, CUfunction kernel);
	CUresult (*function_name)(const char **name, CUfunction function);
};

extern struct gp_light_driver gp_light_driver;

/* After gp_vendor_load(). Sets gp_error(). */
int gp_light_driver_bind(void);
/* Of what a launch was given, which is a CUfunction or a CUkernel. NULL if it is neither. */
const char *gp_light_name_of(CUfunction handle);

#endif
