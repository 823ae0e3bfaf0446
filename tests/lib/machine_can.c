/*
 * Prints "yes" or "no": whether this machine can do what a test needs. It shares no code with the
 * product, so that a fault there fails the test and does not skip it.
 *
 *   machine_can perf-events|kernel-perf-events|papi-events|papi-attach
 */
#include <linux/perf_event.h>
#include <papi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool opens_perf_event(bool in_kernel)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.exclude_kernel = !in_kernel,
		.exclude_hv = 1,
	};

	return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0;
}

static bool papi_knows_events(void)
{
	int code;

	return PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	       PAPI_event_name_to_code("perf::PERF_COUNT_SW_PAGE_FAULTS", &code) == PAPI_OK;
}

static bool papi_attaches(void)
{
	int set = PAPI_NULL;

	return PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
	       PAPI_create_eventset(&set) == PAPI_OK &&
	       PAPI_assign_eventset_component(set, 0) == PAPI_OK &&
	       PAPI_attach(set, getppid()) == PAPI_OK;
}

int main(int argc, char **argv)
{
	bool can;

	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "perf-events"))
		can = opens_perf_event(false);
	else if (!strcmp(argv[1], "kernel-perf-events"))
		can = opens_perf_event(true);
	else if (!strcmp(argv[1], "papi-events"))
		can = papi_knows_events();
	else if (!strcmp(argv[1], "papi-attach"))
		can = papi_attaches();
	else
		return 2;
	puts(can ? "yes" : "no");
	return 0;
}
