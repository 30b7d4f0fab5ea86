/* What x86 code calls its variants, what they need of a CPU, and how libraries pick them. */
#include "arch/x86/decode.h"
#include "arch/x86/vector_use.h"

enum {
	PLAIN,
	SSE,
	AVX,
	AVX2,
	AVX512,
};

enum {
	LEAST_SIZE = 7 /* a smaller number may be the level of a CPU */
};

static const struct variant_word words[] = { { "c", PLAIN, NULL },
					     { "base", PLAIN, NULL },
					     { "baseline", PLAIN, NULL },
					     { "default", PLAIN, NULL },
					     { "emu128", PLAIN, NULL },
					     { "fallback", PLAIN, NULL },
					     { "generic", PLAIN, NULL },
					     { "naive", PLAIN, NULL },
					     { "narrow", PLAIN, NULL },
					     { "nosimd", PLAIN, NULL },
					     { "novec", PLAIN, NULL },
					     { "plain", PLAIN, NULL },
					     { "portable", PLAIN, NULL },
					     { "ref", PLAIN, NULL },
					     { "reference", PLAIN, NULL },
					     { "scalar", PLAIN, NULL },
					     { "serial", PLAIN, NULL },
					     { "x86_64", PLAIN, NULL },

					     { "mmx", SSE, NULL },
					     { "mmx2", SSE, NULL },
					     { "mmxext", SSE, NULL },
					     { "xmm", SSE, NULL },
					     { "sse", SSE, NULL },
					     { "sse2", SSE, NULL },
					     { "sse3", SSE, "pni" },
					     { "ssse3", SSE, "ssse3" },
					     { "sse4", SSE, "sse4_1" },
					     { "sse4_1", SSE, "sse4_1" },
					     { "sse4_2", SSE, "sse4_2" },
					     { "x86_64_v2", SSE, "sse4_2" },
					     { "Opteron", SSE, "3dnow" },
					     { "Barcelona", SSE, "sse4a" },
					     { "Bobcat", SSE, "sse4a" },
					     { "Nano", SSE, "rng" },
					     { "Katmai", SSE, NULL },
					     { "Prescott", SSE, "pni" },
					     { "Atom", SSE, "ssse3" },
					     { "Core2", SSE, "ssse3" },
					     { "Penryn", SSE, "sse4_1" },
					     { "Dunnington", SSE, "sse4_1" },
					     { "Westmere", SSE, "aes" },
					     { "Nehalem", SSE, "sse4_2" },

					     { "wide", AVX, NULL },
					     { "ymm", AVX, "avx" },
					     { "avx", AVX, "avx" },
					     { "avx1", AVX, "avx" },
					     { "avx256", AVX, "avx" },
					     { "fma", AVX, "fma" },
					     { "fma3", AVX, "fma" },
					     { "fma4", AVX, "fma4" },
					     { "xop", AVX, "xop" },
					     { "Ivybridge", AVX, "f16c" },
					     { "Sandybridge", AVX, "avx" },
					     { "Bulldozer", AVX, "fma4" },
					     { "Piledriver", AVX, "fma4" },
					     { "Steamroller", AVX, "fma4" },

					     { "avx2", AVX2, "avx2" },
					     { "avx2_fma", AVX2, "avx2" },
					     { "x86_64_v3", AVX2, "avx2" },
					     { "Broadwell", AVX2, "avx2" },
					     { "Skylake", AVX2, "avx2" },
					     { "Haswell", AVX2, "avx2" },
					     { "Excavator", AVX2, "fma4" },
					     { "Zen", AVX2, "clzero" },

					     { "zmm", AVX512, "avx512f" },
					     { "avx3", AVX512, "avx512bw" },
					     { "avx3_dl", AVX512, "avx512_vbmi2" },
					     { "avx3_zen4", AVX512, "avx512_bf16" },
					     { "avx3_spr", AVX512, "avx512_fp16" },
					     { "avx512", AVX512, "avx512f" },
					     { "avx512f", AVX512, "avx512f" },
					     { "avx512bw", AVX512, "avx512bw" },
					     { "avx512dq", AVX512, "avx512dq" },
					     { "avx512vl", AVX512, "avx512vl" },
					     { "avx512_skx", AVX512, "avx512bw" },
					     { "avx512_vnni", AVX512, "avx512_vnni" },
					     { "avx512_vbmi", AVX512, "avx512vbmi" },
					     { "avx512_icl", AVX512, "avx512_vbmi2" },
					     { "avx512_spr", AVX512, "avx512_fp16" },
					     { "x86_64_v4", AVX512, "avx512bw" },
					     { "Skylake_avx512", AVX512, "avx512bw" },
					     { "Icelake", AVX512, "avx512_vbmi2" },
					     { "Icelake_server", AVX512, "avx512_vbmi2" },
					     { "SapphireRapids", AVX512, "amx_bf16" },
					     { "Cooperlake", AVX512, "avx512_bf16" },
					     { "SkylakeX", AVX512, "avx512bw" },
					     {} };

static const struct variant_library libraries[] = {
	/* These go by the model of the CPU and the length of the data, and have measured both. */
	{ "@(libc.so*|libc-2*|ld-*)", "__?(w|raw)@(mem|str|stp|wcs)*", .knows_best = true },
	{ "@(libcrypto*|libgnutls*|libgcrypt*|libnettle*|libsodium*)",
	  "@(sha+([0-9])_block_data_order*|poly1305_blocks*|ChaCha20_*)", .knows_best = true },

	{ "lib*openblas*", "*_@(PRESCOTT|CORE2|NEHALEM|BARCELONA|SANDYBRIDGE|HASWELL|ZEN)",
	  .remedy = "If OPENBLAS_CORETYPE is set, unset it. If not, this OpenBLAS does not know "
		    "the CPU: update it, or run with OPENBLAS_CORETYPE=",
	  .remedy_takes_word = true },
	{ "*dav1d*", "dav1d_*", 512, .option = "--cpumask",
	  .remedy =
		  "Run dav1d without --cpumask, or drop the call of dav1d_set_cpu_flags_mask()." },
	{ "*x264*", "x264_*", 256, .option = "@(--?(no-)asm|*asm=*)",
	  .remedy = "Run x264 without --no-asm and --asm, or leave the member cpu of its "
		    "parameters as it is by default." },
	{ "*x265*", "x265_*", 256, .option = "@(--?(no-)asm|*asm=*)",
	  .remedy = "Run x265 without --no-asm and --asm, or leave the member cpuid of its "
		    "parameters as it is by default." },
	{ "@(ffmpeg|lib@(avcodec|avfilter|avutil|swscale|swresample)*)", "ff_*",
	  .option = "-cpuflags",
	  .remedy = "Run ffmpeg without -cpuflags, or drop the call of av_force_cpu_flags()." },
	{ "_multiarray_umath*", "",
	  .remedy = "Unset NPY_DISABLE_CPU_FEATURES and NPY_ENABLE_CPU_FEATURES." },
	{ "lib?(turbo)jpeg*", "jsimd_*", .remedy = "Unset JSIMD_FORCENONE and JSIMD_FORCESSE2." },
	{ "libvpx*", "vp[89x]_*", .remedy = "Unset VPX_SIMD_CAPS and VPX_SIMD_CAPS_MASK." },
	{ "libaom*", "@(aom|av1)_*", .remedy = "Unset AOM_SIMD_CAPS and AOM_SIMD_CAPS_MASK." },
	{ "", "*.default?(.+([0-9]))",
	  .remedy = "A clone for arch=MODEL runs on that very model only. In target_clones, name "
		    "extensions instead, such as avx2 and avx512f." },
	{}
};

static bool cpu_has(const char *flags, struct cpu_widths widths, const char *flag)
{
	static const char with_avx2[] = "avx2 fma f16c avx pni ssse3 sse4_1 sse4_2";

	if (!flags && widths.floats >= 256)
		flags = widths.integers >= 256 ? with_avx2 : strstr(with_avx2, "avx ");
	return flags && x86_has_flag(flags, flag);
}

static const char *flag_needed(const struct insn *insn)
{
	/* The first to begin the name of Zydis's set decides. */
	static const char *const flags[][2] = {
		{ "AVX512F", "avx512f" },
		{ "AVX512BW", "avx512bw" },
		{ "AVX512CD", "avx512cd" },
		{ "AVX512DQ", "avx512dq" },
		{ "AVX512ER", "avx512er" },
		{ "AVX512PF", "avx512pf" },
		{ "AVX512_4FMAPS", "avx512_4fmaps" },
		{ "AVX512_4VNNIW", "avx512_4vnniw" },
		{ "AVX512_BF16", "avx512_bf16" },
		{ "AVX512_BITALG", "avx512_bitalg" },
		{ "AVX512_FP16", "avx512_fp16" },
		{ "AVX512_GFNI", "gfni" },
		{ "AVX512_IFMA", "avx512ifma" },
		{ "AVX512_VAES", "vaes" },
		{ "AVX512_VBMI2", "avx512_vbmi2" },
		{ "AVX512_VBMI", "avx512vbmi" },
		{ "AVX512_VNNI", "avx512_vnni" },
		{ "AVX512_VP2INTERSECT", "avx512_vp2intersect" },
		{ "AVX512_VPCLMULQDQ", "vpclmulqdq" },
		{ "AVX512_VPOPCNTDQ", "avx512_vpopcntdq" },
		{ "AVX_GFNI", "gfni" },
		{ "AVX_VNNI", "avx_vnni" },
		{ "AVX2", "avx2" },
		{ "AVX", "avx" },
		{ "AMX", "amx_tile" },
		{ "F16C", "f16c" },
		{ "FMA4", "fma4" },
		{ "FMA", "fma" },
		{ "GFNI", "gfni" },
		{ "SSE4A", "sse4a" },
		{ "SSE42", "sse4_2" },
		{ "SSE4", "sse4_1" },
		{ "SSSE3", "ssse3" },
		{ "XOP", "xop" },
	};
	struct decoded decoded;
	const char *set;

	if (insn->isa <= ISA_SSE3 ||
	    !x86_decode_fully((struct byte_span){ insn->bytes, insn->length }, insn->is_32bit,
			      &decoded))
		return NULL;
	set = ZydisISASetGetString(decoded.insn.meta.isa_set);
	array_for_each(row, flags) {
		if (!strncmp(set, (*row)[0], strlen((*row)[0])))
			return (*row)[1];
	}
	return NULL;
}

static bool may_be_wide(struct byte_span code)
{
	static const u8 vzeroupper[] = { 0xc5, 0xf8, 0x77 };
	const u8 *end = code.data + code.size;

	for (const u8 *at = code.data; (at = memchr(at, *vzeroupper, end - at)); at++) {
		if (end - at >= (ptrdiff_t)sizeof(vzeroupper) &&
		    !memcmp(at, vzeroupper, sizeof(vzeroupper)))
			return true;
	}
	return false;
}

static bool tests_size(const struct insn *compare, const struct insn *branch)
{
	struct decoded first, second;

	return x86_decode_fully((struct byte_span){ compare->bytes, compare->length },
				compare->is_32bit, &first) &&
	       x86_decode_fully((struct byte_span){ branch->bytes, branch->length },
				branch->is_32bit, &second) &&
	       first.insn.mnemonic == ZYDIS_MNEMONIC_CMP &&
	       first.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	       first.operands[1].imm.value.s >= LEAST_SIZE &&
	       second.insn.mnemonic != ZYDIS_MNEMONIC_JZ &&
	       second.insn.mnemonic != ZYDIS_MNEMONIC_JNZ;
}

const struct variant_rules x86_variant_rules = {
	.words = words,
	.libraries = libraries,
	.cpu_has = cpu_has,
	.flag_needed = flag_needed,
	.may_be_wide = may_be_wide,
	.visit_mentions = x86_visit_mentions,
	.find_transfer = x86_find_transfer,
	.tests_size = tests_size,
};
