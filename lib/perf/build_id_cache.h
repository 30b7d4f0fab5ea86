/*
 * Copies of binaries, in the cache that xperf shares with perf.
 *
 *   .xperf/ID          the copy; all that xperf counts and evicts is in this directory
 *   PATH/ID/elf        a hard link to it, where perf has its own entries
 *   .build-id/I/D      a symbolic link to that directory, which is how perf finds it
 *
 * perf's own entry can be a hard link to the binary, which cp would overwrite. So xperf
 * makes a copy even then. No writer waits for another, and no reader sees half a copy.
 */
#pragma once

#include "lib/perf/build_id.h"

#define OWN_CACHE_DIR ".xperf"

/* What names the copy of a binary without a build id. */
struct build_id build_id_of_stamp(const struct file_stamp *stamp);

/* Copies the binary open at @fd, which was mapped as @path, if it still has the @id. */
__must_check struct error *build_id_cache_add(const struct build_id *id, const char *path, int fd);
