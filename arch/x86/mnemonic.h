/* What the manuals say of an instruction, where Zydis is silent, vague or wrong. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/insn.h"

enum {
	MNEMONIC_SCALAR = 1 << 0,
	MNEMONIC_UNARY = 1 << 1,       /* only its last operand is an input */
	MNEMONIC_ACCUMULATES = 1 << 2, /* its destination is an input, in any encoding */
	MNEMONIC_IDIOM = 1 << 3,       /* gives a constant when its inputs are one register */
	MNEMONIC_UNTYPED = 1 << 4,     /* unless masked, it sees only bits */
	MNEMONIC_WHOLE = 1 << 5,       /* may use the upper lanes, whatever size Zydis gives */
	MNEMONIC_SIGN_MASK = 1 << 6,   /* its second operand is a mask */
	MNEMONIC_DOT = 1 << 7,	       /* its immediate picks the input lanes */
	MNEMONIC_NO_MASK = 1 << 8,     /* its mask is data, or is used up as it runs */
	MNEMONIC_COPY = 1 << 9,	       /* each lane keeps its place and its bits */
};

struct mnemonic {
	enum insn_kind kind;
	/* LANE_NONE leaves these to Zydis. */
	enum lane_type result;
	enum lane_type source;
	u16 flags;
};

/* For an instruction that has a vector operand. */
struct mnemonic mnemonic_lookup(ZydisMnemonic mnemonic);

enum insn_isa extension_of(ZydisISASet set);
