/* What a finding shows as proof. */
#pragma once

#include "lib/analysis/code/insn_window.h"

enum evidence_role {
	ROLE_INPUT,
	ROLE_RESULT,
	ROLE_MASK,
	ROLE_DIRTY, /* any register whose upper half is in use */
};

struct evidence_operand {
	char name[REGISTER_NAME_MAX]; /* "YMM3", or "mem" */
	enum evidence_role role;
	enum lane_type type;
	u16 nr_lanes;
	struct lane_set active;
	u8 bytes[VECTOR_MAX_BYTES];
};

/* One real instruction, with those of its operands that one sample held. */
struct evidence {
	struct insn insn; /* all zeros if there is none */
	int offset;	  /* of the instruction from the sample's IP */
	s32 tid;
	u64 time;
	struct lane_set faults; /* the lanes that trapped, or went wrong */
	unsigned int nr_operands;
	struct evidence_operand operands[INSN_MAX_OPERANDS + 1];
};

void evidence_take(const struct arch *arch, const struct nearby_insn *culprit,
		   const struct sample *sample, struct evidence *ret);

/*
 * Does nothing if @operand is there in that role, as one that is named twice is, or for
 * want of room.
 */
void evidence_add(struct evidence *evidence, const struct arch *arch,
		  const struct insn_operand *operand, enum evidence_role role,
		  const struct lanes *lanes);
