/*
 * lib/render/pprof: a profile as a gzipped perftools.profiles.Profile, as
 * github.com/google/pprof defines it.
 */
#pragma once

#include "lib/analysis/profile/profile.h"

#define REPORT_PPROF_DETAILS                                                         \
	(DETAIL_STACK | DETAIL_LINE | DETAIL_INSN | DETAIL_FINDINGS | DETAIL_KINDS | \
	 DETAIL_INPUT | DETAIL_PYTHON)

/* Appends the whole file. @profile has those details. */
__must_check struct error *report_make_pprof(struct buffer *out, const struct profile *profile);
