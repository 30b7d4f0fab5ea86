#include "lib/analysis/profile/timeline.h"

void timeline_deinit(struct timeline *timeline)
{
	vector_deinit(timeline);
	vector_deinit(&timeline->threads);
	timeline_numbers_deinit(&timeline->numbers);
}

struct error *timeline_add(struct timeline *timeline, u32 input, const struct thread_view *thread,
			   struct moment moment)
{
	u32 *number = timeline_numbers_get(&timeline->numbers, (u64)input << 32 | (u32)thread->tid);

	if (!number)
		return &error_no_memory;
	if (!*number) {
		TRY(vector_append(&timeline->threads,
				  (struct timeline_thread){ .input = input, .tid = thread->tid }));
		*number = timeline->threads.nr;
	}
	moment.thread = *number - 1;
	timeline->threads.items[moment.thread].comm = thread->comm;
	return vector_append(timeline, moment);
}

void timeline_settle(struct timeline *timeline, u64 first_time)
{
	for (; timeline->nr_settled < timeline->nr; timeline->nr_settled++)
		timeline->items[timeline->nr_settled].elapsed -= first_time;
}
