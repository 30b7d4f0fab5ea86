/* Findings as text and as JSON. */
#pragma once

#include "lib/analysis/findings/finding.h"
#include "lib/render/json/json.h"
#include "lib/render/text/style.h"

/* What was seen, how often and since when, in sentences. */
void finding_describe(struct buffer *out, const struct finding *finding);

/* The instruction and its lanes, in indented lines; nothing if there is none. */
void finding_render_evidence(struct buffer *out, const struct style *style,
			     const struct finding *finding);

/* "denormal, nan and inf: REASON" */
void finding_limit_describe(struct buffer *out, const struct finding_limit *limit);

void finding_render(struct buffer *out, const struct style *style, const struct finding *finding,
		    bool with_event);
void finding_limits_render(struct buffer *out, const struct style *style,
			   const struct findings *findings);

/* The whole section: a heading, each finding, and what could not be judged. */
void findings_render(struct buffer *out, const struct style *style,
		     const struct findings *findings);

struct json_object *finding_json(const struct finding *finding);

/* Sets "findings" and "unjudged" in @object. */
void findings_set_json(struct json_object *object, const struct findings *findings);
