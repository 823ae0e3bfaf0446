/* Stands in for the CUDA driver, libcuda.so.1: injects as the real one does, and has one device. */
#include <cuda.h>
#include <cupti_driver_cbid.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/vendor/cuda.h"
#include "tests/standin/standin_cupti.h"

static const struct standin_tool *served;
/* Whether a real driver would call CUPTI from inside each launch. */
int standin_calls_from_launches;

const struct standin_tool *standin_tool(void)
{
	return served;
}

/* A context shows in /proc as a mapping of this device; the tests supply a file of that name. */
static void map_device(void)
{
	const char *path = getenv("STANDIN_UVM");
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd >= 0 && mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		perror(path);
	if (fd >= 0)
		close(fd);
}

CUresult cuInit(unsigned int Flags)
{
	const char *path = getenv("CUDA_INJECTION64_PATH");
	void *injected = path ? dlopen(path, RTLD_NOW) : NULL;
	int (*initialize)(void) = injected ? dlsym(injected, "InitializeInjection") : NULL;

	(void)Flags;
	if (initialize)
		initialize();
	map_device();
	return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
	const char *version = getenv("STANDIN_DRIVER_VERSION");

	*driverVersion = version ? (int)strtol(version, NULL, 10) : 13000;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	if (served)
		served->driver_call(CUPTI_DRIVER_TRACE_CBID_cuDeviceGet);
	*device = ordinal;
	return ordinal > !!getenv("STANDIN_TWO_GPUS") ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
	snprintf(name, len, "Stand-in GPU %d", dev);
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
	(void)dev;
	if (attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
		*pi = 132;
	else if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
		*pi = getenv("STANDIN_PASCAL") ? 6 : 9;
	else
		return CUDA_ERROR_INVALID_VALUE;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
	for (int i = 0; i < 16; i++)
		uuid->bytes[i] = (char)(0x11 * i + dev);
	return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice dev)
{
	(void)dev;
	*bytes = (size_t)80 << 30;
	return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
	*pStr = NULL;
	if (error == CUDA_ERROR_OUT_OF_MEMORY)
		*pStr = "out of memory";
	if (error == CUDA_ERROR_ILLEGAL_ADDRESS)
		*pStr = "an illegal memory access was encountered";
	return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult take_seat(uint32_t *handle, const struct standin_tool *tool)
{
	if (served)
		return CUDA_ERROR_ALREADY_ACQUIRED;
	served = tool;
	*handle = 1;
	return CUDA_SUCCESS;
}

static CUresult leave_seat(uint32_t handle)
{
	if (handle != 1 || !served)
		return CUDA_ERROR_UNKNOWN;
	served = NULL;
	return CUDA_SUCCESS;
}

static CUresult switch_callbacks(uintptr_t on, uint32_t handle, uintptr_t domain, uintptr_t id)
{
	if (domain == GP_SEAT_LAUNCH_DOMAIN && id == GP_SEAT_STANDING_LAUNCH_CALLBACK)
		standin_calls_from_launches = (int)on;
	return handle == 1 && served ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUresult cuGetExportTable(const void **ppExportTable, const CUuuid *pExportTableId)
{
	static const struct standin_seat seat = { sizeof(seat), .take = take_seat,
						  .leave = leave_seat,
						  .switches = { switch_callbacks } };

	if (memcmp(pExportTableId, GP_CALLBACKS_TABLE_ID, sizeof(*pExportTableId)) != 0)
		return CUDA_ERROR_INVALID_VALUE;
	*ppExportTable = &seat;
	return CUDA_SUCCESS;
}
