/* Build ids, the stamps of files that have none, and where the cache of binaries is. */
#pragma once

#include <libelf.h>
#include <limits.h>

#include "lib/base/regular_file.h"
#include "lib/perf/format.h"

struct build_id {
	u8 size;		/* 0: none */
	u8 bytes[BUILD_ID_MAX]; /* padded with zeros */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

/* Like perf, keeps the start of an id that is too long. */
struct build_id build_id_of_bytes(const void *bytes, size_t size);

/* These return an id of size 0 where there is none, or no ELF file. */
struct build_id build_id_of_elf(Elf *elf);
struct build_id build_id_of_file(int fd);
struct build_id build_id_of_image(const void *image, size_t size);
struct build_id build_id_of_kernel(void);
struct build_id build_id_of_module(const char *name);

/* Ignores the sizes, which older recordings lack. */
static inline bool build_ids_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

struct build_id_text build_id_text(const struct build_id *id);

/* All zeros if the file cannot be read. */
struct file_stamp file_stamp_of(int fd);
u64 file_stamp_digest(struct byte_span file);

/* PERF_BUILDID_DIR, or ~/.debug; "" if there is no home. */
void build_id_cache_dir(char ret[PATH_MAX]);
