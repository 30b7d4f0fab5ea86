/* The call graph under a row of a report, in perf's shapes. */
#pragma once

#include "lib/analysis/profile/call_tree.h"
#include "lib/analysis/profile/histogram.h"
#include "lib/render/graph_options.h"
#include "lib/render/text/style.h"

struct call_graph_printer {
	const struct profile *profile;
	const struct graph_options *options;
	const struct style *style;

	/* Private. */
	struct intern_table texts;
	VECTOR(u32) names;
	struct call_tree tree;
	struct buffer prefix;
	struct buffer *out;
	u64 event_period;
};

/* The first three members are set, and the options have no defaults left in them. */
__must_check struct error *call_graph_printer_init(struct call_graph_printer *printer);
void call_graph_printer_deinit(struct call_graph_printer *printer);

/* Shares are of @event_period. */
__must_check struct error *call_graph_print(struct call_graph_printer *printer,
					    const struct row *row, u64 event_period,
					    struct buffer *out);
