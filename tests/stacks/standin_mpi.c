/* Stands in for an MPI library that spins through system calls while it waits. */
#include <poll.h>
#include <stddef.h>

void standin_barrier(const volatile int *is_over)
{
	while (!*is_over)
		poll(NULL, 0, 0); /* sched_yield() would get no CPU on a busy machine */
}
