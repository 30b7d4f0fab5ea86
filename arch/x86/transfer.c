/* How compiled code moves the address of a function about. */
#include "arch/x86/decode.h"
#include "arch/x86/vector_use.h"

/* The general registers in Zydis's order, then the two qwords of each XMM register. */
enum {
	NR_GPR_HOLDERS = 16
};

#define GPR(name) BIT(ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX)
#define ARGUMENTS (GPR(RDI) | GPR(RSI) | GPR(RDX) | GPR(RCX) | GPR(R8) | GPR(R9))
#define KEPT_BY_CALLS (GPR(RBX) | GPR(RBP) | GPR(R12) | GPR(R13) | GPR(R14) | GPR(R15))

/* Of a vector register, that of its low qword. */
static u64 holder_of_register(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return BIT(whole - ZYDIS_REGISTER_RAX);
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
		return BIT(NR_GPR_HOLDERS + 2 * (whole - ZYDIS_REGISTER_ZMM0));
	return 0;
}

static u64 low_holder(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
		       holder_of_register(operand->reg.value) :
		       0;
}

static u64 high_holder(const ZydisDecodedOperand *operand)
{
	return low_holder(operand) >= BIT(NR_GPR_HOLDERS) ? low_holder(operand) << 1 : 0;
}

/* @next is the address of the next instruction. */
static struct destination destination_of(const ZydisDecodedOperandMem *memory, u64 next)
{
	u64 base = holder_of_register(memory->base), offset = memory->disp.value;

	if (memory->base == ZYDIS_REGISTER_RIP)
		return (struct destination){ next + offset, BASE_NONE };
	return (struct destination){ offset, base == GPR(RSP) ? BASE_STACK :
					     base	      ? next_bit(base, 0) :
								BASE_NONE };
}

/* Has the first word of @source go to @holder, or to no holder. */
static void take_word(struct word_transfer *transfer, const ZydisDecodedOperand *source, u64 holder,
		      u64 next)
{
	transfer->receiver = holder;
	if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		transfer->constant = source->imm.value.u;
	} else if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		struct destination from = destination_of(&source->mem, next);
		bool is_read = source->mem.type == ZYDIS_MEMOP_TYPE_MEM;

		if (from.base == BASE_NONE)
			*(is_read ? &transfer->loaded_from : &transfer->constant) = from.offset;
	} else {
		transfer->copies[0] = (struct holder_copy){ low_holder(source), holder };
	}
}

static void describe_move(struct word_transfer *transfer, const ZydisDecodedOperand *to,
			  const ZydisDecodedOperand *from, u64 next)
{
	u64 high = from->size > 64 && to->size > 64 ? high_holder(from) : 0;

	take_word(transfer, from, low_holder(to), next);
	transfer->copies[1] = (struct holder_copy){ high, high_holder(to) };
	if (to->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return;
	transfer->destination = destination_of(&to->mem, next);
	transfer->stored[0] = low_holder(from);
	transfer->stored[1] = high;
}

/* Compilers store two pointers at once, after joining them in a vector. */
static void describe_join(struct word_transfer *transfer, const struct decoded *decoded, u64 next)
{
	const ZydisDecodedOperand *to = decoded->operands;
	const ZydisDecodedOperand *low =
		to + (decoded->insn.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY);

	take_word(transfer, low + 1, high_holder(to), next);
	transfer->copies[1] = (struct holder_copy){ low_holder(low), low_holder(to) };
}

static void describe(struct word_transfer *transfer, const struct insn *insn,
		     const struct decoded *decoded, u64 next)
{
	const ZydisDecodedOperand *operands = decoded->operands;

	switch (decoded->insn.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		transfer->overwritten = ~KEPT_BY_CALLS;
		transfer->used = ARGUMENTS | low_holder(operands);
		break;
	case ZYDIS_MNEMONIC_JMP:
		transfer->used = low_holder(operands);
		break;
	case ZYDIS_MNEMONIC_RET:
		transfer->used = GPR(RAX);
		break;
	case ZYDIS_MNEMONIC_PUNPCKLQDQ:
	case ZYDIS_MNEMONIC_VPUNPCKLQDQ:
	case ZYDIS_MNEMONIC_PINSRQ:
	case ZYDIS_MNEMONIC_VPINSRQ:
	case ZYDIS_MNEMONIC_MOVLHPS:
	case ZYDIS_MNEMONIC_MOVHPS:
		describe_join(transfer, decoded, next);
		break;
	default:
		if (decoded->insn.meta.category == ZYDIS_CATEGORY_CMOV)
			transfer->overwritten = 0;
		else if (insn->op != OP_COPY && decoded->insn.mnemonic != ZYDIS_MNEMONIC_LEA)
			break;
		if (decoded->insn.operand_count_visible == 2)
			describe_move(transfer, &operands[0], &operands[1], next);
	}
}

void x86_find_transfer(const struct insn *insn, u64 address, struct word_transfer *ret)
{
	struct decoded decoded;

	*ret = (struct word_transfer){};
	if (!x86_decode_fully((struct byte_span){ insn->bytes, insn->length }, insn->is_32bit,
			      &decoded))
		return;
	for (unsigned int i = 0; i < decoded.insn.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded.operands[i];

		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			ret->overwritten |= low_holder(operand) | high_holder(operand);
	}
	describe(ret, insn, &decoded, address + insn->length);
}
