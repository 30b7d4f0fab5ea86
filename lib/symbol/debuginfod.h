/* Downloads from the servers in DEBUGINFOD_URLS, through elfutils' client and its cache. */
#pragma once

#include "lib/perf/build_id.h"

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUGINFO,
};

/* Fails if the client is not installed, or no server is named. Call before any thread fetches. */
__must_check struct error *debuginfod_enable(void);

/* The path of the file, for the caller to free; NULL if no server has it. */
char *debuginfod_fetch(const struct build_id *id, enum debuginfod_file kind);
