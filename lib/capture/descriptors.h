/*
 * A program waits for the monitor's answer, and that takes descriptors. So those
 * that are held for long must leave some free.
 */
#pragma once

#include <errno.h>
#include <sys/resource.h>

#include "lib/base/cleanup.h"

enum {
	SPARE_DESCRIPTORS = 8
};

/* Passes @fd on, or closes it and fails with EMFILE if it is one of the last. */
static inline int keep_descriptor(int fd)
{
	struct rlimit files;

	if (fd < 0 || getrlimit(RLIMIT_NOFILE, &files) ||
	    (rlim_t)fd + SPARE_DESCRIPTORS < files.rlim_cur)
		return fd;
	close(fd);
	errno = EMFILE;
	return -1;
}
