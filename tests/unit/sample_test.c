/* The codec against records written by hand from the kernel's layout, and against itself. */

#include "arch/arch.h"
#include "lib/data/sample_codec.h"
#include "tests/unit/unit.h"

#define SAMPLE_HEADER(words) \
	((u64)(words)*8 << 48 | (u64)PERF_RECORD_MISC_USER << 32 | PERF_RECORD_SAMPLE)

static const struct record_header *as_record(u64 *words, size_t count)
{
	words[0] = SAMPLE_HEADER(count);
	return (const void *)words;
}

/* Parses @words, whose first is left for the header, and checks that no shorter record would do. */
static void parse_words(const struct event_attr *attr, u64 *words, size_t count, struct sample *ret)
{
	for (size_t cut = 1; cut < count; cut++)
		assert_error(sample_parse(attr, as_record(words, cut), false, ret), "too short");
	assert_ok(sample_parse(attr, as_record(words, count), false, ret));
}

static void assert_vector(const struct sample_regs *regs, unsigned int n, unsigned int qwords,
			  u64 first, u64 last)
{
	unsigned int width = 0;
	const unaligned_u64 *vector = sample_regs_vector(regs, n, &width);

	assert_non_null(vector);
	assert_int_equal(width, qwords);
	assert_int_equal(vector[0], first);
	assert_int_equal(vector[qwords - 1], last);
}

static void assert_no_vector(const struct sample_regs *regs, unsigned int n)
{
	unsigned int width;

	assert_null(sample_regs_vector(regs, n, &width));
}

static void assert_encodes_to(const struct event_attr *attr, const struct sample *sample,
			      const u64 *words, size_t count)
{
	__cleanup_buffer struct buffer out = {};
	struct event_attr announcing = *attr;

	announcing.simd.enabled = true;
	sample_encode(&announcing, sample, &out);
	assert_int_equal(out.size, count * sizeof(u64));
	assert_memory_equal(out.data, words, out.size);
}

TEST(legacy_xmm_halves_join)
{
	const struct event_attr attr = { .perf = { .sample_type = PERF_SAMPLE_REGS_INTR,
						   .sample_regs_intr = 0xc000000c00000001 } };
	u64 words[] = { 0, 2, 0x11, 0xa0, 0xa1, 0xf0, 0xf1 };
	struct sample sample;

	parse_words(&attr, words, ARRAY_SIZE(words), &sample);
	assert_encodes_to(&attr, &sample, words, ARRAY_SIZE(words));
	arch_unpack_sample(arch_by_name("aarch64"), &sample);
	assert_false(sample_has_vectors(&sample));
	arch_unpack_sample(arch_by_name("x86_64"), &sample);
	assert_int_equal(*sample_regs_value(&sample.intr_regs, 0), 0x11);
	assert_no_vector(&sample.intr_regs, 0);
	assert_vector(&sample.intr_regs, 1, 2, 0xa0, 0xa1);
	assert_no_vector(&sample.intr_regs, 2);
	assert_vector(&sample.intr_regs, 15, 2, 0xf0, 0xf1);
}

TEST(a_simd_block_has_gprs_then_vectors_then_masks)
{
	const struct event_attr attr = { .perf = { .sample_type =
							   PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR,
						   .sample_regs_intr = 0x10301000001 } };
	u64 words[1 + 1 + 1 + 5 + 4 + 32 * 8 + 8] = { 0,    0x401000, 6,  0xa, 0x16, 0x24,
						      0x25, 0x55,     32, 8,   8,    1 };
	struct sample sample;

	for (size_t i = 12; i < ARRAY_SIZE(words); i++)
		words[i] = 1000 + i - 12;
	parse_words(&attr, words, ARRAY_SIZE(words), &sample);
	assert_int_equal(*sample_regs_value(&sample.intr_regs, 24), 0x16);
	assert_int_equal(*sample_regs_value(&sample.intr_regs, 33), 0x25);
	assert_int_equal(*sample_regs_value(&sample.intr_regs, 40), 0x55);
	assert_vector(&sample.intr_regs, 0, 8, 1000, 1007);
	assert_vector(&sample.intr_regs, 31, 8, 1248, 1255);
	assert_int_equal(sample.intr_regs.simd.preds[0], 1256);
	assert_int_equal(sample.intr_regs.simd.preds[7], 1263);
	assert_encodes_to(&attr, &sample, words, ARRAY_SIZE(words));
}

TEST(each_block_is_parsed_by_its_own_counts)
{
	const struct event_attr attr = {
		.perf = { .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
					 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR,
			  .sample_regs_user = BIT(32) | BIT(33) },
	};
	u64 words[] = {
		0,
		/* user: R24 and R25, and a width without a count */
		6,
		0x24,
		0x25,
		0,
		4,
		0,
		0,
		/* 16 bytes of stack, of which 8 are valid */
		16,
		0x57ac,
		0,
		8,
		/* intr: no GPRs, and two XMM for the sixteen YMM */
		6,
		2,
		2,
		0,
		0,
		0xa0,
		0xa1,
		0xb0,
		0xb1,
		/* the physical address */
		0x9000,
	};
	struct sample sample;

	parse_words(&attr, words, ARRAY_SIZE(words), &sample);
	assert_false(sample_regs_have_vectors(&sample.user_regs));
	assert_no_vector(&sample.user_regs, 0);
	assert_int_equal(sample.user_stack.size, 8);
	assert_vector(&sample.intr_regs, 1, 2, 0xb0, 0xb1);
	assert_no_vector(&sample.intr_regs, 2);
	assert_int_equal(sample.phys_addr, 0x9000);
}

TEST(nothing_follows_abi_0)
{
	const struct event_attr attr = {
		.perf = { .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR,
			  .sample_regs_user = 0x300000001,
			  .sample_regs_intr = 1 },
	};
	u64 words[] = { 0, 0, 5, 0x11, 0, 2, 0, 0 };
	struct sample sample;

	parse_words(&attr, words, ARRAY_SIZE(words), &sample);
	assert_int_equal(sample.user_regs.abi, 0);
	assert_int_equal(sample.intr_regs.abi, 5);
	assert_false(sample_has_vectors(&sample));
	assert_encodes_to(&attr, &sample, words, ARRAY_SIZE(words));
}

TEST(absurd_counts_are_refused)
{
	const struct event_attr attr = { .perf.sample_type = PERF_SAMPLE_REGS_INTR };
	static const u64 counts[][2] = {
		{ BIT(32), 1 }, { BIT(61), 1 }, { BIT(31), BIT(30) }, { 1, UINT64_MAX }
	};
	struct sample sample;

	array_for_each(count, counts) {
		u64 words[] = { 0, 6, (*count)[0], (*count)[1], 0, 0, 0 };

		assert_error(
			sample_parse(&attr, as_record(words, ARRAY_SIZE(words)), false, &sample),
			"too short");
	}
}

#define FIXED_PERIOD 5

/* Every field, in the kernel's order. */
static const struct field {
	u64 bit;
	size_t count;
	u64 words[5];
} fields[] = {
	{ PERF_SAMPLE_IDENTIFIER, 1, { 77 } },
	{ PERF_SAMPLE_IP, 1, { 0x401000 } },
	{ PERF_SAMPLE_TID, 1, { 11 | UINT64_C(12) << 32 } },
	{ PERF_SAMPLE_TIME, 1, { 13 } },
	{ PERF_SAMPLE_ADDR, 1, { 14 } },
	{ PERF_SAMPLE_ID, 1, { 77 } },
	{ PERF_SAMPLE_STREAM_ID, 1, { 15 } },
	{ PERF_SAMPLE_CPU, 1, { 16 } },
	{ PERF_SAMPLE_PERIOD, 1, { 17 } },
	{ PERF_SAMPLE_READ, 4, { 1, 500, 18, 77 } },
	{ PERF_SAMPLE_CALLCHAIN, 3, { 2, 19, 20 } },
	{ PERF_SAMPLE_RAW, 2, { 12 | UINT64_C(21) << 32, 22 } },
	{ PERF_SAMPLE_BRANCH_STACK, 5, { 1, 0, 23, 24, 1 } },
	{ PERF_SAMPLE_REGS_USER, 3, { 2, 25, 26 } },
	{ PERF_SAMPLE_STACK_USER, 3, { 8, 27, 8 } },
	{ PERF_SAMPLE_WEIGHT, 1, { 28 } },
	{ PERF_SAMPLE_WEIGHT_STRUCT, 1, { 28 } },
	{ PERF_SAMPLE_DATA_SRC, 1, { 29 } },
	{ PERF_SAMPLE_TRANSACTION, 1, { 30 } },
	{ PERF_SAMPLE_REGS_INTR, 2, { 2, 31 } },
	{ PERF_SAMPLE_PHYS_ADDR, 1, { 32 } },
	{ PERF_SAMPLE_CGROUP, 1, { 33 } },
	{ PERF_SAMPLE_DATA_PAGE_SIZE, 1, { 34 } },
	{ PERF_SAMPLE_CODE_PAGE_SIZE, 1, { 35 } },
	{ PERF_SAMPLE_AUX, 2, { 8, 36 } },
};

static u64 last_word(struct byte_span span)
{
	return span.size < 8 ? 0 : *(const unaligned_u64 *)(span.data + span.size - 8);
}

static void check_values(u64 type, const struct sample *sample)
{
	const u64 values[][3] = {
		{ PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID, sample->id, 77 },
		{ PERF_SAMPLE_IP, sample->ip, 0x401000 },
		{ PERF_SAMPLE_TID, sample->pid + 1, 12 },
		{ PERF_SAMPLE_TID, sample->tid + 1, 13 },
		{ PERF_SAMPLE_TIME, sample->time, 13 },
		{ PERF_SAMPLE_ADDR, sample->addr, 14 },
		{ PERF_SAMPLE_STREAM_ID, sample->stream_id, 15 },
		{ PERF_SAMPLE_CPU, sample->cpu + 1, 17 },
		{ PERF_SAMPLE_PERIOD, sample->period - FIXED_PERIOD, 17 - FIXED_PERIOD },
		{ PERF_SAMPLE_READ, last_word(sample->read), 77 },
		{ PERF_SAMPLE_CALLCHAIN, sample->nr_callchain == 2 ? sample->callchain[1] : 0, 20 },
		{ PERF_SAMPLE_RAW, last_word(sample->raw), 22 },
		{ PERF_SAMPLE_BRANCH_STACK, sample->branch_stack.size, 40 },
		{ PERF_SAMPLE_REGS_USER, sample->user_regs.abi ? sample->user_regs.values[1] : 0,
		  26 },
		{ PERF_SAMPLE_STACK_USER, last_word(sample->user_stack), 27 },
		{ PERF_SAMPLE_WEIGHT_TYPE, sample->weight, 28 },
		{ PERF_SAMPLE_DATA_SRC, sample->data_src, 29 },
		{ PERF_SAMPLE_TRANSACTION, sample->transaction, 30 },
		{ PERF_SAMPLE_REGS_INTR, sample->intr_regs.abi ? sample->intr_regs.values[0] : 0,
		  31 },
		{ PERF_SAMPLE_PHYS_ADDR, sample->phys_addr, 32 },
		{ PERF_SAMPLE_CGROUP, sample->cgroup, 33 },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size, 34 },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size, 35 },
		{ PERF_SAMPLE_AUX, last_word(sample->aux), 36 },
	};

	array_for_each(value, values)
		assert_int_equal((*value)[1], type & (*value)[0] ? (*value)[2] : 0);
}

static void round_trip(u64 type)
{
	const struct event_attr attr = { .perf = {
						 .sample_type = type,
						 .sample_period = FIXED_PERIOD,
						 .read_format = PERF_FORMAT_GROUP |
								PERF_FORMAT_TOTAL_TIME_ENABLED |
								PERF_FORMAT_ID,
						 .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
						 .sample_regs_user = 0x180,
						 .sample_regs_intr = 0x1,
					 } };
	struct sample sample;
	size_t count = 1;
	u64 words[64];

	array_for_each(field, fields) {
		for (size_t i = 0; type & field->bit && i < field->count; i++)
			words[count++] = field->words[i];
	}
	parse_words(&attr, words, count, &sample);
	check_values(type, &sample);
	assert_encodes_to(&attr, &sample, words, count);
}

TEST(every_field_alone_and_all_together)
{
	u64 all = 0;

	array_for_each(field, fields) {
		round_trip(field->bit);
		all |= field->bit;
	}
	/* This fails when the kernel's header gains a field. */
	assert_int_equal(all, PERF_SAMPLE_MAX - 1);
	round_trip(all & ~PERF_SAMPLE_WEIGHT);
	round_trip(all & ~PERF_SAMPLE_WEIGHT_STRUCT);
}

/* perf before 7.4 would take a user SIMD block for the fields that follow it. */
TEST(simd_blocks_survive_where_old_perf_skips_them)
{
	static const u64 gpr = 0x11, user_vectors[] = { 1, 2, 3, 4 },
			 intr_vectors[] = { 5, 6, 7, 8 };
	const struct event_attr attr = { .perf = {
						 .sample_type = PERF_SAMPLE_REGS_USER |
								PERF_SAMPLE_REGS_INTR |
								PERF_SAMPLE_PHYS_ADDR,
						 .sample_regs_user = 1,
						 .sample_regs_intr = 1,
					 } };
	struct sample back, sample = {
		.user_regs = { 6, 1, &gpr, { 1, 4, 0, 0, user_vectors, NULL }, 0 },
		.intr_regs = { 6, 1, &gpr, { 1, 4, 0, 0, intr_vectors, NULL }, 0 },
		.phys_addr = 0x9000,
	};

	for (int shared = 0; shared < 2; shared++) {
		__cleanup_buffer struct buffer out = {};

		if (shared)
			sample.user_regs = sample.intr_regs;
		sample_encode(&attr, &sample, &out);
		assert_memory_equal(out.data + 8, ((u64[]){ 2, 0x11, 2, 0x11, 0x9000 }), 40);
		assert_ok(sample_parse(&attr, (const void *)out.data, true, &back));
		assert_vector(&back.user_regs, 0, 4, shared ? 5 : 1, shared ? 8 : 4);
		assert_vector(&back.intr_regs, 0, 4, 5, 8);
	}
}

TEST(a_block_that_the_attr_does_not_announce_is_an_item)
{
	static const u64 gpr = 0x11, vectors[] = { 1, 2, 3, 4 };
	const struct event_attr attr = { .perf = { .sample_type = PERF_SAMPLE_REGS_INTR,
						   .sample_regs_intr = 1 } };
	const struct sample sample = { .intr_regs = {
					       6, 1, &gpr, { 1, 4, 0, 0, vectors, NULL }, 0 } };
	__cleanup_buffer struct buffer out = {};
	struct sample back;

	sample_encode(&attr, &sample, &out);
	assert_memory_equal(out.data + 8, ((u64[]){ 2, 0x11, (u64)64 << 32 | ITEM_INTR_SIMD }), 24);
	assert_ok(sample_parse(&attr, (const void *)out.data, true, &back));
	assert_vector(&back.intr_regs, 0, 4, 1, 4);
}

TEST(items_read_back)
{
	const struct event_attr attr = { .perf.sample_type = PERF_SAMPLE_IP };
	const struct sample sample = {
		.has_fp_state = true,
		.fp_control = 0x9fc0,
		.in_use = 6,
		.code = { (const u8 *)"abcde", 5 },
		.code_before = 2,
		.nr_operands = 2,
		.operands = { { 0, { (const u8 *)"wxyz", 4 } },
			      { -5, { (const u8 *)"12345678", 8 } } },
		.trap_flags = 4,
		.far_stack = { (const struct stack_word[]){ { 8, 1 }, { 9000, 2 } }, 2, 9008 },
	};
	__cleanup_buffer struct buffer out = {};
	struct sample back;

	sample_encode(&attr, &sample, &out);
	assert_int_equal(out.size % 8, 0);
	assert_ok(sample_parse(&attr, (const void *)out.data, true, &back));
	assert_true(back.has_fp_state && back.fp_control == 0x9fc0 && back.in_use == 6);
	assert_true(back.code.size == 5 && back.code_before == 2 && back.trap_flags == 4);
	assert_memory_equal(back.code.data, "abcde", 5);
	assert_true(back.nr_operands == 2 && back.operands[1].insn_offset == -5);
	assert_memory_equal(back.operands[1].bytes.data, "12345678", 8);
	assert_true(back.far_stack.nr == 2 && back.far_stack.reach == 9008);
	assert_memory_equal(back.far_stack.items, sample.far_stack.items,
			    2 * sizeof(struct stack_word));
	assert_ok(sample_parse(&attr, (const void *)out.data, false, &back));
	assert_false(back.has_fp_state);
}

TEST(the_id_ends_other_records)
{
	const struct event_attr attr = { .perf = { .sample_id_all = true,
						   .sample_type = PERF_SAMPLE_MAX - 1 } };
	u64 words[] = { 0, 0xbad, 11 | UINT64_C(12) << 32, 13, 77, 15, 16, 77 };
	__cleanup_buffer struct buffer out = {};
	struct sample sample;

	assert_ok(sample_parse_id(&attr, as_record(words, ARRAY_SIZE(words)), &sample));
	assert_true(sample.pid == 11 && sample.tid == 12 && sample.time == 13 && sample.id == 77 &&
		    sample.stream_id == 15 && sample.cpu == 16);
	sample_encode_id(&attr, &sample, &out);
	assert_int_equal(out.size, 48);
	assert_memory_equal(out.data, words + 2, 48);
	assert_error(sample_parse_id(&attr, as_record(words, 6), &sample), "too short");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(legacy_xmm_halves_join),
		cmocka_unit_test(a_simd_block_has_gprs_then_vectors_then_masks),
		cmocka_unit_test(each_block_is_parsed_by_its_own_counts),
		cmocka_unit_test(nothing_follows_abi_0),
		cmocka_unit_test(absurd_counts_are_refused),
		cmocka_unit_test(every_field_alone_and_all_together),
		cmocka_unit_test(simd_blocks_survive_where_old_perf_skips_them),
		cmocka_unit_test(a_block_that_the_attr_does_not_announce_is_an_item),
		cmocka_unit_test(items_read_back),
		cmocka_unit_test(the_id_ends_other_records),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
