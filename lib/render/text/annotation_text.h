/* Annotated functions as text and as JSON. */
#pragma once

#include "lib/analysis/annotate/annotation.h"
#include "lib/render/json/json.h"
#include "lib/render/text/style.h"

/* The instruction as assembly, with the name of a function that it calls. */
void annotated_insn_format(struct buffer *out, const struct annotated_function *function,
			   const struct annotated_insn *insn);

/* "f32 1e-41..1  denormal 50%"; nothing if no lane was seen. */
void lane_stats_describe(struct buffer *out, const struct style *style,
			 const struct lane_stats *stats);

struct annotation_view {
	bool only_hot;
	bool no_source;
};

void annotation_render(struct buffer *out, const struct style *style,
		       const struct annotation_view *view,
		       const struct annotated_function *function);

struct json_object *annotation_json(const struct annotated_function *function);

/* For the HTML report: up to @max hot instructions from index @first on, with their source. */
struct json_object *annotation_excerpt_json(const struct annotated_function *function, size_t first,
					    size_t max);
