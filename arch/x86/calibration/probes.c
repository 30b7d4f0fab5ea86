/*
 * arch/x86/calibration: the runs of code that the recorder times.
 *
 * In each, RSI points to the scratch memory, and all vector registers start with one value.
 */
#include <immintrin.h>

#include "arch/calibration.h"

/* The formatter would break each instruction apart. */
/* clang-format off */

/* Thousands of multiplications or divisions by the first two leave a number normal. */
#define F32 0x3f8000013f800001
#define F64 0x3ff000001ad7f29b
#define TINY 0x0000000100000001

/* So many independent copies fill every unit. */
#define COPIES 12
#define EACH(text) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" text "\n.endr\n"

/* @R starts the names of the registers. Number 14 gets @constant, and the rest @value. */
#define RUN(name, R, value, constant, body)						\
	static void name(u64 passes, void *scratch)					\
	{										\
		u64 in_rax = value, in_rcx = constant;					\
											\
		__asm__ volatile(".intel_syntax noprefix\n"				\
				 "vmovq xmm15, rax; vpbroadcastq " R "15, xmm15\n"	\
				 "vmovq xmm14, rcx; vpbroadcastq " R "14, xmm14\n"	\
				 EACH("vmovaps " R "\\n, " R "15")			\
				 ".p2align 6\n9:\n" EACH(body)				\
				 "dec rdi; jnz 9b; vzeroupper\n.att_syntax"		\
				 : "+D"(passes), "+a"(in_rax), "+c"(in_rcx)		\
				 : "S"(scratch)						\
				 : "rdx", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4",	\
				   "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",	\
				   "xmm11", "xmm13", "xmm14", "xmm15", "memory", "cc");	\
	}

#define BINARY(op, to, from, R) op " " to ", " from ", " R "14"
#define UNARY(op, to, from, R) op " " to ", " from
#define UNARY_SCALAR(op, to, from, R) op " " to ", " R "14, " from

#define OPERATION(name, FORM, op, R, value, constant)					\
	RUN(name##_chained, R, value, constant, FORM(op, R "0", R "0", R))		\
	RUN(name, R, value, constant, FORM(op, R "\\n", R "15", R))

/* @p is "p" or "s". @H starts the names of registers of half the width. */
#define FLOAT_RUNS(w, R, H, p, ONE_INPUT, estimate)					\
	OPERATION(add_##w, BINARY, "vadd" p "s", R, F32, F32)				\
	OPERATION(multiply_##w, BINARY, "vmul" p "s", R, F32, F32)			\
	OPERATION(estimate_##w, ONE_INPUT, estimate p "s", R, F32, F32)			\
	OPERATION(divide_f32_##w, BINARY, "vdiv" p "s", R, F32, F32)			\
	OPERATION(divide_f64_##w, BINARY, "vdiv" p "d", R, F64, F64)			\
	OPERATION(root_f32_##w, ONE_INPUT, "vsqrt" p "s", R, F32, F32)			\
	OPERATION(root_f64_##w, ONE_INPUT, "vsqrt" p "d", R, F64, F64)			\
	OPERATION(denormal_add_##w, BINARY, "vadd" p "s", R, TINY, TINY)		\
	OPERATION(denormal_multiply_##w, BINARY, "vmul" p "s", R, TINY, F32)		\
	RUN(convert_##w##_chained, R, F32, F32,						\
	    ONE_INPUT("vcvt" p "s2" p "d", R "0", H "0", R) ";"				\
	    ONE_INPUT("vcvt" p "d2" p "s", H "0", R "0", R))				\
	RUN(convert_##w, R, F32, F32,							\
	    ONE_INPUT("vcvt" p "s2" p "d", R "\\n", H "15", R) ";"			\
	    ONE_INPUT("vcvt" p "d2" p "s", H "\\n", R "\\n", R))

/* Neighbours share a line, as they do in an array: some CPUs then store two at once. */
#define MEMORY_RUNS(w, R, move, size)							\
	RUN(load_##w, R, 0, 0, move " " R "\\n, [rsi + \\n * " size "]")		\
	RUN(store_##w, R, 0, 0, move " [rsi + \\n * " size "], " R "\\n")		\
	RUN(split_load_##w, R, 0, 0, move " " R "\\n, [rsi + \\n * 64 + 60]")		\
	RUN(split_store_##w, R, 0, 0, move " [rsi + \\n * 64 + 60], " R "\\n")		\
	RUN(forward_##w, R, 0, 0, move " [rsi], " R "0;" move " " R "0, [rsi]")		\
	RUN(failed_forward_##w##_chained, R, 0, 0,					\
	    "vmovss [rsi], xmm0;" move " " R "0, [rsi]")				\
	RUN(failed_forward_##w, R, 0, 0,						\
	    "vmovss [rsi + \\n * 64], xmm15;" move " " R "\\n, [rsi + \\n * 64]")

#define VECTOR_RUNS(w, R, H, size, estimate)						\
	FLOAT_RUNS(w, R, H, "p", UNARY, estimate)					\
	MEMORY_RUNS(w, R, "vmovups", size)						\
	OPERATION(logic_##w, BINARY, "vpaddd", R, 0, 0)					\
	OPERATION(shuffle_##w, BINARY, "vunpcklps", R, 0, 0)				\
	OPERATION(integer_multiply_##w, BINARY, "vpmuludq", R, 0, 0)

FLOAT_RUNS(scalar, "xmm", "xmm", "s", UNARY_SCALAR, "vrcp")
MEMORY_RUNS(scalar, "xmm", "vmovsd", "8")
VECTOR_RUNS(128, "xmm", "xmm", "16", "vrcp")
VECTOR_RUNS(256, "ymm", "xmm", "32", "vrcp")
VECTOR_RUNS(512, "zmm", "ymm", "64", "vrcp14")

#define SPREAD 0x0000002000000000 /* indices that lie in two lines */
#define GATHER(R) "vpcmpeqd " R "13, " R "15, " R "15; vpxor xmm\\n, xmm\\n, xmm\\n;"	\
		  "vgatherdps " R "\\n, [rsi + " R "14 * 4], " R "13"

RUN(gather_128, "xmm", 0, SPREAD, GATHER("xmm"))
RUN(gather_256, "ymm", 0, SPREAD, GATHER("ymm"))
RUN(gather_512, "zmm", 0, SPREAD,
    "kxnorw k1, k0, k0; vpxor xmm\\n, xmm\\n, xmm\\n; vgatherdps zmm\\n%{k1%}, [rsi + zmm14 * 4]")
RUN(scatter_512, "zmm", 0, SPREAD, "kxnorw k1, k0, k0; vscatterdps [rsi + zmm14 * 4]%{k1%}, zmm\\n")

/* Some CPUs fold an immediate into the next addition, but none a register. */
RUN(cycle, "xmm", 0, 1, "add rax, rcx")
RUN(issue, "xmm", 0, 0, "nop dword ptr [rax]; nop dword ptr [rax]")
RUN(multiply_general_chained, "xmm", 3, 3, "imul rax, rcx")
RUN(multiply_general, "xmm", 3, 3, "imul rax, rcx, 3")
RUN(divide_general_chained, "xmm", 1234567, 1, "xor edx, edx; div ecx")
RUN(divide_general, "xmm", 0, 731, "mov eax, 1234567; xor edx, edx; div ecx")
RUN(dirty_upper, "ymm", F32, F32, "movaps xmm0, [rsi + 2048]; mulps xmm0, xmm14")
RUN(upper_switch, "ymm", F32, F32, "vmulps ymm\\n, ymm15, ymm14; orps xmm13, xmm14")

#define BOTH(id, name, width) { id, width, { name##_chained, COPIES }, { name, COPIES } }
#define INDEPENDENT(id, name, width) { id, width, {}, { name, COPIES } }

#define PROBES(w, width)								\
	BOTH(COST_ADD, add_##w, width),							\
	BOTH(COST_MULTIPLY, multiply_##w, width),					\
	BOTH(COST_ESTIMATE, estimate_##w, width),					\
	BOTH(COST_DIVIDE_F32, divide_f32_##w, width),					\
	BOTH(COST_DIVIDE_F64, divide_f64_##w, width),					\
	BOTH(COST_ROOT_F32, root_f32_##w, width),					\
	BOTH(COST_ROOT_F64, root_f64_##w, width),					\
	BOTH(COST_DENORMAL_ADD, denormal_add_##w, width),				\
	BOTH(COST_DENORMAL_MULTIPLY, denormal_multiply_##w, width),			\
	BOTH(COST_FAILED_FORWARD, failed_forward_##w, width),				\
	INDEPENDENT(COST_LOAD, load_##w, width),					\
	INDEPENDENT(COST_STORE, store_##w, width),					\
	INDEPENDENT(COST_SPLIT_LOAD, split_load_##w, width),				\
	INDEPENDENT(COST_SPLIT_STORE, split_store_##w, width),				\
	{ COST_FORWARD, width, { forward_##w, COPIES }, {} },				\
	{ COST_CONVERT, width, { convert_##w##_chained, 2 * COPIES }, { convert_##w, 2 * COPIES } }

#define VECTOR_PROBES(w, width)								\
	PROBES(w, width),								\
	BOTH(COST_LOGIC, logic_##w, width),						\
	BOTH(COST_SHUFFLE, shuffle_##w, width),						\
	BOTH(COST_INTEGER_MULTIPLY, integer_multiply_##w, width),			\
	INDEPENDENT(COST_GATHER, gather_##w, width)

static const struct cost_probe probes[] = {
	{ COST_ISSUE, COST_SCALAR, {}, { issue, 2 * COPIES } },
	BOTH(COST_INTEGER_MULTIPLY, multiply_general, COST_SCALAR),
	BOTH(COST_INTEGER_DIVIDE, divide_general, COST_SCALAR),
	PROBES(scalar, COST_SCALAR),
	VECTOR_PROBES(128, COST_128),
	INDEPENDENT(COST_DIRTY_UPPER, dirty_upper, COST_128),
	INDEPENDENT(COST_UPPER_SWITCH, upper_switch, COST_128),
	VECTOR_PROBES(256, COST_256),
	VECTOR_PROBES(512, COST_512),
	INDEPENDENT(COST_SCATTER, scatter_512, COST_512),
};
/* clang-format on */

static void read_lines(const void *memory, size_t nr)
{
	__asm__ volatile("1: vmovaps (%0), %%ymm0; vmovaps 32(%0), %%ymm0\n"
			 "add $64, %0; dec %1; jnz 1b; vzeroupper"
			 : "+r"(memory), "+r"(nr)
			 :
			 : "xmm0", "memory", "cc");
}

static void evict_lines(const void *memory, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		_mm_clflush((const char *)memory + i * CALIBRATION_LINE);
	_mm_mfence();
}

struct calibration host_calibration(void)
{
	struct calibration usable = { probes, 0, { cycle, COPIES }, read_lines, evict_lines };
	enum cost_width widest = __builtin_cpu_supports("avx512f") ? COST_512 : COST_256;

	while (__builtin_cpu_supports("avx2") && usable.nr_probes < ARRAY_SIZE(probes) &&
	       probes[usable.nr_probes].width <= widest)
		usable.nr_probes++;
	return usable;
}
