/* Spends known times at known lines, for the tests of stacks. Runs its arguments in order. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PLACE __attribute__((noinline))
#define CROWD 8

static volatile long sink;
static long stay_ms = 600;

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

PLACE static void spin(void)
{
	for (long end = now_ms() + stay_ms; now_ms() < end;)
		for (volatile int i = 0; i < 100000; i++) /* at: spin */
			continue;
}

PLACE static void nap(void)
{
	usleep(stay_ms * 1000); /* at: nap */
}

/* Stands in for CUDA's runtime, which programs link statically and which spins while it waits. */
PLACE void cudaDeviceSynchronize(void)
{
	for (long end = now_ms() + stay_ms; now_ms() < end;)
		sink++;
}

PLACE static void gpu(void)
{
	cudaDeviceSynchronize(); /* at: gpu */
}

PLACE static void *in_thread(void *unused)
{
	spin();
	spin();
	return unused;
}

PLACE static void thread(void)
{
	pthread_t other;

	pthread_create(&other, NULL, in_thread, NULL);
	pthread_join(other, NULL); /* at: join */
}

/* Threads that share one CPU, so that each mostly waits for it. */
static void crowd(void)
{
	pthread_t others[CROWD];
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < CROWD; i++)
		pthread_create(&others[i], NULL, in_thread, NULL);
	for (int i = 0; i < CROWD; i++)
		pthread_join(others[i], NULL);
}

PLACE static void forked(void)
{
	if (!fork()) {
		nap();
		_exit(0);
	}
	wait(NULL); /* at: wait */
}

static void undumpable(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}

static const struct {
	const char *name;
	void (*go)(void);
} places[] = {
	{ "spin", spin },     { "nap", nap },       { "gpu", gpu },
	{ "thread", thread }, { "forked", forked }, { "undumpable", undumpable },
	{ "crowd", crowd },
};

int main(int count, char **words)
{
	const char *stay = getenv("STAY_SECONDS");

	if (stay)
		stay_ms = (long)(1000 * strtod(stay, NULL));
	for (int word = 1; word < count; word++)
		for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++)
			if (!strcmp(words[word], places[i].name))
				places[i].go();
	return 0;
}
