/* Two profiles side by side, as one JSON object. */
#pragma once

#include "lib/render/diff_view.h"

void diff_print_json(struct buffer *out, const struct comparison *comparison, double min_percent);
