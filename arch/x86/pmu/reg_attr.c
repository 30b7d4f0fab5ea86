/* How the kernel is asked for registers. Neither of its interfaces has MXCSR. */
#include "arch/arch.h"
#include "arch/x86/registers.h"
#include "lib/event/reg_choice.h"

bool host_interface_covers(enum reg_interface interface, const struct reg_choice *regs)
{
	const struct reg_set legacy = { .gprs = X86_GPR_MASK, .vectors = { X86_LOW_VECTORS } };
	struct reg_set all = reg_choice_union(regs);

	return interface == REGS_SIMD ? !all.fp_control : reg_set_contains(&legacy, &all);
}

/* XMM0-15 are bits of the same mask as the general registers. */
static u64 legacy_mask(const struct reg_set *regs)
{
	u64 mask = regs->gprs;

	for_each_bit(n, regs->vectors[0] & X86_LOW_VECTORS)
		mask |= UINT64_C(3) << (LEGACY_XMM_BIT + 2 * n);
	return mask;
}

static struct simd_attr simd_attr_for(const struct reg_choice *regs)
{
	struct reg_set all = reg_choice_union(regs);
	/* Asked for at a narrower width, registers 16-31 would be dumped as zeros. */
	bool is_zmm = all.vectors[2] || (all.vectors[0] | all.vectors[1]) & X86_HIGH_VECTORS;
	u32 vectors = is_zmm ? X86_ALL_VECTORS : X86_LOW_VECTORS;

	return (struct simd_attr){
		.enabled = true,
		.vec_qwords =
			is_zmm ? X86_MAX_VECTOR_QWORDS : reg_set_vector_qwords(&arch_x86, &all),
		.vec_intr = reg_set_has_vectors(&regs->intr) ? vectors : 0,
		.vec_user = reg_set_has_vectors(&regs->user) ? vectors : 0,
		.pred_qwords = !!all.preds,
		.pred_intr = regs->intr.preds ? X86_ALL_OPMASKS : 0,
		.pred_user = regs->user.preds ? X86_ALL_OPMASKS : 0,
	};
}

void host_set_attr_regs(struct event_attr *attr, const struct reg_choice *regs,
			enum reg_interface interface)
{
	struct perf_event_attr *perf = &attr->perf;
	struct reg_set user = regs->user;

	if (perf->sample_type & PERF_SAMPLE_STACK_USER)
		user.gprs |= X86_GPR_MASK;
	attr->simd = interface == REGS_SIMD ? simd_attr_for(regs) : (struct simd_attr){};
	perf->sample_regs_intr =
		interface == REGS_SIMD ? regs->intr.gprs : legacy_mask(&regs->intr);
	perf->sample_regs_user = interface == REGS_SIMD ? user.gprs : legacy_mask(&user);
	perf->sample_type &= ~(u64)(PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER);
	if (!reg_set_is_empty(&regs->intr))
		perf->sample_type |= PERF_SAMPLE_REGS_INTR;
	if (!reg_set_is_empty(&user))
		perf->sample_type |= PERF_SAMPLE_REGS_USER;
}
