/* How record and convert are told what form a recording is to have. */
#pragma once

#include "cmd/options.h"
#include "lib/data/outline.h"

option_fn option_set_compression, option_set_layout;

#define OPT_FORMAT(format)                                                      \
	OPT_OPTIONAL('z', "compression-level", "LEVEL", option_set_compression, \
		     OPTION_VALUE(int, &(format)->compression_level),           \
		     "zstd level (1); -z0 for none"),                           \
		OPT_CALLBACK(0, "layout", "file|pipe", option_set_layout,       \
			     OPTION_VALUE(enum file_layout, &(format)->layout), \
			     "perf's layout for files (the default), or for pipes")
