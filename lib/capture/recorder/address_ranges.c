#include "lib/capture/recorder/address_ranges.h"

size_t address_ranges_seek(const struct address_ranges *ranges, u64 address)
{
	size_t low = 0, high = ranges->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct address_range *address_ranges_find(const struct address_ranges *ranges, u64 address)
{
	size_t at = address_ranges_seek(ranges, address);

	return at < ranges->nr && ranges->items[at].start <= address ? &ranges->items[at] : NULL;
}

/* Makes room for @count ranges in place of those from @from up to @to. */
static void resize_run(struct address_ranges *ranges, size_t from, size_t to, size_t count)
{
	memmove(ranges->items + from + count, ranges->items + to,
		(ranges->nr - to) * sizeof(*ranges->items));
	ranges->nr = ranges->nr - (to - from) + count;
}

struct error *address_ranges_set(struct address_ranges *ranges, struct address_range range)
{
	size_t from = address_ranges_seek(ranges, range.start), to = from, count = 0;
	struct address_range run[3], *old;

	TRY(vector_reserve(ranges, ranges->nr + 2));
	old = ranges->items;
	while (to < ranges->nr && old[to].start < range.end)
		to++;
	if (from < to && old[from].start < range.start)
		run[count++] =
			(struct address_range){ old[from].start, range.start, old[from].value };
	run[count++] = range;
	if (from < to && old[to - 1].end > range.end)
		run[count++] =
			(struct address_range){ range.end, old[to - 1].end, old[to - 1].value };
	resize_run(ranges, from, to, count);
	memcpy(ranges->items + from, run, count * sizeof(*run));
	return NULL;
}

void address_ranges_remove(struct address_ranges *ranges, size_t index)
{
	resize_run(ranges, index, index + 1, 0);
}
