/* Steps from frame to frame through the registers and the stack dump of a sample. */
#pragma once

#include "lib/symbol/cfi.h"

/* False if the sample lacks the registers, or is of a machine that xperf cannot unwind. */
bool unwinder_init(struct unwinder *unwinder, const struct arch *arch, const struct sample *sample);

enum unwind_result unwinder_step_slowly(struct unwinder *unwinder, const struct unwind_rule *rule);

/* For a rule that is UNWIND_CALL or UNWIND_SIGNAL. Most frames need just one check of bounds. */
static inline enum unwind_result unwinder_step(struct unwinder *unwinder,
					       const struct unwind_rule *rule)
{
	const struct abi *abi = unwinder->abi;
	u64 cfa = unwinder->regs[rule->cfa.reg] + rule->cfa.offset;
	u64 top = cfa - unwinder->dump_start;

	if (!rule->saved_size || rule->cfa.ops || rule->abi != abi ||
	    abi->word_size != sizeof(u64) || !(unwinder->known & BIT(rule->cfa.reg)) ||
	    cfa < unwinder->regs[abi->sp] || top > unwinder->dump.size || top < rule->saved_size)
		return unwinder_step_slowly(unwinder, rule);
	unwinder->regs[abi->sp] = cfa;
	for (const struct saved_reg *saved = rule->saved; saved < rule->saved + rule->nr_saved;
	     saved++)
		unwinder->regs[saved->reg] =
			*(const unaligned_u64 *)(unwinder->dump.data + top + saved->value.offset);
	unwinder->known = (unwinder->known | rule->saved_mask) & ~rule->lost_mask;
	return UNWIND_STEPPED;
}
