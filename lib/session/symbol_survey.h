/*
 * Whether a name is exact, or a part of just one function's, depends on all that was
 * sampled. So the inputs are read once beforehand, though only up to the exact matches.
 */
#pragma once

#include "lib/session/session.h"

/*
 * Leaves each of the filter's symbols one way to match, or gives it a hint.
 * Does nothing if one of the @nr inputs is a pipe, which cannot be read twice.
 */
__must_check struct error *symbol_survey(const char *const *paths, size_t nr,
					 struct session_options *options);
