/* Constructed samples, which reach what this CPU cannot run: AVX-512, masks, precise events. */
#include <math.h>

#include "lib/analysis/code/faults.h"
#include "lib/analysis/findings/detect.h"
#include "lib/symbol/resolver.h"
#include "tests/unit/assemble.h"
#include "tests/unit/empty_machine.h"
#include "tests/unit/unit.h"

#define TINY 1e-41f

static struct {
	float vectors[32][16];
	u64 preds[8];
	float memory[16];
	struct sample sample;
} cpu;

/* Every lane is 1, but for clean upper halves in the registers that SSE can reach. */
static int reset(void **state __maybe_unused)
{
	memset(&cpu, 0, sizeof(cpu));
	for (unsigned int n = 0; n < 32; n++) {
		for (unsigned int i = 0; i < (n < 16 ? 4 : 16); i++)
			cpu.vectors[n][i] = 1;
	}
	cpu.sample = (struct sample){
		.misc = PERF_RECORD_MISC_USER,
		.ip = 0x1000,
		.intr_regs = { .abi = PERF_SAMPLE_REGS_ABI_64 | REGS_ABI_SIMD,
			       .simd = { 32, 8, 8, 1, (void *)cpu.vectors, cpu.preds } },
	};
	return 0;
}

/* The kinds that a sample shows if it is taken between the two runs of code. */
static void check(struct byte_span before, struct byte_span after, const char *expected)
{
	__cleanup(machine_destroy_p) struct machine *machine = NULL;
	__cleanup(resolver_destroy_p) struct resolver *resolver = NULL;
	__cleanup(insn_window_cache_deinit) struct insn_window_cache cache = {};
	__cleanup(disassembler_deinit) struct disassembler disassembler = { .arch = &arch_x86 };
	__cleanup_buffer struct buffer found = {};
	const struct insn_window *window;
	const struct thread_view *view;
	struct sample_facts facts;
	u8 code[32];

	assert_true(before.size <= 16 && after.size <= 16);
	memset(code, 0x90, sizeof(code));
	memcpy(code + 16 - before.size, before.data, before.size);
	memcpy(code + 16, after.data, after.size);
	cpu.sample.code = (struct byte_span){ code, sizeof(code) };
	cpu.sample.code_before = 16;

	assert_ok(empty_machine_create(&machine));
	assert_ok(machine_view(machine, 1, 1, &view));
	assert_ok(resolver_create(machine, &resolver));
	assert_ok(insn_window_find(&cache, &disassembler,
				   resolver_locate(resolver, view, &cpu.sample), &cpu.sample,
				   &window));
	sample_facts_init(&facts, &arch_x86, window, &cpu.sample);
	finding_kinds_format(detect_kinds(ALL_FINDING_KINDS, &facts), &found);
	cpu.sample.code = (struct byte_span){};
	assert_string_equal(buffer_string(&found), expected);
}

#define CHECK(before, after, expected) check(ASSEMBLE(before), ASSEMBLE(after), expected)

static void check_trap(struct byte_span code, u32 exceptions, u64 expected)
{
	struct nearby_insn next = { .visible = UINT8_MAX, .mask_visible = true };

	assert_true(arch_x86.insns->decode(code, false, &next.insn));
	cpu.sample.trap_flags = exceptions;
	assert_int_equal(lanes_trapped(&arch_x86, &next, &cpu.sample).words[0], expected);
}

#define CHECK_TRAP(code, exceptions, expected) check_trap(ASSEMBLE(code), exceptions, expected)

TEST(only_arithmetic_has_odd_values)
{
	cpu.vectors[1][5] = NAN;
	CHECK("", "vaddps ymm0, ymm0, ymm1", "nan");
	CHECK("", "vaddps ymm1, ymm0, ymm0", "");
	CHECK("", "vaddpd ymm0, ymm0, ymm2", "");
	CHECK("", "vpaddd ymm0, ymm0, ymm1", "");
	CHECK("", "vandps ymm0, ymm0, ymm1", "");
	CHECK("", "vmovaps ymm0, ymm1", "");
	CHECK("", "vcmpunordps ymm0, ymm1, ymm1", "");
	CHECK("", "vcvtdq2ps ymm0, ymm1", "");
	cpu.vectors[1][5] = INFINITY;
	CHECK("", "vmulps ymm0, ymm0, ymm1", "inf");
	CHECK("", "vminps ymm0, ymm0, ymm1", "");
}

TEST(only_lanes_that_take_part_count)
{
	cpu.vectors[1][3] = TINY;
	CHECK("", "vmulss xmm0, xmm0, xmm1", "scalar");
	CHECK("", "vcvtps2pd xmm0, xmm1", "narrow");
	CHECK("", "vdpps ymm0, ymm0, ymm1, 0x7f", "");
	CHECK("", "vdpps ymm0, ymm0, ymm1, 0xff", "denormal");
	cpu.vectors[2][0] = NAN;
	CHECK("", "vsqrtss xmm0, xmm2, xmm0", "scalar and divide");
}

TEST(a_register_counts_while_it_is_unchanged)
{
	cpu.vectors[1][0] = TINY;
	CHECK("vmulps ymm1, ymm2, ymm3", "dec rax", "denormal");
	CHECK("vmulps ymm2, ymm1, ymm3; inc edi; cmp edi, esi", "", "denormal");
	CHECK("vmulps ymm2, ymm1, ymm3; vmovdqu ymm1, [rdi]", "", "");
	CHECK("vcvtps2dq ymm1, ymm1", "", "");
	CHECK("", "vmovups ymm2, [rdi]; vmulps ymm2, ymm2, ymm1", "denormal");
	CHECK("", "vmovups ymm1, [rdi]; vmulps ymm2, ymm2, ymm1", "");
}

TEST(only_code_that_must_run_counts)
{
	cpu.vectors[1][0] = NAN;
	CHECK("vmulps ymm2, ymm1, ymm3", "1: dec rax; jnz 1b", "");
	CHECK("jz 1f; vmulps ymm2, ymm1, ymm3; 1:", "", "");
	CHECK("vmulps ymm2, ymm1, ymm3; call rax", "", "");
	CHECK("vmulps ymm2, ymm1, ymm3; ret", "", "");
	CHECK("", "jz 1f; vmulps ymm2, ymm1, ymm3; 1:", "");
}

TEST(a_value_that_is_dropped_does_not_count)
{
	cpu.vectors[1][0] = INFINITY;
	CHECK("vmulps ymm1, ymm2, ymm3", "vmovups [rdi], ymm1; ret", "inf");
	CHECK("vmulps ymm1, ymm2, ymm3", "vdivps ymm0, ymm1, ymm2; ret", "inf and divide");
	CHECK("vmulps ymm1, ymm2, ymm3", "vdivps ymm0, ymm2, ymm1; ret", "divide");
	CHECK("vmulps ymm1, ymm2, ymm3", "vscalefps ymm0, ymm2, ymm1; ret", "");
	CHECK("vmulps ymm1, ymm2, ymm3", "vblendvps ymm0, ymm2, ymm1, ymm4; ret", "");
	CHECK("vmulps ymm1, ymm2, ymm3", "vmovaps ymm0%{k1%}, ymm1; ret", "");
	CHECK("vcmpneqps ymm4, ymm2, ymm3; vmulps ymm1, ymm2, ymm3", "vandps ymm0, ymm1, ymm4; ret",
	      "");
	CHECK("vmulps ymm1, ymm2, ymm3", "vandps ymm0, ymm1, [rdi]; ret", "inf");
	CHECK("vmulps ymm1, ymm2, ymm3", "vucomiss xmm1, xmm2; ja 1f; vmovups [rdi], ymm1; 1: ret",
	      "");
	CHECK("vmulps ymm1, ymm2, ymm3", "jz 1f; ret; 1: vmovups [rdi], ymm1; ret", "inf");
}

TEST(some_instructions_ignore_the_mode)
{
	cpu.vectors[17][0] = cpu.vectors[1][0] = TINY;
	CHECK("", "vrcpps ymm0, ymm1", "");
	CHECK("", "vrcp14ps zmm16, zmm17", "denormal");
	CHECK("", "vdpbf16ps zmm17, zmm17, zmm18", "");
	CHECK("", "vaddph zmm16, zmm17, zmm18", "");
}

TEST(the_lanes_that_trap)
{
	const struct fp_exceptions *bits = &arch_x86.insns->exceptions;

	memcpy(cpu.vectors[1], (float[]){ 0, INFINITY, 3e38f, -1 }, 4 * sizeof(float));
	memcpy(cpu.vectors[2], (float[]){ 0, INFINITY, 2, 0 }, 4 * sizeof(float));
	CHECK_TRAP("vdivps xmm0, xmm1, xmm2", bits->invalid, 0x3);
	CHECK_TRAP("vdivps xmm0, xmm1, xmm2", bits->divzero, 0x8);
	CHECK_TRAP("mulps xmm1, xmm2", bits->overflow, 0x4);
	CHECK_TRAP("vaddps xmm0, xmm1, xmm2", bits->invalid, 0);
	CHECK_TRAP("vsubps xmm0, xmm1, xmm2", bits->invalid, 0x2);
	CHECK_TRAP("vfmsub132ps xmm1, xmm2, xmm3", bits->invalid, 0x2);
	CHECK_TRAP("vfmsub213ps xmm1, xmm2, xmm3", bits->invalid, 0);
	CHECK_TRAP("vsqrtps xmm0, xmm1", bits->invalid, 0x8);
	CHECK_TRAP("vcvttps2dq xmm0, xmm1", bits->invalid, 0x6);
	cpu.preds[1] = 0xe;
	CHECK_TRAP("vdivps xmm0%{k1%}, xmm1, xmm2", bits->invalid, 0x2);
}

TEST(bytes_that_decode_in_two_ways)
{
	/* As floats, a double just above 1 starts with a denormal. */
	memcpy(cpu.vectors[0], &(u64){ 0x3ff0000000000001 }, sizeof(u64));
	CHECK("cmp ebx, 0x3c900000; jbe 1f + 0x1c7; mulsd xmm0, xmm0; 1:", "", "scalar");
	CHECK("mulpd xmm6, xmm2; mulpd xmm3, xmm1", "", "narrow");
}

TEST(memory_operands)
{
	cpu.memory[7] = TINY;
	cpu.sample.nr_operands = 1;
	cpu.sample.operands[0] = (struct sample_operand){ 0, { (u8 *)cpu.memory, 32 } };
	CHECK("", "vmulps ymm0, ymm0, [rax]", "denormal");
	CHECK("vmulps ymm0, ymm0, [rax]", "", "");
	cpu.sample.operands[0].insn_offset = -4;
	CHECK("vmulps ymm0, ymm0, [rax]", "", "denormal");
}

TEST(an_overwritten_input_is_seen_through_its_load)
{
	cpu.memory[7] = TINY;
	cpu.sample.nr_operands = 1;
	cpu.sample.operands[0] = (struct sample_operand){ 0, { (u8 *)cpu.memory, 32 } };
	CHECK("", "vmovups ymm0, [rax]; vaddps ymm0, ymm0, ymm1", "denormal");
	CHECK("", "vmovups ymm0, [rax]; vaddps ymm0, ymm2, ymm1", "");
	CHECK("", "vmovsldup ymm0, [rax]; vaddps ymm0, ymm0, ymm1", "");
	cpu.sample.operands[0].insn_offset = -8;
	CHECK("vmovups ymm0, [rax]; vaddps ymm0, ymm0, ymm1", "", "denormal");
	CHECK("vmovups ymm0, [rax]; vpaddd ymm0, ymm0, ymm1", "", "");
}

TEST(opmasks_pick_the_lanes)
{
	cpu.vectors[17][9] = NAN;
	cpu.preds[1] = 0xfdff;
	CHECK("", "vaddps zmm16%{k1%}, zmm17, zmm18", "");
	CHECK("", "vaddps zmm16, zmm17, zmm18", "nan");
	cpu.preds[1] = 0x0200;
	CHECK("", "vaddps zmm16%{k1%}, zmm17, zmm18", "nan and mask-waste");
	CHECK("", "vaddps zmm17%{k1%}, zmm16, zmm18", "mask-waste");
	CHECK("", "vmovups zmm17%{k1%}%{z%}, [rax]", "mask-waste");
	CHECK("", "vmovaps zmm17%{k1%}, zmm16", "");
	CHECK("", "vpbroadcastd zmm17%{k1%}, [rax]", "");
	CHECK("vaddps zmm16%{k1%}, zmm17, zmm18; kmovw k1, eax", "", "");
	cpu.preds[1] = 0xff0f;
	CHECK("", "vaddpd ymm16%{k1%}, ymm18, ymm18", "");
	cpu.sample.intr_regs.simd.nr_preds = 0;
	CHECK("", "vaddps zmm16%{k1%}, zmm17, zmm18", "");
}

TEST(sign_masks_pick_the_lanes)
{
	cpu.vectors[1][0] = -1;
	CHECK("", "vmaskmovps ymm2, ymm1, [rax]", "mask-waste");
	cpu.sample.intr_regs.simd.vector_qwords = 2;
	CHECK("", "vmaskmovps ymm2, ymm0, [rax]", "");
}

TEST(a_precise_sample_follows_its_instruction)
{
	cpu.vectors[1][0] = NAN;
	CHECK("", "vcvtps2dq ymm1, ymm1", "nan");
	CHECK("", "vmulps ymm1, ymm2, ymm2", "");
	cpu.sample.misc |= PERF_RECORD_MISC_EXACT_IP;
	CHECK("", "vcvtps2dq ymm1, ymm1", "");
	CHECK("", "vmulps ymm1, ymm2, ymm2", "nan");
}

TEST(narrow_work_is_packed_arithmetic)
{
	CHECK("", "vmulps ymm0, ymm0, ymm1", "");
	CHECK("", "mulps xmm0, xmm1", "narrow");
	CHECK("", "paddd xmm0, xmm1", "narrow");
	CHECK("", "movups xmm0, [rsi]; pxor xmm1, xmm1", "");
	CHECK("", "paddd xmm0, xmm1; aesenc xmm0, xmm2", "");
}

TEST(a_sum_of_two_products_may_clip)
{
	memset(cpu.vectors[1], 200, sizeof(*cpu.vectors));
	memset(cpu.vectors[2], 81, sizeof(*cpu.vectors));
	memset(cpu.vectors[3], 82, sizeof(*cpu.vectors));
	memset(cpu.vectors[4], -82, sizeof(*cpu.vectors));
	CHECK("", "vpmaddubsw ymm0, ymm1, ymm2", "");
	CHECK("", "vpmaddubsw ymm0, ymm1, ymm3", "saturate");
	CHECK("", "vpmaddubsw ymm0, ymm1, ymm4", "saturate");
	CHECK("", "vpmaddubsw ymm0, ymm3, ymm1", "");
	CHECK("vpmaddubsw ymm0, ymm1, ymm3; vpmaddwd ymm0, ymm0, ymm5", "", "saturate");

	cpu.sample.nr_operands = 2;
	cpu.sample.operands[0] = (struct sample_operand){ 0, { (u8 *)cpu.vectors[1], 32 } };
	cpu.sample.operands[1] = (struct sample_operand){ 4, { (u8 *)cpu.vectors[3], 32 } };
	CHECK("", "vmovdqa ymm0, [rax]; vpmaddubsw ymm0, ymm0, [rcx]", "saturate");
}

/* The form of AVX10.2, which Zydis 4.1 does not know either. */
#define VPDPBSSD ".byte 0x62, 0xf2, 0x77, 0x28, 0x50, 0xc2"

TEST(what_serves_unseen_work_is_no_finding)
{
	CHECK("", VPDPBSSD "; vaddss xmm4, xmm4, xmm5", "");
	CHECK(VPDPBSSD, "vaddss xmm4, xmm4, xmm5", "");
	CHECK("tdpbssd tmm0, tmm1, tmm2", "vaddss xmm4, xmm4, xmm5", "");
}

TEST(an_unknown_instruction_may_write_any_register)
{
	cpu.vectors[5][0] = NAN;
	CHECK("", VPDPBSSD "; vaddps ymm4, ymm4, ymm5", "");
	CHECK("vaddps ymm4, ymm4, ymm5; " VPDPBSSD, "", "");
	CHECK(VPDPBSSD, "vaddps ymm4, ymm4, ymm5", "nan");
}

TEST(dirty_upper_halves)
{
	cpu.vectors[15][12] = 1;
	CHECK("", "mulss xmm0, xmm1", "scalar and dirty-upper");
	CHECK("", "vmulss xmm0, xmm0, xmm1", "scalar");
	cpu.sample.intr_regs.simd.vector_qwords = 2;
	CHECK("", "movups xmm0, [rax]", "");
	cpu.sample.has_fp_state = true;
	cpu.sample.in_use = 7;
	CHECK("", "movups xmm0, [rax]", "dirty-upper");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(only_arithmetic_has_odd_values, reset),
		cmocka_unit_test_setup(only_lanes_that_take_part_count, reset),
		cmocka_unit_test_setup(a_register_counts_while_it_is_unchanged, reset),
		cmocka_unit_test_setup(only_code_that_must_run_counts, reset),
		cmocka_unit_test_setup(a_value_that_is_dropped_does_not_count, reset),
		cmocka_unit_test_setup(some_instructions_ignore_the_mode, reset),
		cmocka_unit_test_setup(the_lanes_that_trap, reset),
		cmocka_unit_test_setup(bytes_that_decode_in_two_ways, reset),
		cmocka_unit_test_setup(memory_operands, reset),
		cmocka_unit_test_setup(an_overwritten_input_is_seen_through_its_load, reset),
		cmocka_unit_test_setup(opmasks_pick_the_lanes, reset),
		cmocka_unit_test_setup(sign_masks_pick_the_lanes, reset),
		cmocka_unit_test_setup(a_precise_sample_follows_its_instruction, reset),
		cmocka_unit_test_setup(narrow_work_is_packed_arithmetic, reset),
		cmocka_unit_test_setup(a_sum_of_two_products_may_clip, reset),
		cmocka_unit_test_setup(what_serves_unseen_work_is_no_finding, reset),
		cmocka_unit_test_setup(an_unknown_instruction_may_write_any_register, reset),
		cmocka_unit_test_setup(dirty_upper_halves, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
