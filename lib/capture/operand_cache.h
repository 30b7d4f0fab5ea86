/* Decoding with cold caches takes a tenth of a sample, and a hot loop has few instructions. */
#pragma once

#include "lib/capture/snapshot.h"

struct found_operands {
	unsigned int count;
	struct memory_operand items[SAMPLE_MAX_OPERANDS];
};

/* What host_find_operands() says of the code in @snapshot. Lock-free and async-signal-safe. */
struct found_operands operand_cache_find(const struct operand_decoder *decoder,
					 const struct snapshot *snapshot);
