#include "arch/x86/stack_effects.h"

#include <Zydis/Zydis.h>

#include "arch/x86/decode.h"

enum {
	DWARF_AX = 0, /* in both ABIs */
	NO_REG = UINT8_MAX,
	PUSHAD_SIZE = 32,
	PUSHAD_FP_OFFSET = 8,
	OPCODE_CALL = 0xe8,
	DIRECT_CALL_SIZE = 5,
	OPCODE_GROUP_5 = 0xff,
	GROUP_5_CALL = 2,
	MAX_INDIRECT_CALL_SIZE = 7, /* without its prefixes */
};

struct translation {
	const struct abi *abi;
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct insn_effects *effects;
};

/* The DWARF number of the general register that @reg is all or part of. */
static u8 enclosing_reg(const struct translation *t, ZydisRegister reg)
{
	static const u8 numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	size_t id = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) -
		    ZYDIS_REGISTER_RAX;

	if (id >= ARRAY_SIZE(numbers))
		return NO_REG;
	return t->abi->word_size == sizeof(u64) ? numbers[id] : id;
}

static u8 whole_reg(const struct translation *t, ZydisRegister reg)
{
	return ZydisRegisterGetWidth(t->insn.machine_mode, reg) == 8 * t->abi->word_size ?
		       enclosing_reg(t, reg) :
		       NO_REG;
}

static u8 reg_of(const struct translation *t, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? whole_reg(t, operand->reg.value) :
							      NO_REG;
}

/* Only of an address that is a register plus a constant. */
static u8 base_of(const struct translation *t, const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index ||
	    operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
		return NO_REG;
	return whole_reg(t, operand->mem.base);
}

static void add(struct translation *t, struct value_move move)
{
	struct insn_effects *effects = t->effects;

	if (effects->nr_moves < ARRAY_SIZE(effects->moves))
		effects->moves[effects->nr_moves++] = move;
}

static void add_word(struct translation *t, enum move_kind kind, u8 reg, u8 base, s32 offset)
{
	add(t, (struct value_move){ kind, reg, base, t->abi->word_size, offset });
}

/* What any instruction does to an operand that it writes. */
static void spoil(struct translation *t, const ZydisDecodedOperand *operand)
{
	u8 base = base_of(t, operand);

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		u8 reg = enclosing_reg(t, operand->reg.value);

		t->effects->clobbers |= reg == NO_REG ? 0 : BIT(reg);
	} else if (base != NO_REG) {
		add(t, (struct value_move){ MOVE_SPOIL, 0, base, min(operand->size / 8, UINT8_MAX),
					    operand->mem.disp.value });
	}
}

/* The register that holds the operand's value, after a load if it is in memory. */
static u8 fetch(struct translation *t, const ZydisDecodedOperand *operand)
{
	u8 base = base_of(t, operand);

	if (base == NO_REG)
		return reg_of(t, operand);
	add_word(t, MOVE_LOAD, t->abi->ip, base, operand->mem.disp.value);
	return t->abi->ip;
}

static void push(struct translation *t, u8 reg)
{
	u8 sp = t->abi->sp;

	add_word(t, reg == NO_REG ? MOVE_SPOIL : MOVE_STORE, reg, sp, -t->abi->word_size);
	add_word(t, MOVE_SET, sp, sp, -t->abi->word_size);
}

static void pop(struct translation *t, u8 reg)
{
	u8 sp = t->abi->sp;

	if (reg != NO_REG)
		add_word(t, MOVE_LOAD, reg, sp, 0);
	if (reg != sp)
		add_word(t, MOVE_SET, sp, sp, t->abi->word_size);
}

static bool translate_move(struct translation *t)
{
	const ZydisDecodedOperand *to = &t->operands[0], *from = &t->operands[1];

	if (reg_of(t, to) != NO_REG && reg_of(t, from) != NO_REG)
		add_word(t, MOVE_SET, reg_of(t, to), reg_of(t, from), 0);
	else if (reg_of(t, to) != NO_REG && base_of(t, from) != NO_REG)
		add_word(t, MOVE_LOAD, reg_of(t, to), base_of(t, from), from->mem.disp.value);
	else if (base_of(t, to) != NO_REG && reg_of(t, from) != NO_REG)
		add_word(t, MOVE_STORE, reg_of(t, from), base_of(t, to), to->mem.disp.value);
	return t->effects->nr_moves;
}

/* False for an instruction that only spoils what it writes. */
static bool translate_data(struct translation *t)
{
	const ZydisDecodedOperand *first = &t->operands[0], *second = &t->operands[1];
	const struct abi *abi = t->abi;
	u8 reg = reg_of(t, first);

	if (t->insn.operand_width != 8 * abi->word_size)
		return false;
	switch (t->insn.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return translate_move(t);
	case ZYDIS_MNEMONIC_LEA:
		if (reg == NO_REG || base_of(t, second) == NO_REG)
			return false;
		add_word(t, MOVE_SET, reg, base_of(t, second), second->mem.disp.value);
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (reg == NO_REG || second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		add_word(t, MOVE_SET, reg, reg,
			 t->insn.mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.u :
								  -second->imm.value.u);
		return true;
	case ZYDIS_MNEMONIC_XCHG:
		if (reg == NO_REG || reg_of(t, second) == NO_REG)
			return false;
		add_word(t, MOVE_SET, abi->ip, reg, 0);
		add_word(t, MOVE_SET, reg, reg_of(t, second), 0);
		add_word(t, MOVE_SET, reg_of(t, second), abi->ip, 0);
		return true;
	case ZYDIS_MNEMONIC_PUSH:
		push(t, fetch(t, first));
		return true;
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(t, NO_REG);
		return true;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		reg = t->insn.operand_count_visible ? reg : NO_REG;
		pop(t, reg);
		if (t->insn.operand_count_visible && reg == NO_REG)
			spoil(t, first);
		return true;
	/* Of the eight registers, only the frame pointer is followed. */
	case ZYDIS_MNEMONIC_PUSHAD:
		add(t, (struct value_move){ MOVE_SPOIL, 0, abi->sp, PUSHAD_SIZE, -PUSHAD_SIZE });
		add_word(t, MOVE_SET, abi->sp, abi->sp, -PUSHAD_SIZE);
		add_word(t, MOVE_STORE, abi->fp, abi->sp, PUSHAD_FP_OFFSET);
		return true;
	case ZYDIS_MNEMONIC_POPAD:
		add_word(t, MOVE_LOAD, abi->fp, abi->sp, PUSHAD_FP_OFFSET);
		add_word(t, MOVE_SET, abi->sp, abi->sp, PUSHAD_SIZE);
		t->effects->clobbers =
			low_bits(PUSHAD_SIZE / abi->word_size) & ~BIT(abi->sp) & ~BIT(abi->fp);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		add_word(t, MOVE_SET, abi->sp, abi->fp, 0);
		pop(t, abi->fp);
		return true;
	default:
		return false;
	}
}

/* A jump through a word at a fixed place is how one function hands over to another binary's. */
static enum effect_path path_of_jump(const struct translation *t)
{
	const ZydisDecodedOperand *where = &t->operands[0];

	if (t->insn.raw.imm[0].is_relative)
		return PATH_JUMP;
	if (where->type == ZYDIS_OPERAND_TYPE_MEMORY && !where->mem.index &&
	    (!where->mem.base || where->mem.base == ZYDIS_REGISTER_RIP))
		return PATH_TAIL_CALL;
	return PATH_INDIRECT;
}

static enum effect_path path_of(const struct translation *t)
{
	if (t->insn.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return PATH_UNKNOWN;
	switch (t->insn.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return path_of_jump(t);
	case ZYDIS_MNEMONIC_CALL:
		return PATH_CALL;
	case ZYDIS_MNEMONIC_RET:
		return PATH_RETURN;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return PATH_TRAP;
	default:
		return t->insn.raw.imm[0].is_relative ? PATH_BRANCH : PATH_NEXT;
	}
}

static bool is_padding(const struct translation *t)
{
	const ZydisDecodedOperand *to = &t->operands[0], *from = &t->operands[1];

	switch (t->insn.mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_ENDBR32:
	case ZYDIS_MNEMONIC_ENDBR64:
		return true;
	case ZYDIS_MNEMONIC_LEA: /* for CPUs that are older than long NOPs */
		return reg_of(t, to) != NO_REG && reg_of(t, to) == base_of(t, from) &&
		       !from->mem.disp.value;
	default:
		return false;
	}
}

static void translate(struct translation *t)
{
	const ZydisDecodedInstruction *insn = &t->insn;
	struct insn_effects *effects = t->effects;

	effects->length = insn->length;
	effects->path = path_of(t);
	effects->is_padding = is_padding(t);
	if (insn->raw.imm[0].is_relative)
		effects->target = insn->raw.imm[0].value.u + insn->length;

	/* This is how code learns its own address. */
	if (effects->path == PATH_CALL && effects->target == insn->length) {
		effects->path = PATH_NEXT;
		push(t, NO_REG);
		return;
	}
	if ((effects->path != PATH_NEXT && effects->path != PATH_BRANCH) || translate_data(t))
		return;
	for (size_t i = 0; i < insn->operand_count; i++) {
		if (t->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			spoil(t, &t->operands[i]);
	}
	/* The kernel's answer. */
	if (insn->mnemonic == ZYDIS_MNEMONIC_SYSCALL || insn->mnemonic == ZYDIS_MNEMONIC_INT)
		effects->clobbers |= BIT(DWARF_AX);
}

/* Of the instructions that Zydis does not know, only those of APX push and pop. */
static bool translate_newer(struct byte_span code, bool is_32bit, struct insn_effects *ret)
{
	struct insn insn;

	if (!x86_decode_newer(code, is_32bit, &insn))
		return false;
	ret->length = insn.length;
	ret->path = insn.isa == ISA_APX ? PATH_UNKNOWN : PATH_NEXT;
	return true;
}

bool x86_stack_effects(const struct abi *abi, struct byte_span code, struct insn_effects *ret)
{
	struct translation t = { .abi = abi, .effects = ret };
	bool is_32bit = abi->word_size == sizeof(u32);
	ZydisDecoder decoder;

	*ret = (struct insn_effects){};
	ZydisDecoderInit(&decoder,
			 is_32bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(
		    ZydisDecoderDecodeFull(&decoder, code.data, code.size, &t.insn, t.operands)))
		return translate_newer(code, is_32bit, ret);
	translate(&t);
	return true;
}

/* The size of an opcode, and of the address that starts at @modrm, of which @left bytes exist. */
static size_t size_with_address(const u8 *modrm, size_t left)
{
	unsigned int mod = *modrm >> 6, base = *modrm & 7;
	bool has_sib = mod != 3 && base == 4;

	if (has_sib && left > 1)
		base = modrm[1] & 7;
	return 2 + has_sib + (mod == 1 ? 1 : mod == 2 || (!mod && base == 5) ? 4 : 0);
}

/* Where the bytes can be read both ways, the answer is the one that claims less. */
enum call_kind x86_call_at_end(struct byte_span code, s32 *ret_target)
{
	const u8 *end = code.data + code.size;

	for (size_t size = 2; size <= min(code.size, (size_t)MAX_INDIRECT_CALL_SIZE); size++) {
		const u8 *start = end - size;

		if (*start == OPCODE_GROUP_5 && (start[1] >> 3 & 7) == GROUP_5_CALL &&
		    size_with_address(start + 1, size - 1) == size)
			return CALL_INDIRECT;
	}
	if (code.size < DIRECT_CALL_SIZE || end[-DIRECT_CALL_SIZE] != OPCODE_CALL)
		return CALL_NONE;
	*ret_target = *(const unaligned_u32 *)(end - sizeof(u32));
	return CALL_DIRECT;
}
