/* The call graph under a row of a report, in perf's shapes. */
#pragma once

#include "lib/analysis/profile/call_tree.h"
#include "lib/analysis/profile/histogram.h"
#include "lib/render/text/style.h"

enum graph_shape {
	GRAPH_TREE,
	GRAPH_FRACTAL, /* a tree with shares of the parent */
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE,
};

enum graph_order {
	GRAPH_ORDER_DEFAULT, /* callers first with children, else callees */
	GRAPH_CALLER,
	GRAPH_CALLEE,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

struct graph_options {
	enum graph_shape shape;
	enum graph_order order;
	enum graph_value value;
	bool by_line;
	double min_percent; /* negative for the default */
	u64 max_branches;   /* at one node; 0 for any number */
};

/* Applies perf's "graph,0.5,caller,function,percent": any of the words, in any order. */
__must_check struct error *graph_options_parse(struct graph_options *options, const char *text);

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
