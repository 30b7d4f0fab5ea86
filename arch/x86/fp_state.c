/* What MXCSR and a CPU's name mean for the code that runs on it. */
#include <stdio.h>

#include "arch/x86/decode.h"
#include "arch/x86/registers.h"

const char *const x86_exception_names[] = { "invalid",	 "denormal", "divzero", "overflow",
					    "underflow", "inexact",  NULL };

unsigned int x86_fp_mode(u32 mxcsr)
{
	return (mxcsr >> 13 & FP_MODE_ROUNDING) | (mxcsr & MXCSR_FTZ ? FP_MODE_FTZ : 0) |
	       (mxcsr & MXCSR_DAZ ? FP_MODE_DAZ : 0);
}

/* Compilers load MXCSR from the stack: ldmxcsr or vldmxcsr of an address in RSP or RBP. */
static bool is_ldmxcsr(const u8 *opcode)
{
	const u8 modrm = opcode[1];

	return (opcode[-1] == 0x0f || (opcode[-2] == 0xc5 && opcode[-1] == 0xf8)) &&
	       (modrm == 0x55 || modrm == 0x95 ||
		((modrm == 0x14 || modrm == 0x54 || modrm == 0x94) && opcode[2] == 0x24));
}

size_t x86_find_mode_change(struct byte_span code, size_t from, bool *ret_flushes)
{
	const u16 ftz_and_daz = MXCSR_FTZ | MXCSR_DAZ;

	for (size_t at = max(from, 2); at + 2 < code.size; at++) {
		size_t lookback = min(at, 24);

		if (code.data[at] != 0xae || !is_ldmxcsr(code.data + at))
			continue;
		*ret_flushes =
			memmem(code.data + at - lookback, lookback, &ftz_and_daz, sizeof(u16));
		return at;
	}
	return code.size;
}

bool x86_find_fpu_denormal(struct byte_span fpu_state, struct fpu_register *ret)
{
	const struct x87_state *state = (const void *)fpu_state.data;
	const size_t head = offsetof(struct x87_state, values);
	size_t nr = 0;

	if (fpu_state.size < head ||
	    fpu_state.size < head + count_bits(state->valid) * sizeof(*state->values))
		return false;
	for_each_bit(n, state->valid) {
		const struct x87_register value = state->values[nr++];

		if (value.sign_and_exponent & INT16_MAX || !value.significand)
			continue;
		*ret = (struct fpu_register){ { 'S', 'T', '0' + n },
					      { value.significand, value.sign_and_exponent } };
		return true;
	}
	return false;
}

bool x86_has_flag(const char *flags, const char *name)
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
	if (x86_has_flag(flags, "avx512f"))
		return (struct cpu_widths){ 512, x86_has_flag(flags, "avx512bw") ? 512 : 256 };
	return x86_has_flag(flags, "avx2") ? avx2 : x86_has_flag(flags, "avx") ? avx : sse;
}
