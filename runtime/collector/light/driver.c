#include "runtime/collector/light/driver.h"

#include <dlfcn.h>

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
	const char *name = NULL;

	if (gp_light_driver.kernel_name(&name, handle) &&
	    gp_light_driver.function_name(&name, handle))
		return NULL;
	return name;
}
