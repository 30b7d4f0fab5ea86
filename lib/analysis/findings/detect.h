/* What one sample shows. The facts that several kinds ask about are worked out once. */
#pragma once

#include "lib/analysis/code/insn_window.h"
#include "lib/analysis/findings/kind_table.h"

struct sample_facts {
	const struct arch *arch;
	const struct sample *sample;
	const struct insn_window *window;

	/*
	 * The nearest arithmetic on lanes that the sample speaks for. NULL where that may only
	 * serve the real work: a cipher, a hash, tiles or an instruction that is not known.
	 */
	const struct nearby_insn *work;
	/* A bit for each enum lane_class that floating-point arithmetic reads or writes. */
	unsigned int classes;
	bool lacks_memory; /* one of its inputs is in memory, and the sample does not have it */
};

void sample_facts_init(struct sample_facts *facts, const struct arch *arch,
		       const struct insn_window *window, const struct sample *sample);

/* Beyond its direct neighbours, a sample speaks for an instruction only in vector code. */
bool sample_speaks_for(const struct sample_facts *facts, const struct nearby_insn *nearby);

/* A bit for each operand of @nearby, if it is arithmetic, that has an active lane of @class. */
unsigned int operands_of_class(const struct sample_facts *facts, const struct nearby_insn *nearby,
			       enum lane_class class);

/* Whether @nearby computes in the FPU while a register there holds a denormal. */
bool fpu_has_denormal(const struct sample_facts *facts, const struct nearby_insn *nearby);

/* All zeros for a kind that has a tracker. */
static inline struct detection detect_kind(enum finding_kind kind, const struct sample_facts *facts)
{
	const struct kind_descriptor *descriptor = finding_kinds[kind];

	return facts->window->nr && descriptor->detect ? descriptor->detect(facts) :
							 (struct detection){};
}

/* Those of @kinds that the sample shows. */
u64 detect_kinds(u64 kinds, const struct sample_facts *facts);
