/* The hottest functions of several inputs, annotated. All zeros is empty. */
#pragma once

#include "lib/analysis/annotate/annotation.h"

struct hot_listing {
	u32 input;
	bool is_wanted;
	struct annotated_function function; /* with its survey */
};

/* The hottest first. A function is there once, from the input where it has the most samples. */
struct hot_listings {
	VECTOR(struct hot_listing);
};

void hot_listings_deinit(struct hot_listings *listings);

/* The @wanted functions are listed however cold they are. */
__must_check struct error *hot_listings_add(struct hot_listings *listings,
					    const struct annotator *annotator,
					    const struct recorded_event *event, u32 input,
					    const struct function_set *wanted);
