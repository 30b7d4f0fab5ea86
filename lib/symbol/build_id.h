/* Build ids, and the cache of binaries by build id that xperf shares with perf. */
#pragma once

#include "lib/base/error.h"
#include "lib/data/format.h"

struct build_id {
	u8 size; /* 0: none */
	u8 bytes[BUILD_ID_MAX];
};

/* Opens @path for reading if it is a regular file; never blocks on a FIFO or wakes a device. */
__must_check struct error *binary_open(const char *path, int *ret_fd);

/* These return an id of size 0 where there is none, or no ELF file. */
struct build_id build_id_of_file(int fd);
struct build_id build_id_of_image(const void *image, size_t size);
struct build_id build_id_of_kernel(void);
struct build_id build_id_of_module(const char *name);

/*
 * Copies the binary open at @fd, which was mapped as @path, into the cache
 * (PERF_BUILDID_DIR, or ~/.debug), unless the cache has it. For binaries that a
 * reader will not find by their path.
 */
__must_check struct error *build_id_cache_add(const struct build_id *id, const char *path, int fd);
