/* perf's table of overheads, one for each event, and the findings. */
#pragma once

#include "lib/render/report_view.h"
#include "lib/render/text/style.h"

__must_check struct error *report_print_table(struct sink *sink, const struct style *style,
					      const struct profile *profile,
					      const struct report_options *options);
