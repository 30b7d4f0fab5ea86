/* Annotated functions as text. */
#pragma once

#include "lib/analysis/annotate/annotation.h"
#include "lib/render/text/style.h"

/* "f32 1e-41..1  denormal 50%"; nothing if no lane was seen. */
void lane_stats_describe(struct buffer *out, const struct style *style,
			 const struct lane_stats *stats);

struct listing_options {
	bool only_hot;
	bool no_source;
};

void annotation_render(struct buffer *out, const struct style *style,
		       const struct listing_options *view,
		       const struct annotated_function *function);
