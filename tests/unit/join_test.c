#include <sys/mman.h>

#include "lib/capture/recorder/join.h"
#include "lib/capture/snapshot_pool.h"
#include "lib/capture/stack_scan.h"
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

	assert_ok(pool_create(&pool, &(struct snapshot_shape){ .vector_qwords = 4 }, 1 << 16, &fd));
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

enum {
	STACK_SIZE = 4 << 20,
	CODE_ADDRESS = 0x401000,
};

static u64 *stack;

static int map_stack(void **state __maybe_unused)
{
	stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(stack, STACK_SIZE, MADV_NOHUGEPAGE);
	return stack == MAP_FAILED;
}

static int unmap_stack(void **state __maybe_unused)
{
	return munmap(stack, STACK_SIZE);
}

static bool find_touched(pid_t tid __maybe_unused, u64 first_page, size_t nr_pages, u8 *ret)
{
	return !raw_syscall(SYS_mincore, first_page, nr_pages * HOST_PAGE_SIZE, ret);
}

/* What a sample with a dump of @dump_size gets of a stack that is @depth deep. */
static struct stack_words scan(u64 depth, size_t dump_size)
{
	static const struct snapshot_shape shape = { .scanned_kinds = BIT(SNAPSHOT_OF_SAMPLE) };
	static struct stack_word storage[SNAPSHOT_MAX_STACK_WORDS];
	static struct stack_scan_room room;
	static struct code_granules code;
	__cleanup_free struct snapshot *taken = calloc(1, snapshot_capacity(&shape));

	assert_non_null(taken);
	taken->tid = getpid();
	taken->gprs[X86_SP] = (u64)stack;
	taken->gprs[X86_CS] = X86_USER_CS_64;
	stack_scan(taken, &shape, &(struct stack_scan){ (u64)stack + depth, &room, find_touched });
	code_granules_add(&code, CODE_ADDRESS, 1);
	return snapshot_far_stack(taken, dump_size, &code, storage);
}

TEST(only_addresses_of_code_and_stack_beyond_the_dump_are_kept)
{
	const u64 words[] = { CODE_ADDRESS,	CODE_ADDRESS + 1, 7,	       (u64)stack + 40,
			      CODE_ADDRESS * 2, UINT64_MAX,	  CODE_ADDRESS };
	struct stack_words kept;
	u64 value = 0;

	memcpy(stack, words, sizeof(words));
	kept = scan(48, 8);
	assert_true(kept.reach == 48 && kept.nr == 2);
	assert_true(stack_words_find(&kept, 8, &value) && value == CODE_ADDRESS + 1);
	assert_true(stack_words_find(&kept, 24, &value) && value == (u64)stack + 40);
	assert_false(stack_words_find(&kept, 16, &value));
	assert_int_equal(scan(48, 48).reach, 0);
}

TEST(a_scan_passes_untouched_pages_by_and_leaves_them_so)
{
	struct stack_words kept;
	u8 touched = 1;

	stack[STACK_SIZE / 8 - 1] = CODE_ADDRESS;
	kept = scan(STACK_SIZE, 0);
	assert_true(kept.reach == STACK_SIZE && kept.nr == 1);
	assert_int_equal(kept.items[0].offset, STACK_SIZE - 8);
	assert_true(find_touched(0, (u64)stack, 1, &touched) && !(touched & 1));
}

TEST(a_scan_that_ends_early_says_where)
{
	assert_int_equal(scan(STACK_SCAN_MAX_DEPTH + 8, 0).reach, 0);
	memset(stack, 1, STACK_SIZE);
	assert_int_equal(scan(STACK_SIZE, 0).reach, 64 << 10);
	assert_int_equal(mprotect((u8 *)stack + (40 << 10), HOST_PAGE_SIZE, PROT_NONE), 0);
	assert_int_equal(scan(60 << 10, 0).reach, 40 << 10);
	assert_int_equal(scan(200 << 10, 0).reach, 40 << 10);
	for (size_t i = 0; i <= SNAPSHOT_MAX_STACK_WORDS; i++)
		stack[i] = CODE_ADDRESS;
	assert_int_equal(scan(STACK_SIZE, 0).reach, 8 * SNAPSHOT_MAX_STACK_WORDS);
}

#define stack_test(test) cmocka_unit_test_setup_teardown(test, map_stack, unmap_stack)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_general_register_that_differs_parts_them),
		cmocka_unit_test(the_resume_flag_does_not),
		cmocka_unit_test(equal_registers_at_another_time_or_in_another_thread_are_no_match),
		cmocka_unit_test(a_block_gets_only_what_it_asked_for_and_at_the_captured_width),
		cmocka_unit_test(a_full_pool_counts_its_drops_and_a_stuck_slot_holds_up_no_other),
		stack_test(only_addresses_of_code_and_stack_beyond_the_dump_are_kept),
		stack_test(a_scan_passes_untouched_pages_by_and_leaves_them_so),
		stack_test(a_scan_that_ends_early_says_where),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
