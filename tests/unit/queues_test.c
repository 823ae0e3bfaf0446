/* Where the level `light` puts work in time. The tests' times are in milliseconds. */
#include "runtime/collector/light/queues.h"
#include "runtime/collector/light/streams.h"
#include "runtime/collector/light/works.h"
#include "tests/unit/unit.h"

#define MS GP_MILLISECOND
#define UNKNOWN_LENGTH (-1)

static struct gp_light_context context;
static struct gp_light_stream first, second, legacy;
static struct gp_light_work work;
static char played[256];

static int reset(void **state)
{
	(void)state;
	context = (struct gp_light_context){ 0 };
	first = second =
		(struct gp_light_stream){ .context = &context, .kind = GP_STREAM_BLOCKING };
	legacy = (struct gp_light_stream){ .context = &context, .kind = GP_STREAM_LEGACY };
	return 0;
}

static struct gp_entry given(struct gp_light_stream *stream, int64_t at, int64_t length)
{
	return (struct gp_entry){ GP_ENTRY_WORK, .at_ns = at * MS,
				  .given = { &work, stream, .duration_ns = length * MS } };
}

static struct gp_entry order(enum gp_entry_kind kind, struct gp_light_stream *stream, int64_t at,
			     int64_t waited)
{
	return (struct gp_entry){ kind, .at_ns = at * MS,
				  .order = { &context, stream, &work, waited * MS } };
}

static void note(const char *sign, struct gp_span span)
{
	gp_append(played, sizeof(played), "%s%s%lld-%lld", *played ? " " : "", sign,
		  (span.start_ns + MS / 2) / MS, (span.start_ns + span.duration_ns + MS / 2) / MS);
}

static void note_stretch(const struct gp_light_work *stretched, struct gp_span span)
{
	assert_ptr_equal(stretched, &work);
	note("+", span);
}

static const char *play(struct gp_entry *all, size_t count)
{
	*played = '\0';
	gp_queues_look_ahead(&(struct gp_entries){ all, count, count });
	for (const struct gp_entry *entry = all; entry < all + count; entry++) {
		if (entry->kind == GP_ENTRY_WORK)
			note("", gp_queues_place(entry, entry->given.duration_ns, entry->at_ns));
		else
			gp_queues_follow(entry, note_stretch);
	}
	return played;
}

#define assert_played(expected, ...)                                     \
	do {                                                             \
		struct gp_entry all[] = { __VA_ARGS__ };                 \
		assert_string_equal(play(all, GP_COUNT(all)), expected); \
	} while (0)

UNIT(work_queues_on_its_stream_and_around_the_legacy_one)
{
	assert_played("0-10 10-20 2-7 20-21 21-26", given(&first, 0, 10), given(&first, 1, 10),
		      given(&second, 2, 5), given(&legacy, 3, 1), given(&second, 4, 5));
}

UNIT(a_stream_waits_for_anothers_event)
{
	assert_played("0-10 10-20 10-15", given(&first, 0, 10),
		      order(GP_ENTRY_EVENT_RECORDED, &first, 1, 0), given(&first, 1, 10),
		      order(GP_ENTRY_EVENT_AWAITED, &second, 2, 0), given(&second, 2, 5));
}

UNIT(estimates_that_are_too_high_end_with_the_wait)
{
	assert_played("0-10 10-15 16-26", given(&first, 0, 10), given(&first, 1, 10),
		      order(GP_ENTRY_STREAM_DONE, &first, 15, 13), given(&first, 16, 10));
}

UNIT(a_wait_also_ends_the_work_before_the_events_that_it_waited_for)
{
	assert_played("0-7 7-7", given(&first, 0, 10), order(GP_ENTRY_EVENT_RECORDED, &first, 1, 0),
		      order(GP_ENTRY_EVENT_AWAITED, &second, 2, 0), given(&second, 2, 5),
		      order(GP_ENTRY_STREAM_DONE, &second, 7, 4));
	assert_played("20-24 24-34", given(&first, 20, 10),
		      order(GP_ENTRY_EVENT_RECORDED, &first, 21, 0), given(&first, 21, 10),
		      order(GP_ENTRY_EVENT_DONE, NULL, 24, 2));
}

UNIT(estimates_that_are_too_low_are_stretched_but_not_far)
{
	assert_played("0-10 +10-12 20-30 +30-35", given(&first, 0, 10),
		      order(GP_ENTRY_STREAM_DONE, &first, 12, 11), given(&first, 20, 10),
		      order(GP_ENTRY_STREAM_DONE, &first, 90, 69));
}

UNIT(a_wait_that_returns_at_once_stretches_nothing)
{
	assert_played("0-10", given(&first, 0, 10), order(GP_ENTRY_STREAM_DONE, &first, 50, 0));
}

UNIT(a_contexts_wait_stretches_its_last_stream_alone)
{
	assert_played("0-10 0-20 +20-22", given(&first, 0, 10), given(&second, 0, 20),
		      order(GP_ENTRY_CONTEXT_DONE, NULL, 22, 21));
}

UNIT(work_of_unknown_length_lasts_as_long_as_the_wait)
{
	assert_played("0-0 +0-500", given(&first, 0, UNKNOWN_LENGTH),
		      order(GP_ENTRY_CONTEXT_DONE, NULL, 500, 499));
}

UNIT(work_that_is_ahead_of_the_clock_is_cut_and_keeps_its_order)
{
	assert_played("0-100 100-101 101-101", given(&first, 0, 3000), given(&first, 1, 3000),
		      given(&first, 1, 3000));
}

UNIT(a_wait_gives_back_what_was_cut)
{
	struct gp_entry ahead = given(&first, 0, 3000);

	assert_true(gp_queues_is_ahead(&ahead, 3000 * MS, 0));
	assert_false(gp_queues_is_ahead(&ahead, 3000 * MS, 3000 * MS));
	gp_queues_place(&ahead, 3000 * MS, 0);
	assert_played("+100-3000", order(GP_ENTRY_STREAM_DONE, &first, 3000, 2000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(work_queues_on_its_stream_and_around_the_legacy_one, reset),
		cmocka_unit_test_setup(a_stream_waits_for_anothers_event, reset),
		cmocka_unit_test_setup(estimates_that_are_too_high_end_with_the_wait, reset),
		cmocka_unit_test_setup(
			a_wait_also_ends_the_work_before_the_events_that_it_waited_for, reset),
		cmocka_unit_test_setup(estimates_that_are_too_low_are_stretched_but_not_far, reset),
		cmocka_unit_test_setup(a_wait_that_returns_at_once_stretches_nothing, reset),
		cmocka_unit_test_setup(a_contexts_wait_stretches_its_last_stream_alone, reset),
		cmocka_unit_test_setup(work_of_unknown_length_lasts_as_long_as_the_wait, reset),
		cmocka_unit_test_setup(work_that_is_ahead_of_the_clock_is_cut_and_keeps_its_order,
				       reset),
		cmocka_unit_test_setup(a_wait_gives_back_what_was_cut, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
