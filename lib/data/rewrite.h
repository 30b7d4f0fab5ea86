/* A recording of xperf's, of any version, written again in the current one. */
#pragma once

#include "lib/data/outline.h"
#include "lib/data/output_file.h"
#include "lib/data/reader.h"

/* Takes all that is left of @reader. One that was cut off still says so afterwards. */
__must_check struct error *recording_rewrite(struct reader *reader, enum file_layout layout,
					     int compression_level,
					     const struct output_file *output, u64 *ret_size);
