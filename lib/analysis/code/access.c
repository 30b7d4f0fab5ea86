#include "lib/analysis/code/access.h"

static u64 reg_bit(int reg)
{
	return reg == NO_REG ? 0 : BIT(reg);
}

struct sampled_access sampled_access(const struct arch *arch, const struct insn *insn, int offset,
				     bool ran, const struct sample *sample)
{
	const struct sampled_access none = {};
	struct insn_effects effects;
	const struct memory_access *memory = &effects.memory;
	u64 address, changed;

	if (!insn->length)
		return none;
	effects = arch->flow->effects(insn);
	changed = effects.writes | (effects.stack_change ? BIT(arch->flow->sp) : 0);
	if (!memory->size || !memory->is_plain ||
	    (ran && changed & (reg_bit(memory->address.base) | reg_bit(memory->address.index))) ||
	    !reg_sum_value(arch->flow, &memory->address, sample, sample->ip + offset, &address))
		return none;
	return (struct sampled_access){ insn->is_32bit ? (u32)address : address, memory->size,
					memory->reads, memory->writes };
}
