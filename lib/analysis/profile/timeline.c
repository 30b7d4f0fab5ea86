#include "lib/analysis/profile/timeline.h"

void timeline_deinit(struct timeline *timeline)
{
	vector_for_each(thread, &timeline->threads)
		vector_deinit(&thread->bins);
	vector_deinit(&timeline->threads);
	timeline_numbers_deinit(&timeline->numbers);
}

static void merge_pairs_of_bins(struct timeline_thread *thread)
{
	struct timeline_bin *kept = thread->bins.items;
	size_t nr = 0;

	vector_for_each(bin, &thread->bins) {
		bin->index /= 2;
		if (!nr || kept[nr - 1].index != bin->index) {
			kept[nr++] = *bin;
			continue;
		}
		for (int width = 0; width < NR_WIDTHS; width++)
			weight_add(&kept[nr - 1].weights[width], bin->weights[width]);
	}
	thread->bins.nr = nr;
}

static u32 make_room(struct timeline *timeline, u64 elapsed)
{
	while (elapsed / timeline_bin_time(timeline) >= TIMELINE_MAX_BINS) {
		vector_for_each(thread, &timeline->threads)
			merge_pairs_of_bins(thread);
		timeline->doublings++;
		timeline->nr_bins = (timeline->nr_bins + 1) / 2;
	}
	return elapsed / timeline_bin_time(timeline);
}

struct error *timeline_add(struct timeline *timeline, struct timeline_key key, const char *comm,
			   u64 elapsed, enum insn_width width, struct weight weight)
{
	u32 *number = timeline_numbers_get(&timeline->numbers, key);
	u32 index = make_room(timeline, elapsed);
	struct timeline_thread *thread;

	if (!number)
		return &error_no_memory;
	if (!*number) {
		TRY(vector_append(&timeline->threads, (struct timeline_thread){ .of = key }));
		*number = timeline->threads.nr;
	}
	thread = &timeline->threads.items[*number - 1];
	/* A sample that is out of order joins the latest bin. */
	if (!thread->bins.nr || vector_last(&thread->bins)->index < index)
		TRY(vector_append(&thread->bins, (struct timeline_bin){ .index = index }));
	weight_add(&vector_last(&thread->bins)->weights[width], weight);
	thread->comm = comm;
	thread->samples++;
	timeline->nr_bins = max(timeline->nr_bins, index + 1);
	return NULL;
}
