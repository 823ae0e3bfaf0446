#include "runtime/collector/light/driver.h"

#include <dlfcn.h>

/* What a CUkernel begins with, and a CUfunction does not. No header says so. */
#define KERNEL_TAG 2

GP_HOT_DATA struct gp_light_driver gp_light_driver;

int gp_light_driver_bind(void)
{
	const char *missing =
		GP_BIND(gp_vendor.driver, &gp_light_driver, GP_LIGHT_DRIVER_FUNCTIONS);

	gp_light_driver.elapsed_ms = dlsym(gp_vendor.driver, "cuEventElapsedTime");
	gp_light_driver.kernel_name = dlsym(gp_vendor.driver, "cuKernelGetName");
	gp_light_driver.function_name = dlsym(gp_vendor.driver, "cuFuncGetName");
	if (!gp_light_driver.elapsed_ms)
		missing = "cuEventElapsedTime";
	if (missing)
		return gp_fail(-ENOTSUP, "the CUDA driver lacks %s", missing);
	return 0;
}

const char *gp_light_name_of(CUfunction handle)
{
	/* The wrong question is answered too, but puts an error in the driver's log. */
	bool seems_kernel = *(const int *)handle == KERNEL_TAG;
	const char *name;

	if (seems_kernel && !gp_light_driver.kernel_name(&name, handle))
		return name;
	if (!gp_light_driver.function_name(&name, handle))
		return name;
	return gp_light_driver.kernel_name(&name, handle) ? NULL : name;
}
