/* What report's -g says of the call graph under each row. */
#pragma once

#include "lib/base/error.h"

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
