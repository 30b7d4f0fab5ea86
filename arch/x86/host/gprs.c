/* What the general registers tell of a thread. */
#include "arch/host.h"

/* CF, PF, AF, ZF, SF, DF and OF. The others change on the way to a handler or a tracer. */
#define PROGRAMS_FLAGS 0xcd5
#define COMPARED_GPRS (X86_GPR_MASK & ~(BIT(X86_FLAGS) | BIT(X86_CS) | BIT(X86_SS)))

bool host_is_same_instant(const u64 *gprs, const struct sample_regs *sampled)
{
	for_each_bit(reg, COMPARED_GPRS) {
		if (*sample_regs_value(sampled, reg) != gprs[reg])
			return false;
	}
	return !((*sample_regs_value(sampled, X86_FLAGS) ^ gprs[X86_FLAGS]) & PROGRAMS_FLAGS);
}

bool host_is_64_bit(const u64 *gprs)
{
	return gprs[X86_CS] == X86_USER_CS_64;
}

/* SYSCALL leaves the address of the next instruction in RCX. */
bool host_is_after_call(const u64 *gprs)
{
	return gprs[X86_CX] == gprs[X86_IP];
}
