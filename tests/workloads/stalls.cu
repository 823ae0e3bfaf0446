// Kernels with one slow line each, and their healthy twins: stalls [SECONDS] [KERNEL...].
// Each runs for SECONDS (0.2). A slow line is marked PLANTED, and the first use of its value USED.
#include <chrono>
#include <cstring>

#include "check.cuh"

// 256 MiB of floats: more than any GPU's cache holds.
constexpr unsigned COUNT = 1 << 26;
constexpr unsigned THREADS = 256;
constexpr int ROUNDS = 64;

__device__ inline unsigned thread_number()
{
	return blockIdx.x * blockDim.x + threadIdx.x;
}

// Neighbouring threads get places that lie far apart.
__device__ inline unsigned scatter(unsigned i)
{
	return i * 2654435761U % COUNT;
}

extern "C" __global__ void scattered_load(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[scatter(i)]; // PLANTED scattered_load
	float square = value * value; // USED scattered_load

	out[i] = square;
}

extern "C" __global__ void ordered_load(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[i];
	float square = value * value;

	out[i] = square;
}

__device__ __forceinline__ float square_from_afar(const float *in, unsigned i)
{
	float value = in[scatter(i)]; // PLANTED inlined_load

	return value * value; // USED inlined_load
}

extern "C" __global__ void inlined_load(const float *in, float *out)
{
	unsigned i = thread_number();
	float square = square_from_afar(in, i); // CALLED inlined_load

	out[i] = square;
}

// With rows of 32 floats, a column lies in one bank.
extern "C" __global__ void bank_conflict(const float *in, float *out)
{
	__shared__ volatile float tile[32][32];
	unsigned i = thread_number(), lane = threadIdx.x % 32;
	float sum = 0;

	for (unsigned row = threadIdx.x / 32; row < 32; row += THREADS / 32)
		tile[row][lane] = in[i];
	__syncthreads();
#pragma unroll 32
	for (int read = 0; read < 32 * ROUNDS; read++) {
		float value = tile[lane][read % 32]; // PLANTED bank_conflict

		sum += value; // USED bank_conflict
	}
	out[i] = sum;
}

extern "C" __global__ void padded_banks(const float *in, float *out)
{
	__shared__ volatile float tile[32][33];
	unsigned i = thread_number(), lane = threadIdx.x % 32;
	float sum = 0;

	for (unsigned row = threadIdx.x / 32; row < 32; row += THREADS / 32)
		tile[row][lane] = in[i];
	__syncthreads();
#pragma unroll 32
	for (int read = 0; read < 32 * ROUNDS; read++) {
		float value = tile[lane][read % 32];

		sum += value;
	}
	out[i] = sum;
}

extern "C" __global__ void contended_atomic(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[i];

	for (int round = 0; round < 8; round++)
		atomicAdd(&out[(i + round) % 2], value); // PLANTED contended_atomic
}

extern "C" __global__ void spread_atomic(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[i];

	atomicAdd(&out[i], value);
}

// The recording in tests/data/lines/ holds this file's line numbers, so keep them.
// The compiler cannot turn these into arithmetic without branches.
#define WAY(n)                                                                    \
	case n:                                                                   \
		asm volatile("fma.rn.f32 %0, %0, %0, " #n ".0;" : "+f"(value));   \
		asm volatile("fma.rn.f32 %0, %0, 0." #n "1, 0.5;" : "+f"(value)); \
		break;
// clang-format off
#define BRANCH_ON(way) switch ((way) % 16) { \
	WAY(0) WAY(1) WAY(2) WAY(3) WAY(4) WAY(5) WAY(6) WAY(7) \
	WAY(8) WAY(9) WAY(10) WAY(11) WAY(12) WAY(13) WAY(14) WAY(15) \
}
// clang-format on

extern "C" __global__ void divergent_branch(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[i];

#pragma unroll 1
	for (int round = 0; round < ROUNDS; round++)
		BRANCH_ON(i + round) // PLANTED divergent_branch
	out[i] = value;
}

// A warp's threads all go one way, and stay on it.
extern "C" __global__ void uniform_branch(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[i];

	if (i / 32 % 2)
		for (int round = 0; round < ROUNDS; round++)
			value = value * value + 1;
	else
		for (int round = 0; round < ROUNDS; round++)
			value = value * 0.5F + 2;
	out[i] = value;
}

extern "C" __global__ void slow_arithmetic(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[i];

	for (int round = 0; round < ROUNDS; round++)
		value = 1.0 / sqrt(value + 1.5); // PLANTED slow_arithmetic
	out[i] = value;
}

extern "C" __global__ void fast_arithmetic(const float *in, float *out)
{
	unsigned i = thread_number();
	float value = in[i];

	for (int round = 0; round < ROUNDS; round++)
		value = value * 0.25F + 1.5F;
	out[i] = value;
}

// The slow kernels get fewer threads, so that no launch takes more than a few milliseconds.
static const struct Kernel {
	const char *name;
	void (*code)(const float *, float *);
	unsigned threads;
} kernels[] = {
	{ "scattered_load", scattered_load, COUNT },
	{ "ordered_load", ordered_load, COUNT },
	{ "inlined_load", inlined_load, COUNT },
	{ "bank_conflict", bank_conflict, COUNT / 128 },
	{ "padded_banks", padded_banks, COUNT / 128 },
	{ "contended_atomic", contended_atomic, COUNT / 128 },
	{ "spread_atomic", spread_atomic, COUNT },
	{ "divergent_branch", divergent_branch, COUNT / 64 },
	{ "uniform_branch", uniform_branch, COUNT / 4 },
	{ "slow_arithmetic", slow_arithmetic, COUNT / 16 },
	{ "fast_arithmetic", fast_arithmetic, COUNT / 4 },
};

static void run(const Kernel &kernel, double seconds, const float *in, float *out)
{
	using Clock = std::chrono::steady_clock;
	auto end = Clock::now() + std::chrono::duration<double>(seconds);

	do {
		for (int launch = 0; launch < 4; launch++)
			kernel.code<<<kernel.threads / THREADS, THREADS>>>(in, out);
		CHECK(cudaGetLastError());
		CHECK(cudaDeviceSynchronize());
	} while (Clock::now() < end);
}

static const Kernel &kernel_named(const char *name)
{
	for (const Kernel &kernel : kernels)
		if (!std::strcmp(kernel.name, name))
			return kernel;
	std::fprintf(stderr, "no kernel is called %s\n", name);
	std::exit(2);
}

int main(int argc, char **argv)
{
	bool has_seconds = argc > 1 && std::strchr("0123456789.", *argv[1]);
	double seconds = has_seconds ? std::atof(argv[1]) : 0.2;
	int first = has_seconds ? 2 : 1;
	float *in, *out;

	CHECK(cudaMalloc(&in, COUNT * sizeof(float)));
	CHECK(cudaMalloc(&out, COUNT * sizeof(float)));
	CHECK(cudaMemset(in, 0, COUNT * sizeof(float)));
	for (int i = first; i < argc; i++)
		run(kernel_named(argv[i]), seconds, in, out);
	if (first == argc)
		for (const Kernel &kernel : kernels)
			run(kernel, seconds, in, out);
}
