/*
 * The page counts its samples again for any thread and span of time. So it gets them in a grid of
 * tracks and bins, and each section has a tally: what each cell of the grid has of its keys.
 */
#pragma once

#include "lib/analysis/profile/profile.h"

struct track {
	const struct timeline_thread *thread; /* NULL if it is of all the rest */
	u32 nr_threads;
};

struct page_grid {
	/* Set these first. */
	const struct profile *profile;
	u32 event;
	u32 max_threads; /* with a track of their own */
	u32 max_bins;
	struct filter_range span; /* from the first sample; it grows to hold all moments */

	VECTOR(struct track) tracks;
	u32 *track_numbers; /* by thread of the timeline */
	u64 bin_time;
	u64 first_bin;
	u32 nr_bins;
	u64 usual_amount; /* of a sample of the event */
	u32 *moments;	  /* by track, then by bin */
	u32 *ends;	  /* in those, of each cell */
};

__must_check struct error *page_grid_init(struct page_grid *grid);
void page_grid_deinit(struct page_grid *grid);

static inline u64 moment_amount(const struct page_grid *grid, const struct moment *moment)
{
	return event_attr_amount(grid->profile->events.items[grid->event].attr, 1, moment->period);
}

struct cell_sums;

/* Adds the sample at hand to @key. */
void cell_add_sample(struct cell_sums *cell, u32 key);

/* Adds what has no amount of the event. */
void cell_add_count(struct cell_sums *cell, u32 key, u64 count);

struct page;

struct page_tally {
	const char *name;
	u32 nr_keys;
	void (*count)(const struct page *page, u32 moment, struct cell_sums *cell);
};

/*
 * Appends @tally as the text that tally.js reads, with @grain bins in each cell. It stops short
 * once @out has more than @max_size bytes.
 */
__must_check struct error *page_grid_write(const struct page_grid *grid, const struct page *page,
					   const struct page_tally *tally, u32 grain,
					   size_t max_size, struct buffer *out);
