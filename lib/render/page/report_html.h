/* lib/render/page: a profile as one HTML page that needs nothing else. */
#pragma once

#include "lib/analysis/profile/profile.h"

#define REPORT_HTML_DETAILS                                                                 \
	(DETAIL_STACK | DETAIL_INSN | DETAIL_FINDINGS | DETAIL_TIMELINE | DETAIL_LISTINGS | \
	 DETAIL_PYTHON | DETAIL_WOVEN)

/* Appends the whole file. @profile has those details. */
__must_check struct error *report_make_html(struct buffer *out, const struct profile *profile);
