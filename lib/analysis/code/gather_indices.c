#include "lib/analysis/code/gather_indices.h"

#include "arch/effects.h"

const char *index_pattern_name(enum index_pattern pattern)
{
	static const char *const names[NR_INDEX_PATTERNS] = { "consecutive", "strided",
							      "irregular" };

	return names[pattern];
}

bool nearby_indices(const struct nearby_insn *nearby, const struct sample *sample,
		    struct lanes *ret)
{
	/* They stand in the place of the memory. */
	return nearby->insn.kind == INSN_GATHER &&
	       nearby_lanes(nearby, nearby->insn.op == OP_GATHER, sample, ret);
}

static u64 distance_after(const struct lanes *indices, unsigned int n)
{
	const enum lane_type type = indices->type;

	return (u64)lane_signed(lane_bits(indices->data, type, n + 1), type) -
	       lane_signed(lane_bits(indices->data, type, n), type);
}

enum index_pattern index_pattern_of(const struct arch *arch, const struct insn *insn,
				    const struct lanes *indices)
{
	if (indices->nr < 2)
		return INDICES_IRREGULAR;
	for (unsigned int n = 1; n + 1 < indices->nr; n++) {
		if (distance_after(indices, n) != distance_after(indices, 0))
			return INDICES_IRREGULAR;
	}
	if (distance_after(indices, 0) * arch->flow->effects(insn).memory.address.scale ==
	    lane_size(insn->type))
		return INDICES_CONSECUTIVE;
	return indices->nr > 2 ? INDICES_STRIDED : INDICES_IRREGULAR;
}

enum index_pattern index_pattern_usual(const u64 *counts)
{
	const u64 all =
		counts[INDICES_CONSECUTIVE] + counts[INDICES_STRIDED] + counts[INDICES_IRREGULAR];

	for (enum index_pattern pattern = 0; pattern < INDICES_IRREGULAR; pattern++) {
		if (all && 10 * counts[pattern] >= 9 * all)
			return pattern;
	}
	return INDICES_IRREGULAR;
}
