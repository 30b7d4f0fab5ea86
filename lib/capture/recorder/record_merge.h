/*
 * Puts the records of every source in time order, joins snapshots to their
 * samples, and writes the result as the file's events describe it.
 */
#pragma once

#include <math.h>

#include "lib/capture/recorder/control.h"
#include "lib/capture/recorder/file_series.h"
#include "lib/capture/recorder/kernel_clock.h"

struct capture_totals {
	u64 samples;
	u64 user_samples;   /* of events that can signal */
	u64 joined_samples; /* those of them that found their snapshot */
	u64 other_samples;  /* that want a snapshot, of events other than the clocks */
	u64 other_joined;
	u64 vector_samples;
	u64 traps;
	u64 lost;
	u64 lost_states;
	u64 throttles;
	u64 timer_samples;
	u64 timer_nanoseconds; /* the CPU time that they stand for */
	u32 paths;	       /* a bit for each enum capture_path that was used */
	bool had_agent;
	struct note_gaps gaps;
	struct kernel_clock kernel_clock;
	struct switch_times switches; /* samples count only while it was on */
};

/* The samples per CPU second that timers reached, or 0. */
static inline u32 capture_totals_timer_rate(const struct capture_totals *totals)
{
	if (!(totals->paths & BIT(CAPTURE_TIMER)) || !totals->timer_nanoseconds)
		return 0;
	return lround(totals->timer_samples * 1e9 / totals->timer_nanoseconds);
}

struct record_merge;

/* @events are the file's: the plan's, then fp-trap if there are traps. */
__must_check struct error *record_merge_create(const struct capture *capture,
					       const struct event_list *events,
					       struct file_series *series,
					       struct capture_totals *totals,
					       struct record_merge **ret);
void record_merge_destroy(struct record_merge *merge);

/* These copy what they are given. @context is the merge. */
void record_merge_add_record(const struct record_header *record, void *context);
void record_merge_add_snapshot(const struct snapshot *snapshot, void *context);

/* Adds each record in @records, which it empties. */
void record_merge_add_all(struct record_merge *merge, struct buffer *records);

/* Writes what is no newer than @horizon; the rest may still be overtaken. */
__must_check struct error *record_merge_write(struct record_merge *merge, u64 horizon);
