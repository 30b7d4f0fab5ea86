/* A profile's samples, summed into rows by the user's sort keys. */
#pragma once

#include "lib/analysis/profile/sort_key.h"
#include "lib/analysis/profile/width_mix.h"

/* A stack that passes through a row, and how far from its innermost frame. */
struct row_visit {
	u32 entry;
	u32 depth; /* WHOLE_STACK if the samples are the row's own */
};

struct row {
	struct cell_source source; /* the latest of its samples */
	u32 event;
	u32 number; /* in order of appearance */
	u64 time;   /* 0 unless that is among the keys */
	struct weight self;
	struct weight total;	 /* with the samples of what it calls */
	struct width_mix widths; /* of its own samples */
	VECTOR(struct row_visit) visits;
	const struct profile_entry *counted; /* the last entry in total */
};

struct histogram_options {
	struct sort_order order;
	bool children;	   /* give callers rows, and count callees in their total */
	bool visits;	   /* keep what call graphs need */
	bool outermost;	   /* in a recursion, visit the outermost call */
	bool sort_by_self; /* even with children */
};

/* Rows by event and time, then the heaviest first. */
struct histogram {
	VECTOR(struct row);
};

__must_check struct error *histogram_init(struct histogram *histogram,
					  const struct profile *profile,
					  const struct histogram_options *options);
void histogram_deinit(struct histogram *histogram);
