/* report --stats and -T, laid out as perf's. The profile needs DETAIL_CENSUS. */
#pragma once

#include "lib/analysis/profile/profile.h"

void census_print_records(struct buffer *out, const struct profile *profile);
__must_check struct error *census_print_threads(struct buffer *out, const struct profile *profile,
						const char *separator);
