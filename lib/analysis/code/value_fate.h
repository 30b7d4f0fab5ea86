/*
 * Where a NaN or an infinity goes from the instruction that has it. Vector code computes both
 * sides of a condition, and math libraries go through infinities on purpose, so many go nowhere.
 */
#pragma once

#include "lib/analysis/code/disasm.h"

/* Of several paths through the code, the one with the last of these counts. */
enum value_fate {
	FATE_DROPPED = 1, /* by a select, a mask, a division or a test that the code branches on */
	FATE_UNKNOWN,
	FATE_KEPT, /* stored, returned, or carried round a loop */
} __attribute__((packed));

/* For the result of the instruction at @offset from the location. */
enum value_fate value_fate(struct disassembler *disassembler, const struct code_view *code,
			   int offset, enum lane_class class);

/* Whether floating-point arithmetic may give a good result where @input is of @class. */
bool insn_drops(const struct insn *insn, const struct insn_operand *input, enum lane_class class);
