/* Several clocks watch one thread: which of their samples count. */
#include "lib/capture/recorder/surplus.h"
#include "lib/capture/short_life.h"
#include "lib/capture/thread_events.h"
#include "tests/unit/unit.h"

enum {
	PERIOD = 1000000,
	TID = 7,
	INHERITED_ID = 5,
};

TEST(first_periods_are_spread_evenly_over_the_period)
{
	unsigned int tenths[10] = {};

	/* Lives in a regular rhythm. */
	for (u64 time = 0; time < 10000 * (u64)PERIOD; time += PERIOD) {
		u64 first = random_first_period(PERIOD, time);

		assert_in_range(first, 1, PERIOD);
		tenths[(first - 1) * 10 / PERIOD]++;
	}
	array_for_each(count, tenths)
		assert_in_range(*count, 950, 1050);
}

TEST(a_short_first_period_yields_one_sample_for_each_true_one)
{
	for (u64 first = 15000; first < PERIOD; first += 7919) {
		struct clock_phase phase = { .period = first, .due = first };
		u64 kept = 0, count = first;

		for (; count < 20 * (u64)PERIOD; count += first)
			kept += clock_phase_keeps(&phase, count + 3000, PERIOD);
		assert_in_range(kept, 19, 21);
	}
}

TEST(a_tick_counts_although_its_period_was_set_late)
{
	struct clock_phase phase = { .period = 100000, .due = PERIOD, .delay = 140000 };

	assert_true(clock_phase_keeps(&phase, PERIOD + 150000, PERIOD));
	assert_false(clock_phase_keeps(&phase, PERIOD + 250000, PERIOD));
}

TEST(a_sample_that_was_due_in_the_kernel_is_not_made_up_for)
{
	struct clock_phase phase = { .period = 100000, .due = 100000 };

	for (u64 count = 200000; count <= PERIOD; count += 100000)
		assert_false(clock_phase_keeps(&phase, count, PERIOD));
	assert_true(clock_phase_keeps(&phase, PERIOD + 100000, PERIOD));
}

static struct sample_head sample_at(u64 time, u16 mode, u64 id, s32 tid)
{
	return (struct sample_head){ { PERF_RECORD_SAMPLE, mode, sizeof(struct sample_head) },
				     id,
				     .tid = tid,
				     .time = time };
}

TEST(a_young_clock_replaces_only_its_threads_inherited_samples_in_user_mode)
{
	struct relay_young_clock start = { { RELAY_YOUNG_CLOCK, 0, 0 }, TID, true, 10 };
	struct relay_young_clock end = { { RELAY_YOUNG_CLOCK, 0, 0 }, TID, false, 20 };
	struct sample_head samples[] = {
		sample_at(15, PERF_RECORD_MISC_USER, INHERITED_ID, TID),
		sample_at(9, PERF_RECORD_MISC_USER, INHERITED_ID, TID),
		sample_at(15, PERF_RECORD_MISC_USER, THREAD_CLOCK_ID, TID),
		sample_at(15, PERF_RECORD_MISC_USER, INHERITED_ID, TID + 1),
		sample_at(15, PERF_RECORD_MISC_KERNEL, INHERITED_ID, TID),
		sample_at(20, PERF_RECORD_MISC_USER, INHERITED_ID, TID),
	};
	struct held_record notices[] = { { .record = &start.header, .is_new = true },
					 { .record = &end.header, .is_new = true } };
	__cleanup(youth_map_deinit) struct youth_map youths = {};

	assert_ok(surplus_mark_replaced(&youths, &(struct held_list){ { notices, 2, 2 } }));
	array_for_each(sample, samples) {
		struct held_record held = { .record = &sample->header, .is_new = true };

		assert_ok(surplus_mark_replaced(&youths, &(struct held_list){ { &held, 1, 1 } }));
		assert_int_equal(held.is_surplus, sample == samples);
	}
	surplus_forget(&youths, &start);
	assert_int_equal(youths.nr, 1);
	surplus_forget(&youths, &end);
	assert_int_equal(youths.nr, 0);
}

TEST(kernel_samples_on_the_way_to_a_snapshot_are_xperfs)
{
	static const struct snapshot snapshot = { .time = 2500, .end_time = 50000 };
	struct sample_head samples[] = {
		sample_at(1000, PERF_RECORD_MISC_KERNEL, INHERITED_ID, TID),
		sample_at(2000, PERF_RECORD_MISC_USER, INHERITED_ID, TID),
		sample_at(3000, PERF_RECORD_MISC_KERNEL, INHERITED_ID, TID),
		sample_at(4000, PERF_RECORD_MISC_KERNEL, INHERITED_ID, TID + 1),
		sample_at(60000, PERF_RECORD_MISC_KERNEL, INHERITED_ID, TID),
	};
	struct held_record held[ARRAY_SIZE(samples)] = { [1].state = &snapshot };

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		held[i].record = &samples[i].header;
	assert_ok(surplus_mark_overhead(&(struct held_list){ { held, ARRAY_SIZE(held), 0 } }));
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		assert_int_equal(held[i].is_surplus, i == 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(first_periods_are_spread_evenly_over_the_period),
		cmocka_unit_test(a_short_first_period_yields_one_sample_for_each_true_one),
		cmocka_unit_test(a_tick_counts_although_its_period_was_set_late),
		cmocka_unit_test(a_sample_that_was_due_in_the_kernel_is_not_made_up_for),
		cmocka_unit_test(
			a_young_clock_replaces_only_its_threads_inherited_samples_in_user_mode),
		cmocka_unit_test(kernel_samples_on_the_way_to_a_snapshot_are_xperfs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
