#include <ctype.h>
#include <string.h>

#include "runtime/recorder/code/stack.h"
#include "runtime/recorder/stacks/stays.h"
#include "tests/unit/unit.h"

#define SAMPLE_NS (20 * GP_MILLISECOND)

/* Each letter is a sample: at line A or B, there in another state (a, b), with a stack that was
 * cut (?), or in the kernel (k). */
static struct gp_wall_stay_row stay_after(const char *samples)
{
	struct gp_wall_stay_row stay;
	struct gp_rowset stays;
	struct gp_store store;

	gp_stays_init(&stays);
	gp_store_init(&store, GP_MIB);
	for (int64_t i = 0; samples[i]; i++)
		gp_stays_add(&stays,
			     &(struct gp_wall_line_row){
				     .module = samples[i] == 'k' ? GP_MARK_KERNEL : GP_MARK_COUNT,
				     .address = toupper(samples[i]),
				     .number = samples[i] },
			     (struct gp_stretch){ .end_ns = (i + 1) * SAMPLE_NS,
						  .length_ns = SAMPLE_NS },
			     samples[i] == '?' || samples[i] == 'k');
	gp_stays_store(&stays, &store);
	stay = *(struct gp_wall_stay_row *)gp_store_single(&store, GP_TABLE_WALL_STAY);
	gp_store_free(&store);
	gp_rowset_free(&stays);
	return stay;
}

UNIT(a_few_cut_stacks_do_not_end_a_stay)
{
	assert_int_equal(stay_after("BAA?A???A").duration_ns, 8 * SAMPLE_NS);
	assert_int_equal(stay_after("AAA?").wall_line, 'A');
	assert_int_equal(stay_after("AABAA").duration_ns, 2 * SAMPLE_NS);
	assert_int_equal(stay_after("AA??????").wall_line, '?');
}

UNIT(system_calls_end_a_stay_only_if_its_line_is_not_seen_again_for_long)
{
	char samples[1000] = "AA";

	assert_int_equal(stay_after("BAkkkkkkkk?kkA").duration_ns, 13 * SAMPLE_NS);
	assert_int_equal(stay_after("AAkkkkkkkk").wall_line, 'A');
	memset(samples + 2, 'k', sizeof(samples) - 3);
	assert_int_equal(stay_after(samples).wall_line, 'k');
}

UNIT(a_signal_handler_does_not_change_what_a_hung_line_was_doing)
{
	assert_int_equal(stay_after("BAAAAa").wall_line, 'A');
	assert_int_equal(stay_after("BAAAAa").duration_ns, 5 * SAMPLE_NS);
	assert_int_equal(stay_after("BAAaaa").wall_line, 'a');
}

UNIT(a_line_that_worked_for_long_and_then_blocks_is_soon_said_to_block)
{
	enum {
		MINUTE = 60 * GP_SECOND / SAMPLE_NS
	};
	char samples[11 * MINUTE + 1] = "";

	memset(samples, 'A', sizeof(samples) - 1 - MINUTE);
	memset(samples + strlen(samples), 'a', MINUTE);
	assert_int_equal(stay_after(samples).wall_line, 'a');
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_few_cut_stacks_do_not_end_a_stay),
		cmocka_unit_test(
			system_calls_end_a_stay_only_if_its_line_is_not_seen_again_for_long),
		cmocka_unit_test(a_signal_handler_does_not_change_what_a_hung_line_was_doing),
		cmocka_unit_test(a_line_that_worked_for_long_and_then_blocks_is_soon_said_to_block),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
