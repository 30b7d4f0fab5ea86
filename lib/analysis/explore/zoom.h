/* A part of a profile, counted from its timeline. It is what --tid, --dsos and --time would leave.
 */
#pragma once

#include "lib/analysis/profile/profile.h"

/* All zeros is all of the first event. */
struct zoom {
	u32 event;
	bool has_tid;
	s32 tid;
	const char *dso;	  /* a name, or NULL */
	struct filter_range span; /* as ->elapsed of a filter */
};

static inline bool zoom_narrows(const struct zoom *zoom)
{
	return zoom->has_tid || zoom->dso || zoom->span.last;
}

bool zooms_equal(const struct zoom *a, const struct zoom *b);

static inline bool zoom_spans(const struct zoom *zoom, const struct moment *moment)
{
	return !zoom->span.last || range_holds(zoom->span, moment->elapsed);
}

/* Whether the samples of @entry are in @zoom, at some time. */
bool zoom_admits(const struct zoom *zoom, const struct profile *profile,
		 const struct profile_entry *entry);

/*
 * Gives *@ret its own entries and events, and lends it the rest of @whole, which has
 * DETAIL_TIMELINE and DETAIL_THREAD. Only zoomed_profile_deinit() may free it.
 */
__must_check struct error *zoom_count(const struct zoom *zoom, const struct profile *whole,
				      struct profile *ret);
void zoomed_profile_deinit(struct profile *profile);

/* The timeline has only what passed the filters, so it may not tell all that a span had. */
static inline bool zoom_knows_totals(const struct zoom *zoom, const struct profile *whole)
{
	const struct profile_event *event = &whole->events.items[zoom->event];

	return !zoom->span.last || event->matched.samples == event->all.samples;
}
