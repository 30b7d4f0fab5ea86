#include "arch/reg_list.h"
#include "lib/render/json/regs_json.h"
#include "lib/render/text/regs_text.h"
#include "tests/unit/assemble.h"
#include "tests/unit/unit.h"

#define ONES "3ff0000000000000"
#define ZEROS "0000000000000000"

static const u64 general[] = { 0x1f, 0x22, 0x33 };
static const u64 vectors[] = { 0x3ff8000000000000,
			       0x8000000000000000,
			       0x7ff8000000000000,
			       1,
			       0x3ff0000000000000,
			       0,
			       0,
			       0xab };
static const u64 preds[] = { 0, 0xff };

static const struct sample simd = {
	.intr_regs = { PERF_SAMPLE_REGS_ABI_64 | REGS_ABI_SIMD,
		       1 | 1 << 24,
		       general,
		       { 2, 4, 2, 1, vectors, preds },
		       0 },
	.has_fp_state = true,
	.fp_control = 0x1f80,
};

static struct sample legacy = {
	.intr_regs = { .abi = PERF_SAMPLE_REGS_ABI_64, .mask = 0x300000001, .values = general },
};

static void check(const struct sample *sample, const char *named, const char *lanes,
		  const char *expected)
{
	struct byte_span code = ASSEMBLE("vaddpd ymm1, ymm1, [rax]");
	__cleanup_buffer struct buffer text = {};
	struct reg_set shown;
	struct reg_tokens tokens = { .arch = &arch_x86, .shown = named ? &shown : NULL };
	struct insn insn;

	if (named)
		assert_ok(reg_set_parse(&arch_x86, named, &shown));
	assert_ok(lane_choice_parse(lanes, &tokens.lanes));
	assert_true(arch_x86.insns->decode(code, false, &insn));
	if (*expected == '{')
		stream_registers(&text, NULL, &tokens, sample, &sample->intr_regs, &insn);
	else
		reg_tokens_add(&text, &tokens, sample, &sample->intr_regs, &insn);
	assert_string_equal(buffer_string(&text), expected);
}

TEST(shows_what_was_named)
{
	check(&simd, "AX,YMM1,K1,MXCSR", "hex",
	      " ABI:6    AX:0x1f YMM1:0x00000000000000ab" ZEROS ZEROS ONES
	      " OPMASK1:0xff MXCSR:0x1f80 ");
	check(&simd, "R16,XMM1", "hex", " ABI:6   R16:0x22 XMM1:0x" ZEROS ONES " ");
	check(&(struct sample){}, NULL, "hex", "");
}

TEST(never_shows_more_than_was_captured)
{
	check(&simd, "ZMM0,YMM0,YMM5,K7", "f64", " ABI:6 YMM0:f64[1.5,-0,nan,4.9e-324] ");
	check(&legacy, "YMM0,MXCSR", " U64 ", " ABI:2 XMM0:u64[34,51] ");
	check(&legacy, NULL, "i32", " ABI:2    AX:0x1f XMM0:i32[34,0,51,0] ");
}

TEST(types_by_the_instruction)
{
	check(&simd, "XMM0-1", "auto",
	      " ABI:6 XMM0:0x80000000000000003ff8000000000000 XMM1:f64[1,0] ");
}

TEST(speaks_as_perf_does)
{
	check(&legacy, NULL, "perf", " ABI:2    AX:0x1f  XMM0:0x22  XMM0:0x33 ");
	check(&simd, "AX,XMM1,K1,MXCSR", "perf",
	      " ABI:6    AX:0x1f   XMM[1][0]:0x" ONES "   XMM[1][1]:0x0 OPMASK[1]:0xff ");
}

TEST(json)
{
	check(&simd, "AX,YMM0", "f64",
	      "{\"AX\":\"0x1f\",\"YMM0\":{\"type\":\"f64\",\"lanes\":[1.5,-0.0,\"nan\",4.9e-324]}}");
	check(&simd, "XMM1", "hex", "{\"XMM1\":\"0x" ZEROS ONES "\"}");
}

TEST(refuses_an_unknown_type)
{
	assert_error(lane_choice_parse("f80", &(struct lane_choice){}), "'f80'");
}

TEST(streamed_text_is_what_json_c_would_write)
{
	static const char pieces[] = "\"\\/a\n\x7f\xc3\xa9\xff";
	unsigned short seed[3] = { 13 };

	for (int round = 0; round < 1000; round++) {
		__cleanup_buffer struct buffer ours = {}, theirs = {};
		__cleanup_json struct json_object *value = NULL;
		char text[12] = "";

		for (int i = 0; i < round % (int)sizeof(text); i++)
			text[i] = pieces[nrand48(seed) % strlen(pieces)];
		value = json_text(text);
		buffer_add_json(&theirs, value, JSON_C_TO_STRING_PLAIN);
		stream_text(&ours, NULL, text);
		buffer_add_char(&ours, '\n');
		assert_string_equal(buffer_string(&ours), buffer_string(&theirs));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(streamed_text_is_what_json_c_would_write),
		cmocka_unit_test(shows_what_was_named),
		cmocka_unit_test(never_shows_more_than_was_captured),
		cmocka_unit_test(types_by_the_instruction),
		cmocka_unit_test(speaks_as_perf_does),
		cmocka_unit_test(json),
		cmocka_unit_test(refuses_an_unknown_type),
	};

	arch_unpack_sample(&arch_x86, &legacy);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
