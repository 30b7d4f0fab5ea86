/* The monitor's descriptors. Each is known by what it is for and a number, never by a pointer. */
#pragma once

#include <sys/epoll.h>

#include "lib/base/util.h"

enum poll_kind {
	POLL_RECORDER,
	POLL_TIMER,
	POLL_STOPS,
	POLL_TRACEE_RING, /* by tid */
	POLL_WATCH_RING,
	POLL_AGENT_LISTENER,
	POLL_AGENT_REQUEST, /* by descriptor */
};

/* Edge-triggered, or the ring of a thread that has exited would be ready for ever. */
static inline bool poller_add(int poller, int fd, enum poll_kind kind, u32 number)
{
	return !epoll_ctl(
		poller, EPOLL_CTL_ADD, fd,
		&(struct epoll_event){ EPOLLIN | EPOLLET, { .u64 = (u64)kind << 32 | number } });
}

static inline enum poll_kind poll_kind_of(const struct epoll_event *event)
{
	return event->data.u64 >> 32;
}

static inline u32 poll_number_of(const struct epoll_event *event)
{
	return event->data.u64;
}
