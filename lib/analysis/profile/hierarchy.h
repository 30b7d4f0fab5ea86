/* A histogram as a tree, with a level for each sort key. */
#pragma once

#include "lib/analysis/profile/histogram.h"

/*
 * Gives the rows of @histogram, which count no callees, a row above them for each of their
 * leading keys. Each row is then followed by those that it sums.
 */
__must_check struct error *hierarchy_build(struct histogram *histogram,
					   const struct histogram_options *options);
