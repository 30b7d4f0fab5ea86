/* The plan's events, opened on a thread or on CPUs in one of the ways that the paths need. */
#pragma once

#include "lib/capture/capture.h"

/* How to open an event, besides what the plan says. */
enum open_flags {
	OPEN_INHERIT = 1 << 0,	       /* into threads and children */
	OPEN_INHERIT_THREADS = 1 << 1, /* into threads alone */
	OPEN_ON_EXEC = 1 << 2,	       /* starts counting at the next exec */
	OPEN_SIGTRAP = 1 << 3,	       /* each sample signals the thread; ends at exec */
	OPEN_USER_HALF = 1 << 4,       /* of the events that can signal */
	OPEN_KERNEL_HALF = 1 << 5,     /* all that the user half leaves */
	OPEN_SPARSE = 1 << 6,	       /* see kernel_clock.h */
	OPEN_WAKES = 1 << 7,	       /* its reader, for every sample */
	OPEN_WATCH = 1 << 8, /* side band without maps, which wakes its reader for every record */
	OPEN_SIDE_BAND = 1 << 9, /* it goes on while sampling is paused */
	OPEN_COUNTS = 1 << 10,	 /* it takes no samples; see thread_counts.h */
};

struct open_event {
	int fd;
	u32 index; /* in the plan */
	enum open_flags flags;
	bool counts_lost;
};

/* All zeros is an empty set. Events start disabled. */
struct event_set {
	VECTOR(struct open_event);
	bool is_enabled;
	bool is_sparse; /* which of its two kernel clocks runs */
};

/* What the kernel's records of event @index look like, however it was opened. */
struct event_attr event_attr_for_kernel(const struct capture *capture, size_t index);

/* Whether samples of this event of the plan's should stop or signal their thread. */
bool event_can_signal(const struct event_attr *attr);

/* Adds the events that are not counted but tell of maps, names, forks and exits. */
__must_check struct error *event_set_open_side_band(struct event_set *set, struct capture *capture,
						    pid_t tid, int cpu, enum open_flags flags);

/* Adds each event once per CPU, writing to that CPU's ring. */
__must_check struct error *event_set_open_per_cpu(struct event_set *set, struct capture *capture,
						  pid_t tid, enum open_flags flags);

/* The user half of that, for thread @tid of @pid, or with 0 for each of its threads. */
__must_check struct error *event_set_open_threads(struct event_set *set, struct capture *capture,
						  pid_t pid, pid_t tid, enum open_flags flags);

/*
 * Adds each event once, for any CPU, with no ring. A clock that is given a @first_period starts
 * with that, and puts its count into each sample.
 */
__must_check struct error *event_set_open_per_thread(struct event_set *set, struct capture *capture,
						     pid_t tid, enum open_flags flags,
						     u64 first_period);

/* Makes the event at @fd write to the ring of the one at @ring_fd. */
__must_check struct error *event_redirect(int fd, int ring_fd);

/* Enabled events run, unless the capture is paused. */
void event_set_enable(struct event_set *set, const struct capture *capture);
void event_set_disable(struct event_set *set);

/* After the capture was paused or resumed, or the set has changed its kernel clock. */
void event_set_update(const struct event_set *set, const struct capture *capture);

/* Adds what the events lost to the capture's counters. */
void event_set_close(struct event_set *set, struct capture *capture);
