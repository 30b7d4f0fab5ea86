/* From the hundreds of sets that Zydis tells apart to the extensions that people know. */
#include <fnmatch.h>
#include <stdatomic.h>

#include "arch/x86/mnemonic.h"

/* The first pattern to match decides. */
static const struct {
	const char *pattern;
	enum insn_isa isa;
} isa_rules[] = {
	{ "@(*X87|FCMOV)", ISA_X87 },
	{ "@(*MMX|AMD3DNOW)", ISA_MMX },
	{ "SSE", ISA_SSE },
	{ "SSE2", ISA_SSE2 },
	{ "SSE@(3|4A)", ISA_SSE3 },
	{ "SSSE3", ISA_SSSE3 },
	{ "SSE4", ISA_SSE4_1 },
	{ "SSE42", ISA_SSE4_2 },
	{ "PCLMULQDQ", ISA_PCLMUL },
	{ "@(?(AVX)AES|KEYLOCKER*)", ISA_AES },
	{ "XOP", ISA_XOP },
	{ "FMA4", ISA_FMA4 },
	{ "F16C", ISA_F16C },
	{ "FMA", ISA_FMA },
	{ "SHA", ISA_SHA },
	{ "SHA512", ISA_SHA512 },
	{ "SM3", ISA_SM3 },
	{ "SM4", ISA_SM4 },
	{ "*VPCLMULQDQ*", ISA_VPCLMUL },
	{ "*VAES*", ISA_VAES },
	{ "*GFNI*", ISA_GFNI },
	{ "AVX512_VBMI*", ISA_AVX512_VBMI },
	{ "AVX512_IFMA*", ISA_AVX512_IFMA },
	{ "AVX512_VNNI*", ISA_AVX512_VNNI },
	{ "AVX512_BF16*", ISA_AVX512_BF16 },
	{ "AVX512_FP16*", ISA_AVX512_FP16 },
	{ "AVX512*", ISA_AVX512 },
	{ "AVX_VNNI_INT8", ISA_AVX_VNNI_INT8 },
	{ "AVX_VNNI_INT16", ISA_AVX_VNNI_INT16 },
	{ "AVX_VNNI*", ISA_AVX_VNNI },
	{ "AVX_IFMA", ISA_AVX_IFMA },
	{ "AVX_NE_CONVERT", ISA_AVX_NE_CONVERT },
	{ "AVX2*", ISA_AVX2 },
	{ "AVX*", ISA_AVX },
	{ "AMX*", ISA_AMX },
	{ "*", ISA_NONE },
};

enum insn_isa extension_of(ZydisISASet set)
{
	static _Atomic u8 known[ZYDIS_ISA_SET_MAX_VALUE + 1]; /* the number of its rule, from 1 */
	unsigned int number = atomic_load_explicit(&known[set], memory_order_relaxed);

	if (!number) {
		while (fnmatch(isa_rules[number++].pattern, ZydisISASetGetString(set),
			       FNM_EXTMATCH))
			;
		atomic_store_explicit(&known[set], number, memory_order_relaxed);
	}
	return isa_rules[number - 1].isa;
}
