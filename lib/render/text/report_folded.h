/* One line for each distinct stack, "comm;outermost;...;innermost SAMPLES", for flame graphs. */
#pragma once

#include "lib/render/report_view.h"

__must_check struct error *report_print_folded(struct sink *sink, const struct profile *profile,
					       const struct report_options *options);
