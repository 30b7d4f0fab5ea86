/* Reads the functions that a JIT made out of the running process, once they are sampled. */
#pragma once

#include "lib/capture/recorder/address_ranges.h"
#include "lib/perf/sample.h"

/* What capturing has cost, for all processes together. All zeros is nothing yet. */
struct jit_budget {
	u64 cpu_paid_at; /* these two: when what was spent will have been earned back */
	u64 file_paid_at;
	size_t memory;
};

/* All zeros is one of which nothing was captured. */
struct jit_process {
	struct address_ranges functions;
};

void jit_process_deinit(struct jit_process *process, struct jit_budget *budget);

/*
 * Appends to @pokes the function at @address, which @sample has as its IP or a caller, unless it
 * was captured as it is, cannot be read, or is beyond the budget. It lies in @map.
 */
void jit_capture(struct jit_process *process, struct jit_budget *budget,
		 const struct sample *sample, u64 address, const struct address_range *map,
		 struct buffer *pokes);
