/* An architecture with the widest vectors there are, as SVE has, needs only its descriptor. */
#include "arch/reg_list.h"
#include "lib/analysis/code/typed_regs.h"
#include "lib/data/sample_codec.h"
#include "lib/render/text/lanes.h"
#include "lib/render/text/regs_text.h"
#include "lib/symbol/resolver.h"
#include "tests/unit/empty_machine.h"
#include "tests/unit/unit.h"

enum {
	INSN_SIZE = 4,
	NR_HALVES = 128,
	NAN_HALF = 0x7e00,
};

/* Any code squares the halves of Z31 under P15, which has a bit for each byte. */
static bool decode(struct byte_span code, bool is_32bit __maybe_unused, struct insn *ret)
{
	*ret = (struct insn){
		.length = INSN_SIZE,
		.kind = INSN_FLOAT,
		.type = LANE_F16,
		.result_type = LANE_F16,
		.width = 16 * NR_HALVES,
		.mask = { PLACE_PRED, 15, .nr_lanes = NR_HALVES, .read = true },
		.mask_stride = 2,
		.nr_operands = 1,
		.operands = { { PLACE_VECTOR, 31, LANE_F16, NR_HALVES, .lanes_per_bit = 1,
				.read = true, .written = true } },
		.vectors_written = BIT(31),
	};
	return code.size >= INSN_SIZE;
}

static size_t find_start(struct byte_span code, bool is_32bit __maybe_unused)
{
	return code.size % INSN_SIZE;
}

static const struct arch scalable = {
	.name = "scalable",
	.vector_classes = { { "V", 2, false, UINT32_MAX }, { "Z", 2, true, UINT32_MAX } },
	.nr_vectors = 32,
	.pred_name = "P",
	.nr_preds = 16,
	.insns = &(const struct insn_set){ decode, decode, .find_start = find_start },
};

/* The last two halves of Z31 are NaN. P15 has the first lane and the last. */
static struct sample sample_with(u64 qwords)
{
	static u64 words[UINT16_MAX / sizeof(u64)];
	const struct event_attr attr = { .perf.sample_type = PERF_SAMPLE_REGS_INTR };
	u64 pred_qwords = ALIGN(qwords, 8) / 8;
	const u64 head[] = {
		0, PERF_SAMPLE_REGS_ABI_64 | REGS_ABI_SIMD, 32, qwords, 16, pred_qwords
	};
	u64 *preds = words + ARRAY_SIZE(head) + 32 * qwords, *end = preds + 16 * pred_qwords;
	struct sample sample;

	memset(words, 0, sizeof(words));
	memcpy(words, head, sizeof(head));
	*(struct record_header *)words =
		(struct record_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
					(end - words) * sizeof(u64) };
	preds[-1] = (u64)NAN_HALF << 48 | (u64)NAN_HALF << 32;
	end[-pred_qwords] |= 1;
	end[-1] |= BIT(62);
	assert_ok(sample_parse(&attr, (const void *)words, false, &sample));
	return sample;
}

static void check_tokens(u64 qwords, const char *named, enum lane_type type, const char *expected)
{
	struct sample sample = sample_with(qwords);
	__cleanup_buffer struct buffer text = {};
	struct reg_set shown;

	assert_ok(reg_set_parse(&scalable, named, &shown));
	reg_tokens_add(&text, &(struct reg_tokens){ &scalable, { .type = type }, &shown }, &sample,
		       &sample.intr_regs, NULL);
	assert_string_equal(buffer_string(&text), expected);
}

TEST(a_register_is_as_wide_as_it_was_captured)
{
	check_tokens(6, "V31,Z31", LANE_U64,
		     " ABI:6 V31:u64[0,0] Z31:u64[0,0,0,0,0,9079395387244019712] ");
	check_tokens(32, "P14-15", LANE_NONE,
		     " ABI:6 P14:0x0 P15:0x4000000000000000"
		     "0000000000000000"
		     "0000000000000000"
		     "0000000000000001 ");
}

TEST(a_register_beyond_the_bound_is_absent)
{
	check_tokens(VECTOR_MAX_QWORDS + 1, "V0,Z31,P15", LANE_NONE, " ABI:6 ");
}

TEST(every_lane_is_seen_under_its_predicate)
{
	static const u8 code[2 * CODE_REACH];
	__cleanup(disassembler_deinit) struct disassembler disassembler = { .arch = &scalable };
	__cleanup(insn_window_cache_deinit) struct insn_window_cache cache = {};
	__cleanup(machine_destroy_p) struct machine *machine = NULL;
	__cleanup(resolver_destroy_p) struct resolver *resolver = NULL;
	__cleanup_buffer struct buffer text = {};
	struct sample sample = sample_with(32);
	const struct insn_window *window;
	const struct thread_view *view;
	const struct typed_vector *last;
	struct lane_stats stats = {};
	struct typed_regs typed;

	sample.code = (struct byte_span){ code, sizeof(code) };
	sample.code_before = CODE_REACH;
	assert_ok(empty_machine_create(&machine));
	assert_ok(machine_view(machine, 1, 1, &view));
	assert_ok(resolver_create(machine, &resolver));
	assert_ok(insn_window_find(&cache, &disassembler, resolver_locate(resolver, view, &sample),
				   &sample, &window));
	typed_regs_take(&(struct typing_options){ .arch = &scalable }, window, &sample, &typed);
	assert_non_null(typed.last);
	assert_string_equal(insn_width_name(insn_width(&typed.next->insn)), "2048");

	last = &typed.vectors[31];
	lane_stats_add(&stats, &last->lanes);
	assert_int_equal(stats.classes[LANE_ZERO], 1);
	assert_int_equal(stats.classes[LANE_NAN], 1);
	assert_int_equal(stats.inactive, NR_HALVES - 2);

	lane_rows_render(&text, &(struct style){}, 0,
			 &(struct lane_row){ .lanes = last->lanes, .nr_used = last->nr_used }, 1);
	assert_non_null(strstr(buffer_string(&text), "(nan)   nan\n"));
}

TEST(half_a_legacy_vector_is_none)
{
	static const u64 values[] = { 1, 2, 3 };
	struct sample sample = { .intr_regs = { .abi = 2, .mask = BIT(34), .values = values } };

	arch_unpack_sample(&arch_x86, &sample);
	assert_false(sample_has_vectors(&sample));
	assert_int_equal(sample.intr_regs.mask, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_register_is_as_wide_as_it_was_captured),
		cmocka_unit_test(a_register_beyond_the_bound_is_absent),
		cmocka_unit_test(every_lane_is_seen_under_its_predicate),
		cmocka_unit_test(half_a_legacy_vector_is_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
