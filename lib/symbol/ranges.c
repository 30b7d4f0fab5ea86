#include "lib/symbol/ranges.h"

#include <string.h>

#include "lib/base/cleanup.h"

enum {
	DIGIT_BITS = 8,
	NR_DIGITS = 1 << DIGIT_BITS,
};

static void sort_by_digit(const struct range *from, struct range *to, size_t nr, unsigned int shift)
{
	size_t places[NR_DIGITS] = {}, place = 0;

	for (size_t i = 0; i < nr; i++)
		places[(from[i].start >> shift) % NR_DIGITS]++;
	array_for_each(digit, places) {
		size_t count = *digit;

		*digit = place;
		place += count;
	}
	for (size_t i = 0; i < nr; i++)
		to[places[(from[i].start >> shift) % NR_DIGITS]++] = from[i];
}

/* A radix sort: it is stable, and several times faster than qsort() on a large symbol table. */
struct error *ranges_sort(struct ranges *ranges)
{
	__cleanup_free struct range *spare = NULL;
	bool sorted = true;
	u64 varying = 0;

	for (size_t i = 1; i < ranges->nr; i++) {
		varying |= ranges->items[i - 1].start ^ ranges->items[i].start;
		sorted &= ranges->items[i - 1].start <= ranges->items[i].start;
	}
	if (sorted)
		return NULL;
	spare = calloc(ranges->nr, sizeof(*spare));
	if (!spare)
		return &error_no_memory;
	for (unsigned int shift = next_bit(varying, 0); shift < 64;
	     shift = next_bit(varying, shift + DIGIT_BITS)) {
		struct range *from = ranges->items;

		sort_by_digit(from, spare, ranges->nr, shift);
		ranges->items = spare;
		spare = from;
	}
	ranges->capacity = ranges->nr;
	return NULL;
}

size_t ranges_count_up_to(const struct ranges *ranges, u64 address)
{
	size_t low = 0, high = ranges->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static u64 index_part(struct range *items, size_t nr)
{
	size_t half = nr / 2;
	u64 below, above;

	if (!nr)
		return 0;
	below = index_part(items, half);
	above = index_part(items + half + 1, nr - half - 1);
	items[half].reach = max(items[half].end, max(below, above));
	return items[half].reach;
}

void ranges_index(struct ranges *ranges)
{
	index_part(ranges->items, ranges->nr);
}

static bool visit_part(const struct range *items, size_t nr, u64 address, range_fn *visit,
		       void *context)
{
	size_t half = nr / 2;

	if (!nr || items[half].reach <= address)
		return true;
	if (items[half].start <= address) {
		if (!visit_part(items + half + 1, nr - half - 1, address, visit, context))
			return false;
		if (items[half].end > address && !visit(&items[half], context))
			return false;
	}
	return visit_part(items, half, address, visit, context);
}

void ranges_visit(const struct ranges *ranges, u64 address, range_fn *visit, void *context)
{
	visit_part(ranges->items, ranges->nr, address, visit, context);
}

static bool keep_range(const struct range *range, void *context)
{
	*(const struct range **)context = range;
	return false;
}

const struct range *ranges_find(const struct ranges *ranges, u64 address)
{
	const struct range *last = NULL;

	ranges_visit(ranges, address, keep_range, &last);
	return last;
}
