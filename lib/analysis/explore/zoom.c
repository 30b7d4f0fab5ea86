#include "lib/analysis/explore/zoom.h"

struct recount {
	struct weight weight;
	bool is_of_event;
	bool is_admitted;
};

bool zooms_equal(const struct zoom *a, const struct zoom *b)
{
	return a->event == b->event && a->has_tid == b->has_tid &&
	       (!a->has_tid || a->tid == b->tid) && !strcmp(a->dso ?: "", b->dso ?: "") &&
	       a->span.first == b->span.first && a->span.last == b->span.last;
}

bool zoom_admits(const struct zoom *zoom, const struct profile *profile,
		 const struct profile_entry *entry)
{
	return entry->of.event == zoom->event && (!zoom->has_tid || entry->of.tid == zoom->tid) &&
	       (!zoom->dso ||
		!strcmp(profile_function(profile, entry->of.place)->dso->name, zoom->dso));
}

void zoomed_profile_deinit(struct profile *profile)
{
	vector_deinit(&profile->entries);
	vector_deinit(&profile->events);
}

static void count_moments(const struct zoom *zoom, const struct timeline *timeline,
			  struct recount *recounts, struct profile_event *event)
{
	struct weight all = {};
	u64 vector_samples = 0;

	event->matched = (struct weight){};
	vector_for_each(moment, timeline) {
		const struct weight weight = { 1, moment->period };
		struct recount *recount = &recounts[moment->entry];

		if (!zoom_spans(zoom, moment) || !recount->is_of_event)
			continue;
		weight_add(&all, weight);
		vector_samples += moment->has_vectors;
		if (!recount->is_admitted)
			continue;
		weight_add(&recount->weight, weight);
		weight_add(&event->matched, weight);
	}
	if (zoom->span.last) {
		event->all = all;
		event->vector_samples = vector_samples;
	}
}

struct error *zoom_count(const struct zoom *zoom, const struct profile *whole, struct profile *ret)
{
	__cleanup_free struct recount *recounts = calloc(whole->entries.nr + 1, sizeof(*recounts));
	struct profile_event zoomed = whole->events.items[zoom->event];

	*ret = *whole;
	ret->entries = (typeof(ret->entries)){};
	ret->events = (typeof(ret->events)){};
	if (!recounts)
		return &error_no_memory;
	for (size_t i = 0; i < whole->entries.nr; i++) {
		recounts[i].is_of_event = whole->entries.items[i].of.event == zoom->event;
		recounts[i].is_admitted = zoom_admits(zoom, whole, &whole->entries.items[i]);
	}
	count_moments(zoom, &whole->timeline, recounts, &zoomed);
	vector_for_each(event, &whole->events)
		TRY(vector_append(&ret->events,
				  event == &whole->events.items[zoom->event] ? zoomed : *event));
	for (size_t i = 0; i < whole->entries.nr; i++) {
		if (recounts[i].weight.samples)
			TRY(vector_append(&ret->entries,
					  (struct profile_entry){ whole->entries.items[i].of,
								  recounts[i].weight }));
	}
	return NULL;
}
