/* Where an instruction's memory operand is, worked out from a sample's general registers. */
#pragma once

#include "arch/effects.h"
#include "lib/analysis/code/insn_window.h"

struct sampled_access {
	u64 address;
	u16 size; /* in bytes; 0 if there is no operand, or the sample does not tell where */
	bool reads;
	bool writes;
};

/* @insn starts @offset bytes from the IP. It is the next to run, or else it has just @ran. */
struct sampled_access sampled_access(const struct arch *arch, const struct insn *insn, int offset,
				     bool ran, const struct sample *sample);
