/* What an instruction computes, on registers of any kind. */
#pragma once

enum insn_op {
	OP_OTHER,
	OP_COPY,
	OP_BROADCAST,
	OP_SHUFFLE,
	OP_SELECT, /* a blend, or a conditional move */
	OP_COMPARE,
	OP_LOGIC,
	OP_SHIFT,
	OP_MIN_MAX,
	OP_ADD, /* or subtract */
	OP_MULTIPLY,
	OP_MULTIPLY_ADD,
	OP_ESTIMATE, /* of a reciprocal, or of that of a root */
	OP_DIVIDE,
	OP_ROOT,
	OP_CONVERT,
	OP_GATHER,
	OP_SCATTER,
} __attribute__((packed));
