#include "arch/x86/operand.h"

enum {
	/* Of a vector instruction with a memory operand. */
	SHORTEST_INSN = 3,
	LONGEST_INSN = 12,
	/* Of the two-byte opcode map; the other rows hold branches, bit tests and the like. */
	VECTOR_OPCODE_ROWS = 0xf0ee,
};

/* Spares the decoder most candidates, which matters in a signal handler with cold caches. */
static bool may_be_vector_insn(const u8 *code, unsigned int size)
{
	unsigned int at = 0;

	if (size < SHORTEST_INSN)
		return false;
	if (code[0] == 0xc4 || code[0] == 0xc5 || code[0] == 0x62)
		return true;
	at += code[at] == 0x66 || code[at] == 0xf2 || code[at] == 0xf3;
	at += (code[at] & 0xf0) == 0x40;
	if (code[at] != 0x0f || at + 1 >= size)
		return false;
	return BIT(code[at + 1] >> 4) & VECTOR_OPCODE_ROWS;
}

static bool address_part(ZydisRegister reg, const u64 *gprs, u64 next_ip, u64 *ret)
{
	static const u8 by_encoding[] = { X86_AX, X86_CX, X86_DX, X86_BX,
					  X86_SP, X86_BP, X86_SI, X86_DI };

	if (reg == ZYDIS_REGISTER_NONE)
		*ret = 0;
	else if (reg == ZYDIS_REGISTER_RIP)
		*ret = next_ip;
	else if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_RDI)
		*ret = gprs[by_encoding[reg - ZYDIS_REGISTER_RAX]];
	else if (reg >= ZYDIS_REGISTER_R8 && reg <= ZYDIS_REGISTER_R15)
		*ret = gprs[X86_R8 + reg - ZYDIS_REGISTER_R8];
	else
		return false;
	return true;
}

/* An instruction that writes a general register may have overwritten its own address. */
static bool is_vector_or_mask(const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value :
									   ZYDIS_REGISTER_NONE;

	return (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31) ||
	       (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7);
}

static bool is_plain_load(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
	       operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && operand->size &&
	       operand->size <= X86_MAX_VECTOR_QWORDS * 64;
}

/* The instruction starts @offset from the IP, and if that is negative must end at the IP. */
static bool operand_at(const struct operand_decoder *decoder, const u64 *gprs, const u8 *code,
		       unsigned int size, int offset, struct memory_operand *ret)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const ZydisDecodedOperand *load = NULL;
	ZydisDecodedInstruction insn;
	u64 base, index, next_ip;

	if (!may_be_vector_insn(code, size) ||
	    ZYAN_FAILED(decoder->decode(&decoder->zydis, code, size, &insn, operands)))
		return false;
	if ((offset && insn.length != -offset) || !insn.operand_count ||
	    !is_vector_or_mask(&operands[0]))
		return false;
	for (unsigned int i = 1; i < insn.operand_count_visible; i++) {
		if (is_plain_load(&operands[i]))
			load = &operands[i];
	}
	/* The bases of FS and GS are not among the registers. */
	if (!load || load->mem.segment == ZYDIS_REGISTER_FS ||
	    load->mem.segment == ZYDIS_REGISTER_GS)
		return false;
	next_ip = gprs[X86_IP] + offset + insn.length;
	if (!address_part(load->mem.base, gprs, next_ip, &base) ||
	    !address_part(load->mem.index, gprs, next_ip, &index))
		return false;
	*ret = (struct memory_operand){ offset, load->size / 8,
					base + index * load->mem.scale + load->mem.disp.value };
	return true;
}

unsigned int find_memory_operands(const struct operand_decoder *decoder, const u64 *gprs,
				  const u8 *code, unsigned int size, unsigned int before,
				  struct memory_operand *ret, unsigned int max)
{
	unsigned int count = operand_at(decoder, gprs, code + before, size - before, 0, ret);

	for (int length = min(before, LONGEST_INSN); length >= SHORTEST_INSN && count < max;
	     length--)
		count += operand_at(decoder, gprs, code + before - length, length, -length,
				    ret + count);
	return count;
}
