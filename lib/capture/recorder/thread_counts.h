/*
 * record -s: how many events each thread had, from twins of the events that only count. The kernel
 * tells of a thread that has inherited them as it exits. The first threads are asked at the end.
 */
#pragma once

#include "lib/capture/event_set.h"

struct first_thread_count {
	int fd; /* the set's */
	pid_t pid;
	pid_t tid;
};

struct thread_counts {
	VECTOR(struct first_thread_count);
};

__must_check struct error *thread_counts_open(struct thread_counts *counts, struct event_set *set,
					      struct capture *capture, pid_t tid,
					      enum open_flags flags);

/* Appends a PERF_RECORD_READ for each first thread and event. */
void thread_counts_read(const struct thread_counts *counts, struct buffer *out);
