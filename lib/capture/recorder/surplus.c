#include "lib/capture/recorder/surplus.h"

#include "lib/base/clock.h"
#include "lib/capture/short_life.h"

enum {
	/* The least that a thread takes from the end of its snapshot back to the program. */
	RETURN_TIME = 2 * NSEC_PER_USEC,
	/* In case the notice of a clock's end was dropped. */
	MAX_REPLACED = 16 * YOUNG_SAMPLES,
};

DEFINE_INTEGER_MAP(time_map, u64);

static struct error *note_youth(struct youth_map *youths, const struct relay_young_clock *notice)
{
	struct youth *youth = youth_map_get(youths, notice->tid);

	if (!youth)
		return &error_no_memory;
	if (notice->is_running)
		*youth = (struct youth){ notice->time, NO_DEADLINE, 0 };
	else
		youth->end = notice->time;
	return NULL;
}

static bool is_replaced(struct youth_map *youths, const struct sample_head *sample)
{
	struct youth *youth = youth_map_find(youths, sample->tid);

	return youth && sample->id != THREAD_CLOCK_ID && sample->time >= youth->start &&
	       sample->time < youth->end && youth->surplus++ < MAX_REPLACED;
}

struct error *surplus_mark_replaced(struct youth_map *youths, struct held_list *list)
{
	vector_for_each(held, list) {
		const void *record = held->record;

		if (held->is_new && held->record->type == RELAY_YOUNG_CLOCK)
			TRY(note_youth(youths, record));
		else if (held->is_new && held_is_sample_in(held, PERF_RECORD_MISC_USER))
			held->is_surplus = is_replaced(youths, record);
	}
	return NULL;
}

void surplus_forget(struct youth_map *youths, const struct relay_young_clock *notice)
{
	const struct youth *youth = youth_map_find(youths, notice->tid);

	if (youth && youth->end == notice->time)
		youth_map_remove(youths, notice->tid);
}

struct error *surplus_mark_overhead(struct held_list *list)
{
	__cleanup(time_map_deinit) struct time_map busy_until = {};

	vector_for_each(held, list) {
		const struct sample_head *sample = (const void *)held->record;
		u64 *end;

		if (held->state) {
			end = time_map_get(&busy_until, sample->tid);
			if (!end)
				return &error_no_memory;
			*end = held->state->end_time + RETURN_TIME;
		} else if (held_is_sample_in(held, PERF_RECORD_MISC_KERNEL)) {
			end = time_map_find(&busy_until, sample->tid);
			held->is_surplus = end && sample->time < *end;
		}
	}
	return NULL;
}
