/* The parts of the read side that need no file. */
#include "lib/base/pipeline.h"
#include "lib/data/order.h"
#include "lib/session/filter.h"
#include "tests/unit/unit.h"

struct timed_sample {
	struct record_header header;
	u64 time;
	u64 number;
};

TEST(merging_runs_is_a_stable_sort)
{
	enum {
		COUNT = 5000
	};
	struct recorded_event event = { .time_at = offsetof(struct timed_sample, time) };
	struct event_index index = { .events = &event, .timed = true };
	struct chunk *chunk = chunk_allocate("", 0, COUNT * sizeof(struct timed_sample));
	struct timed_sample *samples = (struct timed_sample *)chunk->data, last = {};
	struct order order = { .index = &index };
	struct record record = { .chunk = chunk };
	unsigned int seed = 1;
	u64 time = 1;

	for (u64 i = 0; i < COUNT; i++) {
		time = rand_r(&seed) % 20 ? time + rand_r(&seed) % 3 : 1u + rand_r(&seed) % 200;
		samples[i] = (struct timed_sample){ { PERF_RECORD_SAMPLE, 0, sizeof(*samples) },
						    time,
						    i };
		record.header = &samples[i].header;
		record_identify(&record, &index);
		assert_ok(order_add(&order, &record));
	}
	assert_ok(order_close_run(&order));
	assert_int_equal(order.allocated_bytes, chunk->size);
	for (size_t i = 0; i < COUNT; i++) {
		const struct timed_sample *next;

		order_take(&order, &record);
		next = (const struct timed_sample *)record.header;
		assert_true(next->time > last.time ||
			    (next->time == last.time && next->number > last.number));
		last = *next;
	}
	assert_null(order_oldest(&order));
	assert_int_equal(order.allocated_bytes, 0);
	order_deinit(&order);
	assert_int_equal(chunk->references, 1);
	chunk_put(chunk);
}

enum {
	NR_SLOTS = 6,
	NR_ITEMS = 3000,
};

struct counting {
	u64 slots[NR_SLOTS];
	u64 nr_filled;
	u64 nr_consumed;
	u64 first_failing;
	bool disordered;
};

static struct error *fill_number(void *context, size_t slot, bool *ret_last)
{
	struct counting *counting = context;

	counting->slots[slot] = counting->nr_filled++;
	*ret_last = counting->nr_filled == NR_ITEMS;
	return NULL;
}

static struct error *process_number(void *context, size_t slot, size_t worker __maybe_unused)
{
	struct counting *counting = context;
	u64 number = counting->slots[slot];

	if (number % 100 == 0)
		usleep(100);
	counting->slots[slot] = 2 * number;
	return number >= counting->first_failing ? error_new(ERROR_OTHER, "item %d.", (int)number) :
						   NULL;
}

static struct error *consume_number(void *context, size_t slot)
{
	struct counting *counting = context;

	counting->disordered |= counting->slots[slot] != 2 * counting->nr_consumed++;
	return NULL;
}

TEST(the_pipeline_keeps_order_and_ends_at_the_first_error)
{
	const struct pipeline_ops ops = { fill_number, process_number, consume_number,
					  error_destroy };

	for (size_t nr_workers = 1; nr_workers <= 8; nr_workers *= 2) {
		struct counting whole = { .first_failing = NR_ITEMS },
				cut = { .first_failing = 500 };

		assert_ok(pipeline_run(&ops, &whole, NR_SLOTS, nr_workers));
		assert_int_equal(whole.nr_consumed, NR_ITEMS);
		assert_error(pipeline_run(&ops, &cut, NR_SLOTS, nr_workers), "item 500.");
		assert_int_equal(cut.nr_consumed, 501);
		assert_false(whole.disordered || cut.disordered);
	}
}

static void assert_times(const char *text, const struct filter_range *expected, size_t count)
{
	__cleanup(filter_deinit) struct filter filter = {};
	struct span_list times = {};

	assert_ok(filter_parse_time(&filter, text));
	assert_ok(filter_resolve_times(&filter, (struct filter_range){ 1000, 2000 }, &times));
	assert_int_equal(times.nr, count);
	for (size_t i = 0; i < count; i++)
		assert_memory_equal(&times.items[i].range, &expected[i], sizeof(*expected));
	vector_deinit(&times);
}

TEST(time_spans_are_exact)
{
	static const char *const bad[] = { "",	     "x",    "1,2x",  "110%", "10%/0",
					   "10%/11", "10%-", "1,2,3", "1e3",  "99999999999999,",
					   "1.2.3",  "+",    "1,+",   "++1" };

	assert_times("424791.988855123,",
		     (struct filter_range[]){ { 424791988855123, UINT64_MAX } }, 1);
	assert_times(" .5 , 2 ", (struct filter_range[]){ { 500000000, 2000000000 } }, 1);
	assert_times(",.000000001 1, 2,3",
		     (struct filter_range[]){
			     { 0, 1 }, { 1000000000, UINT64_MAX }, { 2000000000, 3000000000 } },
		     3);
	assert_times("10%/2, 50% - 100%", (struct filter_range[]){ { 1100, 1199 }, { 1500, 2000 } },
		     2);
	array_for_each(text, bad) {
		__cleanup(filter_deinit) struct filter filter = {};

		assert_error(filter_parse_time(&filter, *text), "is no time span");
	}
}

TEST(a_name_may_hold_commas)
{
	__cleanup(filter_deinit) struct filter filter = {};
	const struct symbol symbol = { .name = "dot<float, 8>" };
	const struct dso dso = { .name = "a", .path = "/a" };
	const struct location location = { .dso = &dso, .has_symbol = true, .symbol = &symbol };

	assert_ok(symbol_patterns_parse(&filter.symbols, "dot"));
	assert_false(filter_passes_location(&filter, &location));
	assert_ok(symbol_patterns_parse(&filter.symbols, "main, dot<float, 8>,operator<"));
	assert_true(filter_passes_location(&filter, &location));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merging_runs_is_a_stable_sort),
		cmocka_unit_test(the_pipeline_keeps_order_and_ends_at_the_first_error),
		cmocka_unit_test(time_spans_are_exact),
		cmocka_unit_test(a_name_may_hold_commas),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
