/* The order in the indices of a gather or a scatter. */
#pragma once

#include "lib/analysis/code/insn_window.h"

enum index_pattern {
	INDICES_CONSECUTIVE, /* its elements lie side by side */
	INDICES_STRIDED,     /* or all at one distance, which may be 0 */
	INDICES_IRREGULAR,
	NR_INDEX_PATTERNS
};

const char *index_pattern_name(enum index_pattern pattern);

/* False unless @nearby gathers or scatters, and @sample holds its indices. */
bool nearby_indices(const struct nearby_insn *nearby, const struct sample *sample,
		    struct lanes *ret);

enum index_pattern index_pattern_of(const struct arch *arch, const struct insn *insn,
				    const struct lanes *indices);

/* The one that nine in ten of @counts have, which is by pattern; or else INDICES_IRREGULAR. */
enum index_pattern index_pattern_usual(const u64 *counts);
