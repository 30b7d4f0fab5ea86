/* What MXCSR and a CPU's name mean for the code that runs on it. */
#include <stdio.h>

#include "arch/x86/decode.h"

const char *const x86_exception_names[] = { "invalid",	 "denormal", "divzero", "overflow",
					    "underflow", "inexact",  NULL };

unsigned int x86_fp_mode(u32 mxcsr)
{
	return (mxcsr >> 13 & FP_MODE_ROUNDING) | (mxcsr & BIT(15) ? FP_MODE_FTZ : 0) |
	       (mxcsr & BIT(6) ? FP_MODE_DAZ : 0);
}

/* Compilers load MXCSR from the stack: ldmxcsr or vldmxcsr of [rsp+disp8] or [rbp+disp8]. */
static bool is_ldmxcsr(const u8 *opcode)
{
	return (opcode[-1] == 0x0f || (opcode[-2] == 0xc5 && opcode[-1] == 0xf8)) &&
	       (opcode[1] == 0x55 || (opcode[1] == 0x54 && opcode[2] == 0x24));
}

enum fp_mode_hint x86_fp_mode_hint(struct byte_span code)
{
	static const u8 ftz_and_daz[] = { 0x40, 0x80, 0x00, 0x00 };
	enum fp_mode_hint hint = HINT_NONE;

	for (size_t at = 2; at + 2 < code.size; at++) {
		size_t lookback = min(at, 24);

		if (code.data[at] != 0xae || !is_ldmxcsr(code.data + at))
			continue;
		if (memmem(code.data + at - lookback, lookback, ftz_and_daz, sizeof(ftz_and_daz)))
			return HINT_FAST_MATH;
		hint = HINT_WRITES_CONTROL;
	}
	return hint;
}

static bool has_flag(const char *flags, const char *name)
{
	size_t size = strlen(name);

	for (const char *at = flags; (at = strstr(at, name)); at += size) {
		if ((at == flags || at[-1] == ' ') && (unsigned char)at[size] <= ' ')
			return true;
	}
	return false;
}

static const struct cpu_widths sse = { 128, 128 }, avx = { 256, 128 }, avx2 = { 256, 256 };

static struct cpu_widths intel_family_6_widths(unsigned int model, const char *description)
{
	static const u8 with_avx[] = { 0x2a, 0x2d, 0x3a, 0x3e };
	static const u8 atoms[] = { 0x4a, 0x4c, 0x4d, 0x5a, 0x5c, 0x5d, 0x5f,
				    0x6e, 0x75, 0x7a, 0x86, 0x8a, 0x96, 0x9c };

	/* Most of these two brands have AVX fused off. */
	if (description && (strstr(description, "Celeron") || strstr(description, "Pentium")))
		return sse;
	if (memchr(with_avx, model, sizeof(with_avx)))
		return avx;
	return model < 0x3c || memchr(atoms, model, sizeof(atoms)) ? sse : avx2;
}

/* perf's own files have no flags, only "VENDOR,FAMILY,MODEL,STEPPING". */
static struct cpu_widths widths_by_model(const char *id, const char *description)
{
	unsigned int family, model;

	if (sscanf(id, "GenuineIntel,%3u,%3u", &family, &model) == 2) {
		if (family == 6)
			return intel_family_6_widths(model, description);
		return family > 15 ? avx2 : sse;
	}
	if (sscanf(id, "AuthenticAMD,%3u", &family) == 1 ||
	    sscanf(id, "HygonGenuine,%3u", &family) == 1)
		return family >= 0x17 ? avx2 : family >= 0x15 ? avx : sse;
	return (struct cpu_widths){};
}

struct cpu_widths x86_cpu_widths(const char *flags, const char *id, const char *description)
{
	if (!flags)
		return widths_by_model(id ?: "", description);
	if (has_flag(flags, "avx512f"))
		return (struct cpu_widths){ 512, has_flag(flags, "avx512bw") ? 512 : 256 };
	return has_flag(flags, "avx2") ? avx2 : has_flag(flags, "avx") ? avx : sse;
}
