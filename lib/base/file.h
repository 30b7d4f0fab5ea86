/* Whole-file and whole-buffer I/O. */
#pragma once

#include "lib/base/buffer.h"

/* Appends the file at the formatted path to @contents. Works on /proc, where sizes lie. */
__must_check __printf(2, 3) struct error *file_read(struct buffer *contents,
						    const char *path_format, ...);

/* Writes all of @bytes. Returns 0 or an errno, so that the caller can name the file. */
__must_check int file_write_all(int fd, const void *bytes, size_t size);
