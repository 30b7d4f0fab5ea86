/* lib/render/page: a profile, or two, as one HTML page that needs nothing else. */
#pragma once

#include "lib/analysis/profile/comparison.h"

#define REPORT_HTML_DETAILS                                                                 \
	(DETAIL_STACK | DETAIL_INSN | DETAIL_FINDINGS | DETAIL_TIMELINE | DETAIL_LISTINGS | \
	 DETAIL_FINDING_MOMENTS | DETAIL_EXPONENTS | DETAIL_PYTHON | DETAIL_WOVEN)

/* Both append the whole file. The profiles have those details. */
__must_check struct error *report_make_html(struct buffer *out, const struct profile *profile);
__must_check struct error *diff_make_html(struct buffer *out, const struct comparison *comparison);
