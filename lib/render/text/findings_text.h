/* Findings as text. */
#pragma once

#include "lib/analysis/findings/finding.h"
#include "lib/render/text/style.h"

/* The instruction and its lanes, in indented lines; nothing if there is none. */
void finding_render_evidence(struct buffer *out, const struct style *style,
			     const struct finding *finding);

const char *finding_color(const struct finding *finding);

/* The second has an empty line before it, and ends with the command that shows more. */
void finding_render_body(struct buffer *out, const struct style *style,
			 const struct finding *finding, bool with_event);
void finding_render(struct buffer *out, const struct style *style, const struct finding *finding,
		    bool with_event);
void finding_limits_render(struct buffer *out, const struct style *style,
			   const struct findings *findings);

/* The whole section: the findings, the notes, and what could not be judged. */
void findings_render(struct buffer *out, const struct style *style,
		     const struct findings *findings);
