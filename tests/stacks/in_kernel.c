/* Loops that run partly in the kernel. Runs the one that is named, for so many seconds. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define TOUCHED_BYTES (64 << 20)

void standin_barrier(const volatile int *is_over);

static volatile int is_over;
static volatile long sink;

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void add_up(void)
{
	for (int i = 0; i < 100000; i++)
		sink += i;
}

static void compute(void)
{
	while (!is_over)
		add_up();
}

/* Each half takes about as long as the other, on any machine. */
static void alternate(void)
{
	static char buffer[1 << 20];
	double reading = 0, adding = 0;
	int zeros = open("/dev/zero", O_RDONLY);

	while (!is_over) {
		double start = cpu_seconds();

		if (reading < adding) {
			sink = read(zeros, buffer, sizeof(buffer)); /* at: read */
			reading += cpu_seconds() - start;
		} else {
			add_up();
			adding += cpu_seconds() - start;
		}
	}
}

static void touch(void)
{
	while (!is_over) {
		volatile char *pages = mmap(NULL, TOUCHED_BYTES, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		madvise((void *)pages, TOUCHED_BYTES, MADV_NOHUGEPAGE);
		for (size_t i = 0; i < TOUCHED_BYTES; i += 4096)
			pages[i] = 1;
		munmap((void *)pages, TOUCHED_BYTES);
	}
}

static void barrier(void)
{
	standin_barrier(&is_over);
}

static void end(int number)
{
	is_over = number;
}

static const struct {
	const char *name;
	void (*go)(void);
} loops[] = {
	{ "compute", compute },
	{ "alternate", alternate },
	{ "touch", touch },
	{ "barrier", barrier },
};

int main(int count, char **words)
{
	if (count != 3)
		return 2;
	signal(SIGALRM, end);
	alarm(strtoul(words[2], NULL, 10));
	for (size_t i = 0; i < sizeof(loops) / sizeof(*loops); i++)
		if (!strcmp(words[1], loops[i].name))
			loops[i].go();
	return 0;
}
