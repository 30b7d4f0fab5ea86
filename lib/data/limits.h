/* What a recording may ask of its reader. xperf-reading(7) states these. */
#pragma once

#include "lib/base/util.h"

#define MIB (UINT64_C(1) << 20)

#define LIMIT_EVENTS 16384
#define LIMIT_EVENT_IDS (4 * MIB)
#define LIMIT_ATTR_SIZE 4096
#define LIMIT_SECTION_SIZE (64 * MIB) /* of a feature that is read, or the tracing data */
#define LIMIT_DATA_FILES 8192	      /* in a directory */

/* Compressed records may grow to this many bytes, plus that many times their own size. */
#define LIMIT_INFLATION_BASE (64 * MIB)
#define LIMIT_INFLATION_RATIO 4096
