#include "lib/data/group_read.h"

static void skip_times(struct group_read *read)
{
	u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	cursor_array(&read->values, count_bits(read->format & times), sizeof(u64));
}

struct group_read group_read_start(const struct recorded_event *event, const struct sample *sample)
{
	struct group_read read = { .values = cursor_over(sample->read.data, sample->read.size),
				   .format = event->attr.perf.read_format,
				   .tid = event->attr.perf.inherit ? sample->tid : 0 };

	if (read.format & PERF_FORMAT_GROUP) {
		cursor_u64(&read.values);
		skip_times(&read);
	}
	return read;
}

struct error *group_read_next(struct group_read *read, struct counter_map *counters, u64 *ret_id,
			      u64 *ret_period)
{
	*ret_period = 0;
	while (!*ret_period && cursor_left(&read->values)) {
		u64 value = cursor_u64(&read->values), *last;

		if (!(read->format & PERF_FORMAT_GROUP))
			skip_times(read);
		*ret_id = cursor_u64(&read->values);
		if (read->format & READ_FORMAT_LOST)
			cursor_u64(&read->values);
		last = counter_map_get(counters, (struct counter_key){ *ret_id, read->tid });
		if (!last)
			return &error_no_memory;
		/* A counter that fell belongs to a new thread with an old number. */
		*ret_period = value < *last ? value : value - *last;
		*last = value;
	}
	return NULL;
}
