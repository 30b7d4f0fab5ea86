/*
 * Where any process has ever had code, roughly: an address that is not in here is none of code.
 * Addresses wrap around in it, so its size is fixed whatever gets mapped.
 */
#pragma once

#include "lib/base/util.h"

enum {
	GRANULE_SIZE = 16 << 10,
	NR_GRANULES = 1 << 22,
};

struct code_granules {
	u64 bits[NR_GRANULES / 64];
};

static inline void code_granules_add(struct code_granules *granules, u64 start, u64 size)
{
	u64 first = start / GRANULE_SIZE, count = (start + size - 1) / GRANULE_SIZE - first + 1;

	for (u64 n = first; n < first + min(count, (u64)NR_GRANULES); n++)
		granules->bits[n % NR_GRANULES / 64] |= BIT(n % 64);
}

static inline bool code_granules_have(const struct code_granules *granules, u64 address)
{
	u64 n = address / GRANULE_SIZE;

	return granules->bits[n % NR_GRANULES / 64] & BIT(n % 64);
}
