/* The monitor's descriptors. Each is known by what it is for and a number, never by a pointer. */
#pragma once

#include <sys/epoll.h>

#include "lib/base/util.h"

enum poll_kind {
	POLL_RECORDER,
	POLL_TIMER,
	POLL_STOPS,
	POLL_TRACEE_RING, /* by tid */
	POLL_YOUNG_CLOCK, /* by tid */
	POLL_WATCH_RING,
	POLL_AGENT_LISTENER,
	POLL_AGENT_REQUEST, /* by descriptor */
};

static inline bool poller_add(int poller, int fd, enum poll_kind kind, u32 number)
{
	struct epoll_event event = { EPOLLIN, { .u64 = (u64)kind << 32 | number } };

	/* An exited thread's ring is ready for ever; but no agent's call may be missed. */
	if (kind != POLL_AGENT_LISTENER)
		event.events |= EPOLLET;
	return !epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event);
}

static inline enum poll_kind poll_kind_of(const struct epoll_event *event)
{
	return event->data.u64 >> 32;
}

static inline u32 poll_number_of(const struct epoll_event *event)
{
	return event->data.u64;
}
