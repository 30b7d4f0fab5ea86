/* Address ranges that may nest and overlap: add them all, sort once, then look up. */
#pragma once

#include "lib/base/vector.h"

struct range {
	u64 start;
	u64 end;
	u64 reach; /* the highest end in the part of the array that has this in its middle */
	u64 value;
};

struct ranges {
	VECTOR(struct range);
};

static inline void ranges_deinit(struct ranges *ranges)
{
	vector_deinit(ranges);
}

__must_check static inline struct error *ranges_add(struct ranges *ranges, u64 start, u64 end,
						    u64 value)
{
	return vector_append(ranges, (struct range){ .start = start, .end = end, .value = value });
}

/* By start; ranges with the same start stay in the order in which they were added. */
__must_check struct error *ranges_sort(struct ranges *ranges);

/* How many of the sorted ranges start at or before @address. */
size_t ranges_count_up_to(const struct ranges *ranges, u64 address);

/* Readies sorted ranges for lookups. */
void ranges_index(struct ranges *ranges);

/* Returns whether to go on. */
typedef bool range_fn(const struct range *range, void *context);

/* Calls @visit for each range that holds @address, from the last in order to the first. */
void ranges_visit(const struct ranges *ranges, u64 address, range_fn *visit, void *context);

/* The last in order of the ranges that hold @address, which is the innermost; or NULL. */
const struct range *ranges_find(const struct ranges *ranges, u64 address);
