#include "arch/isa.h"

const char *insn_isa_name(u8 isa)
{
	static const char *const names[NR_ISAS] = {
		[ISA_NONE] = "",
		[ISA_APX] = "APX",
		[ISA_X87] = "x87",
		[ISA_MMX] = "MMX",
		[ISA_SSE] = "SSE",
		[ISA_SSE2] = "SSE2",
		[ISA_SSE3] = "SSE3",
		[ISA_SSSE3] = "SSSE3",
		[ISA_SSE4_1] = "SSE4.1",
		[ISA_SSE4_2] = "SSE4.2",
		[ISA_PCLMUL] = "PCLMUL",
		[ISA_AES] = "AES-NI",
		[ISA_AVX] = "AVX",
		[ISA_XOP] = "XOP",
		[ISA_FMA4] = "FMA4",
		[ISA_F16C] = "F16C",
		[ISA_AVX2] = "AVX2",
		[ISA_FMA] = "FMA",
		[ISA_SHA] = "SHA",
		[ISA_AVX512] = "AVX-512",
		[ISA_VPCLMUL] = "VPCLMUL",
		[ISA_VAES] = "VAES",
		[ISA_GFNI] = "GFNI",
		[ISA_AVX512_VBMI] = "AVX-512 VBMI",
		[ISA_AVX512_IFMA] = "AVX-512 IFMA",
		[ISA_AVX512_VNNI] = "AVX-512 VNNI",
		[ISA_AVX512_BF16] = "AVX-512 BF16",
		[ISA_AVX_VNNI] = "AVX-VNNI",
		[ISA_AVX512_FP16] = "AVX-512 FP16",
		[ISA_AVX_IFMA] = "AVX-IFMA",
		[ISA_AVX_NE_CONVERT] = "AVX-NE-CONVERT",
		[ISA_AVX_VNNI_INT8] = "AVX-VNNI-INT8",
		[ISA_AVX_VNNI_INT16] = "AVX-VNNI-INT16",
		[ISA_SHA512] = "SHA512",
		[ISA_SM3] = "SM3",
		[ISA_SM4] = "SM4",
		[ISA_AVX10_2] = "AVX10.2",
		[ISA_AMX] = "AMX",
	};

	return names[isa];
}
