/* Annotated functions as text. */
#pragma once

#include "lib/analysis/annotate/annotation.h"
#include "lib/render/text/style.h"

/* "f32 1e-41..1  denormal 50%"; nothing if no lane was seen. */
void lane_stats_describe(struct buffer *out, const struct style *style,
			 const struct lane_stats *stats);

/* Where the line of an instruction starts in the text. */
struct listing_mark {
	size_t start;
	const struct annotated_insn *insn;
};

struct listing_marks {
	VECTOR(struct listing_mark);
};

/* What a listing shows of each instruction's samples. All zeros is their share of the function's.
 */
struct listing_measure {
	bool by_period;
	bool as_count;
	const struct recorded_event *whole; /* shares are of all its samples; or NULL */
};

struct listing_options {
	struct listing_measure measure;
	bool only_hot;
	bool no_source;
	bool full_paths;
	bool shows_bytes;
	struct listing_marks *marks; /* gets one for each, unless it is NULL */
};

/* The first two lines of a listing. */
void annotation_render_heading(struct buffer *out, const struct style *style,
			       const struct annotated_function *function);

void annotation_render(struct buffer *out, const struct style *style,
		       const struct listing_options *view,
		       const struct annotated_function *function);
