/* From Zydis's operands to the lanes that an instruction reads and writes. */
#pragma once

#include "arch/x86/mnemonic.h"
#include "arch/x86/registers.h"

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode_fully(struct byte_span code, bool is_32bit, struct decoded *ret);

/* In bits; 0 if @reg is no vector register. */
static inline unsigned int vector_width(ZydisRegister reg)
{
	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_MMX:
		return 64;
	case ZYDIS_REGCLASS_XMM:
		return 128;
	case ZYDIS_REGCLASS_YMM:
		return 256;
	case ZYDIS_REGCLASS_ZMM:
		return 512;
	case ZYDIS_REGCLASS_TMM:
		return X86_TILE_BITS;
	default:
		return 0;
	}
}

static inline bool is_captured_vector(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31;
}

static inline bool is_opmask(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7;
}

/* Zydis lists K0 where an instruction could be masked and is not. */
static inline bool is_no_mask(const ZydisDecodedOperand *operand)
{
	return operand->encoding == ZYDIS_OPERAND_ENCODING_MASK &&
	       operand->reg.value == ZYDIS_REGISTER_K0;
}

/* @insn names a vector register, and has its width. Fills in its kind, types, operands and mask. */
void describe_vector_use(struct insn *insn, const struct decoded *decoded);

/* The same for an instruction of the x87. */
void describe_fpu_use(struct insn *insn, const struct decoded *decoded);
