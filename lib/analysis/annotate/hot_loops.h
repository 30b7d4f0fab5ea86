/* The hottest functions of several inputs, annotated. All zeros is empty. */
#pragma once

#include "lib/analysis/annotate/annotation.h"

struct hot_loop {
	u32 input;
	struct annotated_function function;
};

/* The hottest first. A function is there once, from the input where it has the most samples. */
struct hot_loops {
	VECTOR(struct hot_loop);
};

void hot_loops_deinit(struct hot_loops *loops);

__must_check struct error *hot_loops_add(struct hot_loops *loops, const struct annotator *annotator,
					 const struct recorded_event *event, u32 input);
