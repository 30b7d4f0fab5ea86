/*
 * lib/analysis/findings/kinds: a file for each kind of finding.
 *
 * It holds the kind's detection, thresholds, text and remedy, and ends in its
 * struct kind_descriptor. xperf-internals(7) says how to add one.
 */
#pragma once

#include "lib/analysis/findings/describe.h"
#include "lib/analysis/findings/detect.h"
#include "lib/analysis/findings/loop_case.h"

#define THRESHOLD_OF_VALUES                                             \
	{                                                               \
		.of_function = 10, .of_event = 0.1, .is_fleeting = true \
	}

/* Of a kind that looks at the values which arithmetic reads and writes. */
#define NEEDS_FLOAT_VALUES (NEEDS_VECTORS | NEEDS_MEMORY | NEEDS_VECTOR_FLOATS)
