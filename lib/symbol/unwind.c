#include "lib/symbol/unwind.h"

#include <dwarf.h>

enum {
	MAX_OPERANDS = 16,
	CACHE_LINE_SIZE = 64,
	PREFETCH_SIZE = 4096,
};

struct evaluation {
	const struct unwinder *unwinder;
	u64 cfa;
	u64 operands[MAX_OPERANDS];
	size_t nr;
	enum unwind_result result;
};

bool unwinder_init(struct unwinder *unwinder, const struct arch *arch, const struct sample *sample)
{
	const struct sample_regs *regs = &sample->user_regs;
	const struct abi *abi = abi_of_sample(arch, regs->abi & PERF_SAMPLE_REGS_ABI_32 ? 4 : 8);

	if (!abi || !regs->abi)
		return false;
	*unwinder = (struct unwinder){ .abi = abi,
				       .dump = sample->user_stack,
				       .far = sample->far_stack };
	for (unsigned int reg = 0; reg < abi->nr_regs; reg++) {
		const unaligned_u64 *value = sample_regs_value(regs, abi->sample_regs[reg]);

		if (value) {
			unwinder->regs[reg] = *value & low_bits(8 * abi->word_size);
			unwinder->known |= BIT(reg);
		}
	}
	unwinder->dump_start = unwinder->regs[abi->sp];
	/* Each step needs the one before, so the misses of a cold dump would not overlap. */
	for (size_t at = 0; at < min(unwinder->dump.size, (size_t)PREFETCH_SIZE);
	     at += CACHE_LINE_SIZE)
		__builtin_prefetch(unwinder->dump.data + at);
	return unwinder->known & BIT(abi->sp) && unwinder->known & BIT(abi->ip);
}

static void fail(struct evaluation *evaluation, enum unwind_result result)
{
	if (evaluation->result == UNWIND_STEPPED)
		evaluation->result = result;
}

static void push(struct evaluation *evaluation, u64 value)
{
	if (evaluation->nr == MAX_OPERANDS)
		fail(evaluation, UNWIND_FAILED);
	else
		evaluation->operands[evaluation->nr++] = value;
}

static u64 pop(struct evaluation *evaluation)
{
	if (evaluation->nr)
		return evaluation->operands[--evaluation->nr];
	fail(evaluation, UNWIND_FAILED);
	return 0;
}

static void push_register(struct evaluation *evaluation, u64 reg, u64 offset)
{
	if (reg < ABI_MAX_REGS && evaluation->unwinder->known & BIT(reg))
		push(evaluation, evaluation->unwinder->regs[reg] + offset);
	else
		fail(evaluation, UNWIND_FAILED);
}

static u64 apply_binary(struct evaluation *evaluation, unsigned int atom)
{
	u64 b = pop(evaluation), a = pop(evaluation);

	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	case DW_OP_gt:
		return (s64)a > (s64)b;
	case DW_OP_le:
		return (s64)a <= (s64)b;
	case DW_OP_lt:
		return (s64)a < (s64)b;
	default:
		fail(evaluation, UNWIND_FAILED);
		return 0;
	}
}

/* What the rules of PLTs, signal frames and realigned stacks use. There are no branches. */
static void apply(struct evaluation *evaluation, const Dwarf_Op *op)
{
	u64 address, value = 0;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(evaluation, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(evaluation, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(evaluation, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(evaluation, op->number, op->number2);
		break;
	case DW_OP_regx:
		push_register(evaluation, op->number, 0);
		break;
	case DW_OP_call_frame_cfa:
		push(evaluation, evaluation->cfa);
		break;
	case DW_OP_plus_uconst:
		push(evaluation, pop(evaluation) + op->number);
		break;
	case DW_OP_drop:
		pop(evaluation);
		break;
	case DW_OP_deref:
		address = pop(evaluation);
		if (!unwinder_read_word(evaluation->unwinder, address, &value))
			fail(evaluation, unwinder_miss(evaluation->unwinder, address));
		push(evaluation, value);
		break;
	default:
		push(evaluation, apply_binary(evaluation, op->atom));
	}
}

static enum unwind_result evaluate(const struct unwinder *unwinder,
				   const struct unwind_value *value, u64 cfa, u64 *ret)
{
	struct evaluation evaluation = { .unwinder = unwinder, .cfa = cfa };

	for (size_t i = 0; i < value->nr_ops; i++)
		apply(&evaluation, &value->ops[i]);
	*ret = pop(&evaluation) & low_bits(8 * unwinder->abi->word_size);
	return evaluation.result;
}

static inline enum unwind_result restore(const struct unwinder *unwinder,
					 const struct saved_reg *saved, u64 cfa, u64 *ret)
{
	u64 place = cfa + saved->value.offset;

	if (saved->value.ops) {
		enum unwind_result result = evaluate(unwinder, &saved->value, cfa, &place);

		if (result != UNWIND_STEPPED)
			return result;
	}
	*ret = place;
	if (!saved->in_memory || unwinder_read_word(unwinder, place, ret))
		return UNWIND_STEPPED;
	if (place >= unwinder->dump_start || saved->reg == unwinder->abi->ip)
		return unwinder_miss(unwinder, place);
	/* An epilogue has popped it already; compilers do not update the rule for that. */
	*ret = unwinder->regs[saved->reg];
	return unwinder->known & BIT(saved->reg) ? UNWIND_STEPPED : UNWIND_FAILED;
}

enum unwind_result unwinder_step_slowly(struct unwinder *unwinder, const struct unwind_rule *rule)
{
	const struct abi *abi = unwinder->abi;
	u64 cfa = unwinder->regs[rule->cfa.reg] + rule->cfa.offset;
	enum unwind_result result = UNWIND_STEPPED;
	u64 known = unwinder->known;
	u64 values[ABI_MAX_REGS] = {};

	if (rule->cfa.ops)
		result = evaluate(unwinder, &rule->cfa, 0, &cfa);
	else if (!(known & BIT(rule->cfa.reg)))
		result = UNWIND_FAILED;
	if (result != UNWIND_STEPPED)
		return result;
	if (rule->abi != abi || (rule->kind == UNWIND_CALL && cfa < unwinder->regs[abi->sp]))
		return UNWIND_FAILED;

	for (size_t i = 0; i < rule->nr_saved; i++) {
		unsigned int reg = rule->saved[i].reg;

		result = restore(unwinder, &rule->saved[i], cfa, &values[i]);
		if (result == UNWIND_STEPPED)
			known |= BIT(reg);
		else if (reg != abi->ip)
			known &= ~BIT(reg);
		else
			return result;
	}
	unwinder->regs[abi->sp] = cfa;
	for (size_t i = 0; i < rule->nr_saved; i++)
		if (known & BIT(rule->saved[i].reg))
			unwinder->regs[rule->saved[i].reg] = values[i];
	unwinder->known = known & ~rule->lost_mask;
	return UNWIND_STEPPED;
}
