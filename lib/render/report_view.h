/* The forms that xperf report gives a profile. See xperf-report(1). */
#pragma once

#include "lib/render/json/json.h"
#include "lib/render/text/call_graph.h"

struct report_options {
	struct histogram_options rows;
	struct graph_options graph;
	double min_percent; /* that a row needs */
	bool relative;	    /* shares are of what passed the filters */
	bool show_samples;
	bool show_period;
	bool show_width;
	bool quiet;	       /* rows only */
	const char *separator; /* of cells, which are then not aligned; or NULL */
};

/* Where text goes. */
struct sink {
	struct buffer text;
	struct style style;
	/* Called between lines; may write the text out and empty it. */
	struct error *(*drain)(struct buffer *text);
};

__must_check struct error *report_print_table(struct sink *sink, const struct profile *profile,
					      const struct report_options *options);
__must_check struct error *report_print_json(struct sink *sink, const struct profile *profile,
					     const struct report_options *options);

__must_check struct error *report_print_folded(struct sink *sink, const struct profile *profile);

#define REPORT_HTML_DETAILS \
	(DETAIL_STACK | DETAIL_INSN | DETAIL_FINDINGS | DETAIL_TIMELINE | DETAIL_LOOPS)

#define REPORT_PPROF_DETAILS \
	(DETAIL_STACK | DETAIL_LINE | DETAIL_INSN | DETAIL_FINDINGS | DETAIL_SYMPTOMS)

/* These append a whole file, and need those details. */
__must_check struct error *report_make_html(struct buffer *out, const struct profile *profile);
__must_check struct error *report_make_pprof(struct buffer *out, const struct profile *profile);

/* Sets @key to the names of the @kinds of finding. */
void json_set_kinds(struct json_object *object, const char *key, u32 kinds);

/* Sets "width" to the usual one, and "widths" to the samples of each. */
void json_set_widths(struct json_object *object, const struct width_mix *mix);
void json_set_gaps(struct json_object *object, struct note_gaps gaps);

/* What the overheads of @event are shares of. */
static inline u64 report_whole(const struct report_options *options,
			       const struct profile_event *event)
{
	return options->relative ? event->matched.period : event->all.period;
}

static inline bool report_shows_row(const struct report_options *options, const struct row *row)
{
	const struct profile_event *event = &row->source.profile->events.items[row->event];

	return 100.0 * row->total.period >= options->min_percent * report_whole(options, event);
}
