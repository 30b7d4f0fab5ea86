/*
 * lib/render: what a command shows, whichever form it takes. Each form is a folder below.
 *
 * This is what the forms of xperf report share. See xperf-report(1).
 */
#pragma once

#include "lib/analysis/profile/histogram.h"
#include "lib/render/graph_options.h"

struct report_options {
	struct histogram_options rows;
	struct graph_options graph;
	double min_percent; /* that a row needs */
	bool relative;	    /* shares are of what passed the filters */
	struct row_fields columns;
	bool named_columns;		   /* so none is left out for want of stacks */
	u32 column_widths[MAX_ROW_FIELDS]; /* of those that are shown; 0 fits the cells */
	bool show_unnamed;     /* in folded stacks, each recovered function by its start */
	bool quiet;	       /* rows only */
	const char *separator; /* of cells, which are then not aligned; or NULL */
};

/* Where text goes. */
struct sink {
	struct buffer text;
	/* Called between lines; may write the text out and empty it. */
	struct error *(*drain)(struct buffer *text);
};

/* What the overheads of @event are shares of. */
static inline u64 report_whole(const struct report_options *options,
			       const struct profile_event *event)
{
	return options->relative ? event->matched.period : event->all.period;
}

static inline bool report_has_figure(const struct report_options *options, enum figure figure)
{
	return row_fields_have(&options->columns, (struct row_field){ .figure = figure });
}

static inline bool report_shows_row(const struct report_options *options, const struct row *row)
{
	const struct profile_event *event = &row->source.profile->events.items[row->event];

	return 100.0 * row->total.period >= options->min_percent * report_whole(options, event);
}
