/* What the manuals say of an instruction, where Zydis is silent, vague or wrong. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/insn.h"

enum {
	MNEMONIC_SCALAR = 1 << 0,
	MNEMONIC_UNARY = 1 << 1,       /* only its last operand is an input */
	MNEMONIC_ACCUMULATES = 1 << 2, /* its destination is an input, in any encoding */
	MNEMONIC_IDIOM = 1 << 3,       /* gives a constant when its inputs are one register */
	MNEMONIC_UNTYPED = 1 << 4,     /* it sees only bits, unless it masks or broadcasts */
	MNEMONIC_WHOLE = 1 << 5,       /* may use the upper lanes, whatever size Zydis gives */
	MNEMONIC_SIGN_MASK = 1 << 6,   /* its second operand is a mask */
	MNEMONIC_DOT = 1 << 7,	       /* its immediate picks the input lanes */
	MNEMONIC_NO_MASK = 1 << 8,     /* its mask is data, or is used up as it runs */
	MNEMONIC_COPY = 1 << 9,	       /* each lane keeps its place and its bits */
	MNEMONIC_CROSSES = 1 << 10,    /* a lane of the result may come from any lane of an input */
	MNEMONIC_RESIZES = 1 << 11,    /* its operands have as many lanes, of different sizes */
	MNEMONIC_COMPLEX = 1 << 12,    /* a number is two lanes */
	MNEMONIC_EVEN_LANES = 1 << 13, /* it ignores the odd ones */
	MNEMONIC_ONE_COUNT = 1 << 14,  /* its second input is one count for all lanes */
	MNEMONIC_PAIR = 1 << 15,       /* it writes two opmasks, and names one */
};

/* Of an operand; the same in all encodings. A destination that is the first input is AT_FIRST. */
enum position {
	AT_DESTINATION = 1,
	AT_FIRST,
	AT_SECOND,
	AT_THIRD,
	AT_INDEX = 16, /* the vector in an address */
} __attribute__((packed));

/* One that is of another type than the rest. */
struct other_input {
	enum position at; /* 0 if there is none */
	enum lane_type type;
};

struct mnemonic {
	enum insn_kind kind;
	/* LANE_NONE leaves these to Zydis. */
	enum lane_type result;
	enum lane_type source;
	struct other_input other;
	u16 flags;
};

/* For an instruction that has a vector operand. */
struct mnemonic mnemonic_lookup(ZydisMnemonic mnemonic);

struct operation {
	enum insn_op op;
	bool saturates;
};

struct operation operation_of(ZydisMnemonic mnemonic);
enum insn_isa extension_of(ZydisISASet set);
