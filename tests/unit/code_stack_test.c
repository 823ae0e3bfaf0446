#include "runtime/recorder/code/stack.h"
#include "tests/unit/unit.h"

/* Takes the file of each frame, the innermost first. */
#define MAY_SPIN(...) may_spin((const char *[]){ __VA_ARGS__, NULL })

static bool may_spin(const char *const *files)
{
	static struct gp_code_stack stack;

	for (stack.depth = 0; *files; files++)
		gp_code_stack_add(&stack,
				  &(struct gp_code_frame){ .service = gp_module_service(*files) });
	return gp_code_stack_may_spin(&stack);
}

UNIT(cuda_mpi_and_openmp_runtimes_may_spin)
{
	assert_true(MAY_SPIN("libc.so.6", "libcuda.so.1", "app"));
	assert_true(MAY_SPIN("libtransport.so", "libmpi.so.40", "app"));
	assert_true(MAY_SPIN("libgomp.so.1", "app"));
	assert_true(MAY_SPIN("libc.so.6", "libomp.so.5", "app", "libomp.so.5", "app"));
	assert_true(MAY_SPIN("libc.so.6", "libiomp5.so", "libc.so.6"));
}

UNIT(the_programs_own_code_does_not_even_in_a_parallel_region)
{
	assert_false(MAY_SPIN("libc.so.6"));
	assert_false(MAY_SPIN("libc.so.6", "app"));
	assert_false(MAY_SPIN("app", "libgomp.so.1", "app"));
	assert_false(MAY_SPIN("libc.so.6", "app", "libomp.so.5", "libc.so.6"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cuda_mpi_and_openmp_runtimes_may_spin),
		cmocka_unit_test(the_programs_own_code_does_not_even_in_a_parallel_region),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
