/* Two profiles side by side, as a table and the findings that only one has. */
#pragma once

#include "lib/render/diff_view.h"
#include "lib/render/text/style.h"

void diff_print_table(struct buffer *out, const struct style *style,
		      const struct comparison *comparison, double min_percent);
