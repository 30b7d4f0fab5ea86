/* The registers of one sample, with what the code around it makes of each. */
#pragma once

#include "lib/analysis/code/lane_stats.h"
#include "lib/analysis/code/shown_regs.h"

struct typed_vector {
	const struct register_value *reg;
	/* All of the register; active are the lanes that its instruction uses, if it has one. */
	struct lanes lanes;
	u16 nr_used;  /* the lanes that the instruction spans, active or not */
	bool certain; /* of the type: the instruction computes with it, or the user chose it */
	bool is_near; /* an instruction nearby wrote what it holds, or reads that */

	/* By the next instruction. */
	bool read;
	bool written;
	bool is_mask;
	bool is_result; /* of the one before */
};

struct typed_regs {
	struct register_list registers;
	size_t nr_vectors;
	struct typed_vector vectors[MAX_VECTORS * MAX_VECTOR_CLASSES];
	const struct nearby_insn *last; /* either is NULL unless it uses vectors */
	const struct nearby_insn *next;
	const struct insn_window *window;
};

struct typing_options {
	const struct arch *arch;
	const struct reg_set *wanted; /* NULL for all */
	bool force_type;
	enum lane_type type;
};

/* @sample has vectors. The result points into it and into @window. */
void typed_regs_take(const struct typing_options *options, const struct insn_window *window,
		     const struct sample *sample, struct typed_regs *ret);

/* The lanes of each vector register over many samples, for each type that it had. */
struct register_stats {
	const char *stem; /* as in struct register_value; NULL if it was never seen */
	u64 samples[NR_LANE_TYPES];
	struct lane_stats lanes[NR_LANE_TYPES];
};

struct register_summary {
	u64 samples;
	struct register_stats registers[MAX_VECTORS][MAX_VECTOR_CLASSES];
};

void register_summary_add(struct register_summary *summary, const struct typed_regs *typed);
void register_summary_merge(struct register_summary *into, const struct register_summary *from);
