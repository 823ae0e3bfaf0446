#include "runtime/collector/records.h"
#include "tests/unit/unit.h"

static void change(uint64_t at_ns, CUpti_ActivityMemoryOperationType type)
{
	gp_take_allocation(
		&(CUpti_ActivityMemory3){ .memoryOperationType = type,
					  .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
					  .bytes = 100,
					  .timestamp = at_ns });
}

UNIT(a_peak_is_exact_until_a_change_comes_too_late)
{
	const struct gp_allocation_row *total;
	const struct gp_source_row *remark;

	gp_collector_start();
	change(1, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
	gp_allocations_settle();
	change(3, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
	change(2, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
	gp_allocations_settle();
	total = gp_store_single(&gp_self.store, GP_TABLE_ALLOCATION);
	assert_int_equal(total->peak_bytes, 100);
	assert_null(gp_store_single(&gp_self.store, GP_TABLE_SOURCE));

	change(5, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION);
	gp_allocations_settle();
	change(4, CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE);
	gp_allocations_settle();
	assert_int_equal(total->held_bytes, 100);
	remark = gp_store_single(&gp_self.store, GP_TABLE_SOURCE);
	assert_string_equal(remark ? remark->status : "", "estimated");
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		a_peak_is_exact_until_a_change_comes_too_late) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
