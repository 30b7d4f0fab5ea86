#include "arch/x86/decode.h"
#include "tests/unit/assemble.h"
#include "tests/unit/unit.h"

static void describe_operand(struct buffer *text, const struct insn_operand *operand)
{
	buffer_printf(text, " %s%s%s", operand->read ? "r" : "", operand->written ? "w" : "",
		      operand->read || operand->written ? "" : "-");
	if (operand->place == PLACE_MEMORY)
		buffer_add_string(text, ":m");
	else
		buffer_printf(text, ":%c%u", operand->place == PLACE_PRED ? 'k' : 'v',
			      operand->reg);
	if (operand->place != PLACE_PRED)
		buffer_printf(text, ":%sx%u", lane_type_name(operand->type), operand->nr_lanes);
}

static void check(struct byte_span code, const char *expected)
{
	static const char *const kinds[] = { "plain",  "x87",	  "move",    "gather",
					     "crypto", "opaque",  "integer", "compare",
					     "select", "convert", "float" };
	__cleanup_buffer struct buffer text = {};
	struct insn insn;

	assert_true(x86_insn_set.decode(code, false, &insn));
	assert_int_equal(insn.length, code.size);
	if (insn.kind != INSN_PLAIN)
		assert_true(x86_insn_set.may_start_with_vector(code));
	if (insn.kind >= INSN_GATHER)
		assert_true(x86_insn_set.may_end_with_work(code, false));
	buffer_printf(&text, "%s %s %s", kinds[insn.kind], insn_width_name(insn_width(&insn)),
		      lane_type_name(insn.type));
	for (unsigned int i = 0; i < insn.nr_operands; i++)
		describe_operand(&text, &insn.operands[i]);
	if (insn.mask.place)
		buffer_printf(&text, " mask:%ux%u", insn.mask.reg, insn.mask.nr_lanes);
	assert_string_equal(buffer_string(&text), expected);
}

#define CHECK(text, expected) check(ASSEMBLE(text), expected)

TEST(arithmetic)
{
	CHECK("vmulps ymm0, ymm1, ymm2", "float 256 f32 w:v0:f32x8 r:v1:f32x8 r:v2:f32x8");
	CHECK("mulpd xmm3, [rax]", "float 128 f64 rw:v3:f64x2 r:m:f64x2");
	CHECK("vmulss xmm0, xmm1, xmm2", "float scalar f32 w:v0:f32x1 r:v1:f32x1 r:v2:f32x1");
	CHECK("vfnmsub213sd xmm0, xmm1, [rax]",
	      "float scalar f64 rw:v0:f64x1 r:v1:f64x1 r:m:f64x1");
	CHECK("vfmaddsub231pd ymm0, ymm1, ymm2", "float 256 f64 rw:v0:f64x4 r:v1:f64x4 r:v2:f64x4");
	CHECK("vfmaddps xmm0, xmm1, xmm2, xmm3",
	      "float 128 f32 w:v0:f32x4 r:v1:f32x4 r:v2:f32x4 r:v3:f32x4");
	CHECK("maxsd xmm0, xmm1", "select scalar f64 rw:v0:f64x1 r:v1:f64x1");
	CHECK("ucomiss xmm0, xmm1", "compare scalar f32 r:v0:f32x1 r:v1:f32x1");
	CHECK("vaddph zmm20, zmm1, zmm2", "float 512 f16 w:v20:f16x32 r:v1:f16x32 r:v2:f16x32");
	CHECK("vdpbf16ps ymm0, ymm1, ymm2", "float 256 bf16 rw:v0:f32x8 r:v1:bf16x16 r:v2:bf16x16");
	CHECK("fmulp", "x87 x87 hex");
	CHECK("add rax, [rbx]", "plain - hex");
	CHECK("cmpsd", "plain - hex");
}

TEST(what_only_passes_through_is_no_input)
{
	CHECK("vsqrtss xmm0, xmm1, xmm2", "float scalar f32 w:v0:f32x1 -:v1:f32x1 r:v2:f32x1");
	CHECK("sqrtsd xmm0, xmm2", "float scalar f64 w:v0:f64x1 r:v2:f64x1");
	CHECK("roundsd xmm0, xmm2, 1", "float scalar f64 w:v0:f64x1 r:v2:f64x1");
	CHECK("vcvtsi2sd xmm0, xmm1, rax", "convert scalar f64 w:v0:f64x1 -:v1:f64x1");
	CHECK("vcvtsd2ss xmm0, xmm1, xmm2", "convert scalar f64 w:v0:f32x1 -:v1:f64x1 r:v2:f64x1");
	CHECK("vxorps xmm0, xmm1, xmm1", "move 128 f32 w:v0:f32x4 -:v1:f32x4 -:v1:f32x4");
	CHECK("pxor xmm1, xmm1", "move 128 hex w:v1:hexx2 -:v1:hexx2");
}

TEST(conversions)
{
	CHECK("cvttsd2si eax, xmm1", "convert scalar f64 r:v1:f64x1");
	CHECK("cvtps2pd xmm0, xmm1", "convert 128 f32 w:v0:f64x2 r:v1:f32x2");
	CHECK("cvtpd2ps xmm0, xmm1", "convert 128 f64 w:v0:f32x2 r:v1:f64x2");
	CHECK("vcvtdq2ps ymm0, ymm1", "convert 256 f32 w:v0:f32x8 r:v1:i32x8");
	CHECK("vcvtph2ps ymm0, xmm1", "convert 256 f16 w:v0:f32x8 r:v1:f16x8");
	CHECK("vcvtqq2pd zmm0, zmm1", "convert 512 f64 w:v0:f64x8 r:v1:i64x8");
	CHECK("vcvtneps2bf16 ymm0, zmm1", "convert 512 f32 w:v0:bf16x16 r:v1:f32x16");
	CHECK("vcvtne2ps2bf16 xmm0, xmm1, xmm2", "move 128 f32 w:v0:bf16x8 r:v1:f32x4 r:v2:f32x4");
}

TEST(integers_and_bits)
{
	CHECK("vpmaxsd ymm0, ymm0, ymm1", "integer 256 i32 w:v0:i32x8 r:v0:i32x8 r:v1:i32x8");
	CHECK("paddb xmm0, xmm1", "integer 128 i8 rw:v0:i8x16 r:v1:i8x16");
	CHECK("psubusw xmm0, xmm1", "integer 128 u16 rw:v0:u16x8 r:v1:u16x8");
	CHECK("pabsd xmm0, xmm1", "integer 128 i32 w:v0:u32x4 r:v1:i32x4");
	CHECK("vpsllvq ymm0, ymm1, ymm2", "integer 256 u64 w:v0:u64x4 r:v1:u64x4 r:v2:u64x4");
	CHECK("vpmaddwd xmm0, xmm1, xmm2", "integer 128 i16 w:v0:i32x4 r:v1:i16x8 r:v2:i16x8");
	CHECK("paddw mm0, mm1", "integer 64 i16");
	CHECK("vandps ymm0, ymm0, ymm1", "move 256 f32 w:v0:f32x8 r:v0:f32x8 r:v1:f32x8");
	CHECK("vmovdqu ymm0, [rsi]", "move 256 hex w:v0:hexx4 r:m:hexx4");
	CHECK("vbroadcastss ymm0, [rsi]", "move 256 f32 w:v0:f32x8 r:m:f32x1");
	CHECK("vpermilps xmm0, xmm1, xmm2", "move 128 f32 w:v0:f32x4 r:v1:f32x4 r:v2:u32x4");
	CHECK("aesenc xmm0, xmm1", "crypto 128 hex rw:v0:hexx2 r:v1:hexx2");
}

TEST(inputs_of_different_types)
{
	CHECK("pmaddubsw xmm0, xmm1", "integer 128 u8 rw:v0:u8x16 r:v1:i8x16");
	CHECK("vpmaddubsw ymm0, ymm1, ymm2", "integer 256 u8 w:v0:i16x16 r:v1:u8x32 r:v2:i8x32");
	CHECK("vpdpbusd zmm0, zmm1, zmm2", "integer 512 u8 rw:v0:i32x16 r:v1:u8x64 r:v2:i8x64");
	CHECK("vpsraw ymm0, ymm1, xmm2", "integer 256 i16 w:v0:i16x16 r:v1:i16x16 r:v2:u64x1");
	CHECK("vpsraw ymm0, ymm1, 2", "integer 256 i16 w:v0:i16x16 r:v1:i16x16");
	CHECK("vfixupimmps xmm0, xmm1, xmm2, 0", "move 128 f32 rw:v0:f32x4 r:v1:f32x4 r:v2:u32x4");
	CHECK("vpermps ymm0, ymm1, ymm2", "move 256 f32 w:v0:f32x8 r:v1:u32x8 r:v2:f32x8");
	CHECK("vpermi2pd xmm0, xmm1, xmm2", "move 128 f64 rw:v0:u64x2 r:v1:f64x2 r:v2:f64x2");
	CHECK("vpermpd ymm0, ymm1, 1", "move 256 f64 w:v0:f64x4 r:v1:f64x4");
	CHECK("vgatherqps xmm0, [rax+ymm1*4], xmm2",
	      "gather 256 f32 rw:v0:f32x4 r:v1:i64x4 rw:v2:i32x4");
	CHECK("vscatterdpd [rax+xmm1*8]%{k1%}, xmm2", "gather 128 f64 r:v1:i32x2 r:v2:f64x2");
}

TEST(widths)
{
	CHECK("movq mm0, mm1", "move 64 hex");
	CHECK("pxor mm0, mm0", "move 64 hex");
	CHECK("vcvtpd2ps xmm0, ymmword ptr [rax]", "convert 256 f64 w:v0:f32x4 r:m:f64x4");
	CHECK("tdpbssd tmm0, tmm1, tmm2", "opaque tile hex");
}

TEST(masks)
{
	CHECK("vfmulcph xmm3%{k4%}%{z%}, xmm1, xmm2",
	      "float 128 f16 w:v3:f16x8 r:v1:f16x8 r:v2:f16x8 mask:4x4");
	CHECK("vpmovqb xmm0%{k1%}, zmm1", "move 512 u64 w:v0:u8x8 r:v1:u64x8 mask:1x8");
	CHECK("vpshufbitqmb k1%{k2%}, zmm1, zmm2",
	      "move 512 u64 w:k1 r:v1:u64x8 r:v2:u8x64 mask:2x64");
	CHECK("vmaskmovps ymm2, ymm1, [rax]", "move 256 f32 w:v2:f32x8 r:m:f32x8 mask:1x8");
	CHECK("maskmovdqu xmm2, xmm1", "move 128 u8 r:v2:u8x16 w:m:u8x16 mask:1x16");
	CHECK("vpabsb xmm2, xmm1", "integer 128 i8 w:v2:u8x16 r:v1:i8x16");
	CHECK("vmaskmovpd [rax], ymm1, ymm2", "move 256 f64 w:m:f64x4 r:v2:f64x4 mask:1x4");
	CHECK("vaddps zmm0%{k3%}, zmm1, zmm2",
	      "float 512 f32 w:v0:f32x16 r:v1:f32x16 r:v2:f32x16 mask:3x16");
	CHECK("vfmadd231pd zmm0%{k1%}%{z%}, zmm1, qword ptr [rax]%{1to8%}",
	      "float 512 f64 rw:v0:f64x8 r:v1:f64x8 r:m:f64x1 mask:1x8");
	CHECK("vcmpltps k1%{k2%}, ymm1, ymm2",
	      "compare 256 f32 w:k1 r:v1:f32x8 r:v2:f32x8 mask:2x8");
	CHECK("vmovdqu8 [rax]%{k1%}, zmm1", "move 512 u8 w:m:u8x64 r:v1:u8x64 mask:1x64");
	CHECK("vblendmps xmm0%{k1%}, xmm1, xmm2", "move 128 f32 w:v0:f32x4 r:v1:f32x4 r:v2:f32x4");
}

TEST(extensions)
{
	const struct {
		struct byte_span code;
		const char *name;
	} cases[] = {
		{ ASSEMBLE("crc32 eax, ebx"), "" },
		{ ASSEMBLE("prefetcht0 [rax]"), "" },
		{ ASSEMBLE("pavgb mm0, mm1"), "MMX" },
		{ ASSEMBLE("paddw xmm0, xmm1"), "SSE2" },
		{ ASSEMBLE("pshufb xmm0, xmm1"), "SSSE3" },
		{ ASSEMBLE("pmulld xmm0, xmm1"), "SSE4.1" },
		{ ASSEMBLE("vpaddw xmm0, xmm0, xmm1"), "AVX" },
		{ ASSEMBLE("vpaddw ymm0, ymm0, ymm1"), "AVX2" },
		{ ASSEMBLE("vfmadd231ps ymm0, ymm1, ymm2"), "FMA" },
		{ ASSEMBLE("vpaddw ymm16, ymm0, ymm1"), "AVX-512" },
		{ ASSEMBLE("kmovw k1, eax"), "AVX-512" },
		{ ASSEMBLE("vpdpbusd zmm0, zmm1, zmm2"), "AVX-512 VNNI" },
		{ ASSEMBLE("tdpbssd tmm0, tmm1, tmm2"), "AMX" },
	};

	array_for_each(known, cases) {
		struct insn insn;

		assert_true(x86_insn_set.decode(known->code, false, &insn));
		assert_string_equal(insn_isa_name(insn.isa), known->name);
	}
}

#define BYTES(text) ((struct byte_span){ (const u8 *)(text), sizeof(text) - 1 })

static void check_newer(struct byte_span code, const char *isa, const char *width,
			enum insn_flow flow)
{
	struct insn insn;

	assert_false(
		x86_decode_newer((struct byte_span){ code.data, code.size - 1 }, false, &insn));
	assert_true(x86_decode_newer(code, false, &insn));
	assert_int_equal(insn.length, code.size);
	assert_string_equal(insn_isa_name(insn.isa), isa);
	assert_string_equal(insn_width_name(insn_width(&insn)), width);
	assert_int_equal(insn.flow, flow);
	assert_true(insn.unknown && insn.writes_gpr && insn.vectors_written == UINT32_MAX);
	assert_true(x86_insn_set.decode_flow(code, false, &insn));
	assert_int_equal(insn.length, code.size);
}

/* The bytes are from LLVM 22; the assemblers that build this test are older. */
TEST(newer_than_the_decoder)
{
	/* vpdpbssd ymm0, ymm1, ymm2 */
	check_newer(BYTES("\xc4\xe2\x77\x50\xc2"), "AVX-VNNI-INT8", "256", FLOW_NEXT);
	/* {vex} vpmadd52luq xmm0, xmm1, [rip+8] */
	check_newer(BYTES("\xc4\xe2\xf1\xb4\x05\x08\x00\x00\x00"), "AVX-IFMA", "128", FLOW_NEXT);
	/* vcvtneeph2ps ymm0, fs:[rax+rbx+1] */
	check_newer(BYTES("\x64\xc4\xe2\x7d\xb0\x44\x18\x01"), "AVX-NE-CONVERT", "256", FLOW_NEXT);
	/* vsha512msg1 ymm0, xmm1 */
	check_newer(BYTES("\xc4\xe2\x7f\xcc\xc1"), "SHA512", "256", FLOW_NEXT);
	/* tdpfp16ps tmm0, tmm1, tmm2 */
	check_newer(BYTES("\xc4\xe2\x6b\x5c\xc1"), "AMX", "tile", FLOW_NEXT);
	/* vaddbf16 zmm20, zmm1, zmm2 */
	check_newer(BYTES("\x62\xe5\x75\x48\x58\xe2"), "AVX10.2", "512", FLOW_NEXT);
	/* vminmaxsd xmm0, xmm1, [8*rax], 1 */
	check_newer(BYTES("\x62\xf3\xf5\x08\x53\x04\xc5\x00\x00\x00\x00\x01"), "AVX10.2", "scalar",
		    FLOW_NEXT);
	/* vaddps ymm0, ymm1, [r21+r17] */
	check_newer(BYTES("\x62\xf9\x70\x28\x58\x44\x0d\x00"), "APX", "256", FLOW_NEXT);
	/* vcvttsd2si r16, xmm0 */
	check_newer(BYTES("\x62\xe1\xff\x08\x2c\xc0"), "APX", "scalar", FLOW_NEXT);
	/* add r16w, bx, 1000 */
	check_newer(BYTES("\x62\xf4\x7d\x10\x81\xc3\xe8\x03"), "APX", "-", FLOW_NEXT);
	/* mulps xmm0, [r16] */
	check_newer(BYTES("\xd5\x90\x59\x00"), "APX", "128", FLOW_NEXT);
	/* movabs r16, 1 */
	check_newer(BYTES("\xd5\x18\xb8\x01\x00\x00\x00\x00\x00\x00\x00"), "APX", "-", FLOW_NEXT);
	/* jmp r16 */
	check_newer(BYTES("\xd5\x10\xff\xe0"), "APX", "-", FLOW_INDIRECT);
	/* jmpabs 1 */
	check_newer(BYTES("\xd5\x00\xa1\x01\x00\x00\x00\x00\x00\x00\x00"), "APX", "-",
		    FLOW_INDIRECT);
}

TEST(not_all_that_is_refused_is_new)
{
	const struct byte_span refused[] = {
		BYTES("\x66\xc4\xe2\x77\x50\xc2"), /* a prefix that VEX stands for */
		BYTES("\xc4\xe9\x77\x50\xc2"),	   /* no such map */
		BYTES("\x62\xf2\x77\x68\x50\xc2"), /* no such length */
		BYTES("\x48\xd5\x10\x01\xc0"),	   /* REX and REX2 */
		BYTES("\xd5\x10\x74\x00"),	   /* a branch has no registers */
		BYTES("\xd5\x10\xf3\x90"),
	};
	struct insn insn;

	array_for_each(code, refused)
		assert_false(x86_insn_set.decode_flow(*code, false, &insn));
	assert_false(x86_decode_newer(BYTES("\xd5\x10\x01\xc0"), true, &insn));
}

/* Whatever a file holds must decode to something that is safe to use. */
TEST(random_code)
{
	static const u8 escapes[] = { 0x0f, 0xc4, 0xc5, 0x62, 0x66, 0xd5 };
	unsigned int seed = 1;

	for (unsigned int i = 0; i < 200000; i++) {
		u8 bytes[INSN_MAX_LENGTH];
		struct insn insn, flow;

		array_for_each(byte, bytes)
			*byte = rand_r(&seed);
		bytes[0] = escapes[i % ARRAY_SIZE(escapes)];
		if (!x86_insn_set.decode((struct byte_span){ bytes, sizeof(bytes) }, i % 7 == 0,
					 &insn))
			continue;
		assert_true(x86_insn_set.decode_flow((struct byte_span){ bytes, sizeof(bytes) },
						     insn.is_32bit, &flow));
		assert_int_equal(flow.length, insn.length);
		assert_int_equal(flow.flow, insn.flow);
		assert_int_equal(flow.target, insn.target);
		assert_in_range(insn_width(&insn), 0, NR_WIDTHS - 1);
		for (unsigned int n = 0; n < insn.nr_operands; n++) {
			const struct insn_operand *operand = &insn.operands[n];

			assert_in_range(operand->nr_lanes * lane_size(operand->type), 0, 64);
			assert_in_range(operand->reg, 0, 31);
		}
	}
}

TEST(cpu_widths)
{
	static const struct {
		const char *flags, *id, *description;
		struct cpu_widths widths;
	} cpus[] = {
		{ "sse2 avx avx2 avx512f avx512bw", NULL, NULL, { 512, 512 } },
		{ "sse2 avx", "AuthenticAMD,25,1,1", NULL, { 256, 128 } },
		{ "sse2 avx_vnni", NULL, NULL, { 128, 128 } },
		{ NULL, "AuthenticAMD,25,1,1", NULL, { 256, 256 } },
		{ NULL, "GenuineIntel,6,58,9", "Core i5", { 256, 128 } },
		{ NULL, "GenuineIntel,6,134,4", "Atom", { 128, 128 } },
		{ NULL, "GenuineIntel,6,69,1", "Celeron 2955U", { 128, 128 } },
		{ NULL, "GenuineIntel,6,143,8", NULL, { 256, 256 } },
		{ NULL, NULL, NULL, { 0, 0 } },
	};

	array_for_each(cpu, cpus) {
		struct cpu_widths widths = x86_cpu_widths(cpu->flags, cpu->id, cpu->description);

		assert_memory_equal(&widths, &cpu->widths, sizeof(widths));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic),
		cmocka_unit_test(what_only_passes_through_is_no_input),
		cmocka_unit_test(conversions),
		cmocka_unit_test(integers_and_bits),
		cmocka_unit_test(inputs_of_different_types),
		cmocka_unit_test(widths),
		cmocka_unit_test(masks),
		cmocka_unit_test(extensions),
		cmocka_unit_test(newer_than_the_decoder),
		cmocka_unit_test(not_all_that_is_refused_is_new),
		cmocka_unit_test(random_code),
		cmocka_unit_test(cpu_widths),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
