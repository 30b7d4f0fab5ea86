#include "lib/analysis/profile/census.h"

#include "lib/base/cursor.h"

static struct error *add_count(struct census *census, struct counted_thread key, u64 count)
{
	u64 *sum = thread_sums_get(&census->counts, key);

	if (!sum)
		return &error_no_memory;
	*sum += count;
	return NULL;
}

/* Each member of a group has a record of its own, with the counts of all. */
static u64 take_own_count(struct cursor *in, u64 format, u64 id)
{
	const u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	cursor_array(in, 1 + count_bits(format & times), sizeof(u64));
	for (;;) {
		const u64 count = cursor_u64(in);

		if (!(format & PERF_FORMAT_ID) || cursor_u64(in) == id || in->overrun)
			return count;
		if (format & READ_FORMAT_LOST)
			cursor_u64(in);
	}
}

struct error *census_add_count(struct census *census, const struct record_header *record,
			       const struct session_sample *where, struct counted_thread key)
{
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record));
	const u64 format = where->event->attr.perf.read_format;
	u64 count;

	key.pid = cursor_u32(&in);
	key.tid = cursor_u32(&in);
	count = format & PERF_FORMAT_GROUP ? take_own_count(&in, format, where->sample.id) :
					     cursor_u64(&in);
	return in.overrun ? NULL : add_count(census, key, count);
}

struct error *census_merge(struct census *into, const struct census *from)
{
	for (size_t type = 0; type < ARRAY_SIZE(from->records); type++)
		into->records[type] += from->records[type];
	hash_map_for_each(entry, &from->counts)
		TRY(add_count(into, entry->key, entry->value));
	return NULL;
}
