/* Files that a recording names. They come from other people, and may be anything. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/file_watch.h"

struct mapped_file {
	struct byte_span bytes;
	struct file_watch *watch;
};

/* Opens @path for reading if it is a regular file; never blocks on a FIFO or wakes a device. */
__must_check struct error *regular_file_open(const char *path, int *ret_fd);

/* Maps the whole regular file at the formatted path, unless it is larger than @limit. */
__must_check __printf(3, 4) struct error *regular_file_map(struct mapped_file *ret, u64 limit,
							   const char *path_format, ...);
void regular_file_unmap(struct mapped_file *file);
