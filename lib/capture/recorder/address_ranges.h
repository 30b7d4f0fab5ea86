/* Ranges of addresses that do not overlap, in order. All zeros is none. */
#pragma once

#include "lib/base/vector.h"

struct address_range {
	u64 start;
	u64 end;
	void *value;
};

struct address_ranges {
	VECTOR(struct address_range);
};

/* The index of the first that ends after @address. */
size_t address_ranges_seek(const struct address_ranges *ranges, u64 address);
struct address_range *address_ranges_find(const struct address_ranges *ranges, u64 address);

/* Cuts back or removes those that are in its way. */
__must_check struct error *address_ranges_set(struct address_ranges *ranges,
					      struct address_range range);
void address_ranges_remove(struct address_ranges *ranges, size_t index);
