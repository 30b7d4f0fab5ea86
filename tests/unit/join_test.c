#include "lib/capture/recorder/join.h"
#include "lib/capture/snapshot_pool.h"
#include "tests/unit/unit.h"

static struct snapshot snapshot;
static struct sample sample;
static u64 sample_gprs[X86_R16];

static void make_pair(void)
{
	u64 *gpr = sample_gprs;

	snapshot = (struct snapshot){ .tid = 7, .previous_time = 100, .time = 300 };
	snapshot.state =
		(struct vector_state){ .nr_vectors = 16, .vector_qwords = 4, .vectors[63] = 63 };
	for_each_bit(reg, X86_GPR_MASK)
		*gpr++ = snapshot.gprs[reg] = 0x1000 * (reg + 1);
	sample = (struct sample){
		.tid = 7,
		.time = 200,
		.ip = snapshot.gprs[X86_IP],
		.intr_regs = { .abi = PERF_SAMPLE_REGS_ABI_64,
			       .mask = X86_GPR_MASK,
			       .values = sample_gprs },
	};
}

TEST(any_general_register_that_differs_parts_them)
{
	for_each_bit(reg, X86_GPR_MASK & ~(BIT(X86_CS) | BIT(X86_SS))) {
		make_pair();
		assert_true(snapshot_matches(&snapshot, &sample));
		snapshot.gprs[reg] ^= 1;
		assert_false(snapshot_matches(&snapshot, &sample));
	}
}

TEST(the_resume_flag_does_not)
{
	make_pair();
	snapshot.gprs[X86_FLAGS] ^= BIT(16);
	assert_true(snapshot_matches(&snapshot, &sample));
}

TEST(equal_registers_at_another_time_or_in_another_thread_are_no_match)
{
	make_pair();
	sample.time = 100;
	assert_false(snapshot_matches(&snapshot, &sample));
	sample.time = 301;
	assert_false(snapshot_matches(&snapshot, &sample));
	make_pair();
	sample.tid++;
	assert_false(snapshot_matches(&snapshot, &sample));
}

TEST(a_block_gets_only_what_it_asked_for_and_at_the_captured_width)
{
	const struct event_attr attr = {
		.simd = { .enabled = 1, .vec_qwords = 8, .vec_intr = UINT32_MAX }
	};
	struct join_storage storage;
	unsigned int qwords;

	make_pair();
	snapshot_join(&snapshot, &attr, &sample, &storage);
	assert_int_equal(sample_regs_vector(&sample.intr_regs, 15, &qwords)[3], 63);
	assert_int_equal(qwords, 4);
	assert_null(sample_regs_vector(&sample.intr_regs, 16, &qwords));
	assert_null(sample_regs_value(&sample.intr_regs, X86_R16));
	assert_false(sample_regs_have_vectors(&sample.user_regs));
}

static void count_snapshot(const struct snapshot *taken __maybe_unused, void *count)
{
	++*(u32 *)count;
}

TEST(a_full_pool_counts_its_drops_and_a_stuck_slot_holds_up_no_other)
{
	struct snapshot_pool pool = {};
	__cleanup_close int fd = -1;
	u64 dropped[NR_SNAPSHOT_KINDS] = {};
	u32 slot, count = 0;

	assert_ok(pool_create(&pool, &(struct snapshot_shape){ 4, 0 }, 1 << 16, &fd));
	assert_true(pool_claim(&pool, SNAPSHOT_OF_TRAP, &slot));
	for (int round = 0; round < 2; round++) {
		while (pool_claim(&pool, SNAPSHOT_OF_TRAP, &slot))
			pool_set_state(&pool, slot, SLOT_READY);
		assert_false(pool_claim(&pool, SNAPSHOT_OF_TRAP, &slot));
		pool_drain(&pool, count_snapshot, &count, dropped);
		assert_int_equal(dropped[SNAPSHOT_OF_TRAP], 2 * (round + 1));
		assert_int_equal(dropped[SNAPSHOT_OF_SAMPLE], 0);
	}
	assert_int_equal(count, 2 * (pool.nr_slots - 1));
	pool_deinit(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_general_register_that_differs_parts_them),
		cmocka_unit_test(the_resume_flag_does_not),
		cmocka_unit_test(equal_registers_at_another_time_or_in_another_thread_are_no_match),
		cmocka_unit_test(a_block_gets_only_what_it_asked_for_and_at_the_captured_width),
		cmocka_unit_test(a_full_pool_counts_its_drops_and_a_stuck_slot_holds_up_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
