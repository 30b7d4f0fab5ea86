/* Where an instruction takes its inputs from and puts its results, for following a value. */
#pragma once

#include "arch/insn.h"

/*
 * Registers of all kinds have one numbering here, so a set of them is a u64.
 * The general ones keep their bits in sample_regs_intr.
 */
enum {
	FIRST_PRED_REG = 24,
	FIRST_VECTOR_REG = 32,
	NR_FLOW_REGS = 64,
	NO_REG = -1,
	IN_MEMORY = -2,
};

#define GENERAL_REGS low_bits(FIRST_PRED_REG)
#define VECTOR_REGS (~low_bits(FIRST_VECTOR_REG))

/* base + index * scale + constant. A base of the IP stands for the start of the instruction. */
struct reg_sum {
	s8 base; /* either may be NO_REG */
	s8 index;
	s32 scale;
	s64 constant;
};

struct memory_access {
	u16 size; /* in bytes; 0 if there is none */
	bool reads;
	bool writes;
	bool is_plain; /* the sum is all of its address: there is no segment, and no vector */
	struct reg_sum address;
};

enum sum_use {
	SUM_SETS = 1,	  /* the sum is what the instruction writes */
	SUM_COMPARES = 2, /* the flags tell how it relates to 0 */
} __attribute__((packed));

struct insn_effects {
	u64 reads; /* for their values; those of the address are not among them */
	u64 writes;
	/* The register of a divisor or of what OP_MULTIPLY_ADD adds to; or NO_REG, or IN_MEMORY. */
	s8 operand;
	struct memory_access memory;

	/* For integer arithmetic that is a sum. To that, @memory_factor times what it loads. */
	enum sum_use sum_use;
	bool sum_is_32bit;
	s8 memory_factor;
	struct reg_sum sum;

	bool converts_long;    /* from or to a 64-bit integer, which few CPUs can do in vectors */
	bool branches_on_zero; /* it is a branch, and is taken if the flags tell of a sum of 0 */
	s8 stack_change;       /* by a push or a pop; the stack pointer is then not in writes */
};

struct register_flow {
	/* @insn is from insn_set.decode. One that is unknown reads and writes every register. */
	struct insn_effects (*effects)(const struct insn *insn);
	int ip;
	int sp;
	int fp;
	int flags;
};

/* False if @sample lacks a general register of @sum. @ip is where the instruction starts. */
bool reg_sum_value(const struct register_flow *flow, const struct reg_sum *sum,
		   const struct sample *sample, u64 ip, u64 *ret);

/* General register @reg as the sampled instruction saw it, or NULL. */
static inline const unaligned_u64 *sample_live_gpr(const struct sample *sample, unsigned int reg)
{
	const unaligned_u64 *value = sample_regs_value(&sample->intr_regs, reg);

	return value || !sample_in_user_mode(sample) ? value :
						       sample_regs_value(&sample->user_regs, reg);
}
