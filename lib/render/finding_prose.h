/* Findings in sentences, for every form. */
#pragma once

#include "lib/analysis/findings/finding.h"

/* What was seen, how often and since when, in sentences. */
void finding_describe(struct buffer *out, const struct finding *finding);

/* "May save: ..." and what that rests on, for a finding that has an estimate. */
void finding_describe_saving(struct buffer *out, const struct finding *finding);

/* Its share of the profile alone: "93%", or "none". */
void finding_add_gain(struct buffer *out, const struct finding *finding);

/* "denormal, nan and inf: REASON" */
void finding_limit_describe(struct buffer *out, const struct finding_limit *limit);

/* The command that shows more, with the function's name as name_add_short() gives it. */
void finding_add_command(struct buffer *out, const struct finding *finding, size_t max_name_size);
