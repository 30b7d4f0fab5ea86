/* The interrupted thread, as a signal handler sees it. */
#include <cpuid.h>

#include "arch/x86/host/xsave.h"

/* In RFLAGS. */
enum {
	SINGLE_STEP = 0x100,
	ALIGNMENT_CHECK = 0x40000,
};

static bool has_protection_keys;

void host_handler_init(void)
{
	unsigned int eax, ebx, ecx, edx;

	has_protection_keys = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ecx & bit_OSPKE;
}

bool host_set_alignment_check(bool on)
{
	u64 flags = __builtin_ia32_readeflags_u64();
	bool was_on = flags & ALIGNMENT_CHECK;

	if (on != was_on)
		__builtin_ia32_writeeflags_u64(flags ^ ALIGNMENT_CHECK);
	return was_on;
}

/* Only a key can make code execute-only. The handler's return brings the program's keys back. */
void host_expose_code(void)
{
	if (has_protection_keys)
		__asm__ volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
}

static void copy_gprs(const ucontext_t *context, u64 *gprs)
{
	static const u8 places[HOST_NR_GPRS] = {
		REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI,	       REG_RDI,
		REG_RBP, REG_RSP, REG_RIP, REG_EFL, [X86_R8] = REG_R8, REG_R9,
		REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,	       REG_R15,
	};
	const greg_t *saved = context->uc_mcontext.gregs;

	for_each_bit(reg, X86_GPR_MASK)
		gprs[reg] = saved[places[reg]];
	/* CS, GS, FS and SS share a word. */
	gprs[X86_CS] = saved[REG_CSGSFS] & 0xffff;
	gprs[X86_SS] = (u64)saved[REG_CSGSFS] >> 48;
}

bool host_read_frame(const ucontext_t *context, const struct host_layout *layout,
		     unsigned int max_qwords, u64 *ret_gprs, struct vector_state *ret)
{
	const void *image = context->uc_mcontext.fpregs;
	const struct _fpx_sw_bytes *about;

	if (!image)
		return false;
	about = about_xsave(context);
	copy_gprs(context, ret_gprs);
	return xsave_extract(layout, image, about ? about->xstate_size : XSAVE_LEGACY_SIZE,
			     max_qwords, ret);
}

u64 host_frame_ip(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RIP];
}

u64 host_frame_sp(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSP];
}

bool host_may_end_with_call(const u8 code[HOST_CALL_SIZE])
{
	bool found = code[HOST_CALL_SIZE - 5] == 0xe8;

	/* An indirect one is ff /2, and its operand may have any length. */
	for (unsigned int i = 0; i + 1 < HOST_CALL_SIZE; i++)
		found |= code[i] == 0xff && (code[i + 1] & 0x38) == 0x10;
	return found;
}

void host_single_step(ucontext_t *context, bool on)
{
	greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];

	*flags = on ? *flags | SINGLE_STEP : *flags & ~SINGLE_STEP;
}
