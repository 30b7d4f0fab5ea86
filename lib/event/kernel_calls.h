/*
 * The seam between xperf and the kernel's perf interface: the system call, the
 * ring and sysfs. The tests link a double in place of kernel.c.
 *
 * Functions that return int behave as the system call does: -1 and errno.
 * An event is an ordinary descriptor, to poll() and to close().
 */
#pragma once

#include <sys/types.h>

#include "lib/perf/attr.h"

/* Fills in attr's size. The descriptor is close-on-exec. */
int kernel_event_open(const struct event_attr *attr, pid_t pid, int cpu, int group_fd);
int kernel_event_ioctl(int fd, unsigned long request, unsigned long arg);

/* @size is a control page plus a power of two of pages. NULL and errno on failure. */
struct perf_event_mmap_page *kernel_ring_map(int fd, size_t size);
void kernel_ring_unmap(struct perf_event_mmap_page *ring, size_t size);

/* Where sysfs is mounted. */
const char *kernel_sysfs(void);
