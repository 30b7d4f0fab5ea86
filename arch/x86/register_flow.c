/* The registers and the memory that an instruction uses, and the sums that it works out. */
#include "arch/x86/register_flow.h"

#include "arch/x86/vector_use.h"

enum {
	/* The registers of x87 and MMX count as this one, which no code computes with. */
	FPU_REG = X86_CS,
};

#define CALLEE_SAVED \
	(BIT(X86_BX) | BIT(X86_BP) | BIT(X86_SP) | BIT(X86_IP) | low_bits(4) << (X86_R8 + 4))

static int general_reg(ZydisRegister reg)
{
	static const u8 first_eight[] = { X86_AX, X86_CX, X86_DX, X86_BX,
					  X86_SP, X86_BP, X86_SI, X86_DI };
	unsigned int n = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) -
			 ZYDIS_REGISTER_RAX;

	if (reg == ZYDIS_REGISTER_RIP)
		return X86_IP;
	return n >= 16 ? NO_REG : n < 8 ? first_eight[n] : X86_R8 + (int)n - 8;
}

static u64 reg_bit(ZydisRegister reg)
{
	const int general = general_reg(reg);

	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_X87:
	case ZYDIS_REGCLASS_MMX:
		return BIT(FPU_REG);
	case ZYDIS_REGCLASS_FLAGS:
		return BIT(X86_FLAGS);
	case ZYDIS_REGCLASS_MASK:
		return BIT(FIRST_PRED_REG + ZydisRegisterGetId(reg));
	case ZYDIS_REGCLASS_IP:
		return 0;
	default:
		if (is_captured_vector(reg))
			return BIT(FIRST_VECTOR_REG + ZydisRegisterGetId(reg));
		return general == NO_REG ? 0 : BIT(general);
	}
}

static struct reg_sum address_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	struct reg_sum sum = { general_reg(operand->mem.base), general_reg(operand->mem.index),
			       operand->mem.scale, operand->mem.disp.value };

	sum.constant += sum.base == X86_IP ? decoded->insn.length : 0;
	return sum;
}

static void add_memory(struct insn_effects *effects, const struct decoded *decoded,
		       const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = decoded->insn.meta.category;
	struct reg_sum address = address_of(decoded, operand);
	bool is_second = effects->memory.size;

	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
		effects->reads |= reg_bit(operand->mem.base) | reg_bit(operand->mem.index);
		return;
	}
	if (category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1)
		return;
	effects->memory.size = operand->size / 8 ?: 1;
	effects->memory.reads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	effects->memory.writes |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	effects->memory.is_plain = !is_second && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
				   operand->mem.segment != ZYDIS_REGISTER_FS &&
				   operand->mem.segment != ZYDIS_REGISTER_GS;
	effects->memory.address = address;
}

static void add_operands(struct insn_effects *effects, const struct decoded *decoded)
{
	for (const ZydisDecodedOperand *operand = decoded->operands;
	     operand < decoded->operands + decoded->insn.operand_count; operand++) {
		u64 bit;

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			add_memory(effects, decoded, operand);
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || is_no_mask(operand))
			continue;
		bit = reg_bit(operand->reg.value);
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			effects->writes |= bit;
		/* What a conditional move leaves alone is part of its result. */
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ||
		    (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE && bit != BIT(X86_FLAGS)))
			effects->reads |= bit;
	}
}

/* Zydis also counts a register that only lends its upper lanes, or is cancelled by itself. */
static u64 vectors_read(const struct insn *insn, const struct decoded *decoded)
{
	bool merges = decoded->insn.avx.mask.mode == ZYDIS_MASK_MODE_MERGING &&
		      decoded->insn.avx.mask.reg > ZYDIS_REGISTER_K0;
	u64 reads = insn->mask.place == PLACE_VECTOR ? BIT(insn->mask.reg) : 0;

	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		const struct insn_operand *operand = &insn->operands[i];
		/* A gather leaves nothing of its destination. */
		bool counts = insn->op == OP_GATHER && !i ? false : operand->read || (merges && !i);

		reads |= operand->place == PLACE_VECTOR && counts ? BIT(operand->reg) : 0;
	}
	return reads << FIRST_VECTOR_REG;
}

/* Adds @factor times @operand to the sum. False if it is no whole integer. */
static bool add_term(struct insn_effects *effects, const ZydisDecodedOperand *operand, s32 factor)
{
	struct reg_sum *sum = &effects->sum;
	int reg;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		s64 value =
			effects->sum_is_32bit ? (s32)operand->imm.value.s : operand->imm.value.s;

		sum->constant += (u64)value * factor;
		return true;
	}
	if (operand->size < 32)
		return false;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		effects->memory_factor = factor;
		return effects->memory_factor == factor;
	}
	reg = general_reg(operand->reg.value);
	if (factor == 1 && sum->base == NO_REG) {
		sum->base = reg;
	} else {
		sum->index = reg;
		sum->scale = factor;
	}
	return reg != NO_REG;
}

static bool names_one_register_twice(const ZydisDecodedOperand *operands)
{
	return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[0].reg.value == operands[1].reg.value;
}

static enum sum_use find_sum(struct insn_effects *effects, const struct decoded *decoded)
{
	const ZydisDecodedOperand *first = decoded->operands, *second = first + 1;
	const ZydisDecodedOperand *last = first + decoded->insn.operand_count_visible - 1;
	const enum sum_use both = SUM_SETS | SUM_COMPARES;

	switch (decoded->insn.mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		effects->sum = address_of(decoded, second);
		return SUM_SETS;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return add_term(effects, second, 1) ? SUM_SETS : 0;
	case ZYDIS_MNEMONIC_ADD:
		return add_term(effects, first, 1) && add_term(effects, second, 1) ? both : 0;
	case ZYDIS_MNEMONIC_SUB:
		return add_term(effects, first, 1) && add_term(effects, second, -1) ? both : 0;
	case ZYDIS_MNEMONIC_CMP:
		return add_term(effects, first, 1) && add_term(effects, second, -1) ? SUM_COMPARES :
										      0;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		effects->sum.constant = decoded->insn.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
		return add_term(effects, first, 1) ? both : 0;
	case ZYDIS_MNEMONIC_NEG:
		return add_term(effects, first, -1) ? both : 0;
	case ZYDIS_MNEMONIC_TEST:
		return names_one_register_twice(first) && add_term(effects, first, 1) ?
			       SUM_COMPARES :
			       0;
	case ZYDIS_MNEMONIC_XOR:
		if (!names_one_register_twice(first))
			return 0;
		effects->reads = 0;
		return both;
	case ZYDIS_MNEMONIC_SHL:
		return second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && second->imm.value.u < 24 &&
				       add_term(effects, first, 1 << second->imm.value.u) ?
			       SUM_SETS :
			       0;
	case ZYDIS_MNEMONIC_IMUL:
		return last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
				       add_term(effects, second, last->imm.value.s) ?
			       SUM_SETS :
			       0;
	default:
		return 0;
	}
}

static void describe_stack_use(struct insn_effects *effects, const struct decoded *decoded)
{
	ZydisInstructionCategory category = decoded->insn.meta.category;
	int word = decoded->insn.stack_width / 8;

	if (category == ZYDIS_CATEGORY_CALL) {
		effects->writes = ~CALLEE_SAVED;
		effects->memory = (struct memory_access){};
	} else if (category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP) {
		effects->stack_change = category == ZYDIS_CATEGORY_PUSH ? -word : word;
		effects->memory.address.constant = min(effects->stack_change, 0);
		effects->reads &= ~BIT(X86_SP);
		effects->writes &= ~BIT(X86_SP);
	}
}

/* From 1; or 0. The digits in the name of an FMA say which are factors; in FMA4 the last is not. */
static int place_of_addend(const struct decoded *decoded)
{
	const char *name = ZydisMnemonicGetString(decoded->insn.mnemonic);
	const char *digits = strpbrk(name, "23");

	if (name[1] == 'f' && !strchr(name, 'c'))
		return digits ? digits[strspn(digits, "123") - 1] - '0' : 4;
	return strstr(name, "dpb") || strstr(name, "dpw") || strstr(name, "52");
}

static int special_operand(const struct insn *insn, const struct decoded *decoded)
{
	const ZydisDecodedOperand *operand = decoded->operands;
	int place = insn->op == OP_MULTIPLY_ADD ? place_of_addend(decoded) : 0;

	if (insn->op == OP_DIVIDE)
		operand += decoded->insn.operand_count_visible - 1;
	else if (!place)
		return NO_REG;
	for (; place > 1; place--, operand++)
		operand += operand[1].encoding == ZYDIS_OPERAND_ENCODING_MASK;
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return IN_MEMORY;
	return reg_bit(operand->reg.value) ? (int)next_bit(reg_bit(operand->reg.value), 0) : NO_REG;
}

static bool branches_on_zero(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_JZ || mnemonic == ZYDIS_MNEMONIC_JLE ||
	       mnemonic == ZYDIS_MNEMONIC_JNL || mnemonic == ZYDIS_MNEMONIC_JBE ||
	       mnemonic == ZYDIS_MNEMONIC_JNB || mnemonic == ZYDIS_MNEMONIC_JNS;
}

static struct insn_effects effects_of(const struct insn *insn)
{
	struct insn_effects effects = { .operand = NO_REG, .sum = { NO_REG, NO_REG, 0, 0 } };
	struct decoded decoded;

	if (!x86_decode_fully((struct byte_span){ insn->bytes, insn->length }, insn->is_32bit,
			      &decoded)) {
		effects.reads = effects.writes = ~(BIT(X86_IP) | BIT(X86_SP));
		return effects;
	}
	if (insn->landmark == LANDMARK_NOP)
		return effects;
	add_operands(&effects, &decoded);
	effects.converts_long = insn->kind == INSN_CONVERT && insn->scalar &&
				decoded.insn.operand_width == 64 && !insn->is_32bit;
	if (insn->nr_operands)
		effects.reads = (effects.reads & ~VECTOR_REGS) | vectors_read(insn, &decoded);
	effects.operand = special_operand(insn, &decoded);
	effects.branches_on_zero = branches_on_zero(decoded.insn.mnemonic);
	effects.sum_is_32bit = decoded.operands[0].size == 32;
	if (decoded.operands[0].size >= 32)
		effects.sum_use = find_sum(&effects, &decoded);
	describe_stack_use(&effects, &decoded);
	return effects;
}

const struct register_flow x86_register_flow = { effects_of, X86_IP, X86_SP, X86_BP, X86_FLAGS };
