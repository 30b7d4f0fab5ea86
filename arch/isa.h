/* The extensions of the instruction sets, as far as they tell one kernel from another. */
#pragma once

#include "lib/base/util.h"

/* Within an architecture the newer is the greater, so max() picks what some code needs. */
enum insn_isa {
	ISA_NONE, /* general-purpose */
	ISA_APX,  /* so is this, which gives way to any vector extension */
	ISA_X87,
	ISA_MMX,
	ISA_SSE,
	ISA_SSE2,
	ISA_SSE3,
	ISA_SSSE3,
	ISA_SSE4_1,
	ISA_SSE4_2,
	ISA_PCLMUL,
	ISA_AES,
	ISA_AVX,
	ISA_XOP,
	ISA_FMA4,
	ISA_F16C,
	ISA_AVX2,
	ISA_FMA,
	ISA_SHA,
	ISA_AVX512,
	ISA_VPCLMUL,
	ISA_VAES,
	ISA_GFNI,
	ISA_AVX512_VBMI,
	ISA_AVX512_IFMA,
	ISA_AVX512_VNNI,
	ISA_AVX512_BF16,
	ISA_AVX_VNNI,
	ISA_AVX512_FP16,
	ISA_AVX_IFMA,
	ISA_AVX_NE_CONVERT,
	ISA_AVX_VNNI_INT8,
	ISA_AVX_VNNI_INT16,
	ISA_SHA512,
	ISA_SM3,
	ISA_SM4,
	ISA_AVX10_2,
	ISA_AMX,
	NR_ISAS
} __attribute__((packed));

_Static_assert(NR_ISAS <= 64, "a set of them is a u64");

/* "AVX2", "AVX-512 VNNI"; "" for ISA_NONE. */
const char *insn_isa_name(u8 isa);
