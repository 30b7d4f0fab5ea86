/* A profile's samples, summed into rows by the user's sort keys. */
#pragma once

#include "lib/analysis/profile/row_field.h"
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
	u32 height; /* in a hierarchy: it sums over so many keys at the end of the order */
	struct weight self;
	u64 kernel_period;	 /* of that, with ->splits_modes */
	struct weight total;	 /* with the samples of what it calls */
	struct width_mix widths; /* of its own samples */
	VECTOR(struct row_visit) visits;
	const struct profile_entry *counted; /* the last entry in total */
};

struct histogram_options {
	struct sort_order order;
	struct row_fields ranking; /* orders the rows, before their weight does */
	bool hierarchy;		   /* see hierarchy.h */
	bool splits_modes;
	bool only_named;   /* callers without a name get no row */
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

/* The order that histogram_init() gives the rows of one height. */
__must_check struct error *histogram_sort(struct histogram *histogram,
					  const struct histogram_options *options);

/* The keys that tell @row from the others. */
static inline struct sort_order row_keys(const struct row *row, const struct sort_order *order)
{
	struct sort_order keys = *order;

	keys.nr -= row->height;
	return keys;
}

/* A count, or the period that a share is of. 0 for a figure that is no number. */
u64 row_figure(const struct row *row, enum figure figure);
