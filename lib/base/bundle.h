/* Many files in one, each under a key. See xperf-archive(1) for the layout. */
#pragma once

#include "lib/base/buffer.h"

#define BUNDLE_MAGIC "XPERFARC"

/* A part of some open file. */
struct file_part {
	u64 offset;
	u64 size;
	u64 modified; /* in seconds since the epoch */
};

struct bundle;

/* Keeps no descriptor. A bundle that is cut off has its whole members, and part of a plain one. */
__must_check struct error *bundle_open(const char *name, int fd, struct bundle **ret);
void bundle_destroy(struct bundle *bundle);
DEFINE_CLEANUP(struct bundle, bundle_destroy)

/* Where the member of @key is in the file, or NULL. Any thread may call these three. */
const struct file_part *bundle_find(const struct bundle *bundle, const char *key);

/* What a compressed member claims to hold; 0 if there is none. */
u64 bundle_extracted_size(const struct bundle *bundle, const char *key);

/* Appends a compressed member to @out. Does nothing if there is no such member. */
__must_check struct error *bundle_extract(const struct bundle *bundle, const char *key,
					  struct buffer *out);

/* It starts as all zeros but for the first two members. */
struct bundle_writer {
	int fd;
	const char *name;
	u64 size;
};

__must_check struct error *bundle_add_compressed(struct bundle_writer *writer, const char *key,
						 struct byte_span bytes);

/* Copies @part of the file at @fd as it is, to where it can be mapped. */
__must_check struct error *bundle_add_plain(struct bundle_writer *writer, const char *key, int fd,
					    struct file_part part);
