#include "lib/capture/ptrace/tracee_timeout.h"

#include <errno.h>

#include "lib/capture/remote_memory.h"

enum timeout_kind {
	MILLISECONDS,
	TIMESPEC,
	RECEIVE_TIMEOUT, /* of the socket in that argument */
	SEND_TIMEOUT,
};

static const struct timed_wait {
	long number;
	enum timeout_kind kind;
	unsigned int arg;
	long when_expired;
} timed_waits[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, MILLISECONDS, 3, 0 },
#endif
	{ SYS_epoll_pwait, MILLISECONDS, 3, 0 },       { __NR_epoll_pwait2, TIMESPEC, 3, 0 },
	{ SYS_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN }, { SYS_semtimedop, TIMESPEC, 3, -EAGAIN },
	{ SYS_io_getevents, TIMESPEC, 4, 0 },	       { SYS_io_pgetevents, TIMESPEC, 4, 0 },
	{ SYS_read, RECEIVE_TIMEOUT, 0, -EAGAIN },     { SYS_readv, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_recvfrom, RECEIVE_TIMEOUT, 0, -EAGAIN }, { SYS_recvmsg, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_recvmmsg, RECEIVE_TIMEOUT, 0, -EAGAIN }, { SYS_accept, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_accept4, RECEIVE_TIMEOUT, 0, -EAGAIN },  { SYS_write, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_writev, SEND_TIMEOUT, 0, -EAGAIN },      { SYS_sendto, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_sendmsg, SEND_TIMEOUT, 0, -EAGAIN },     { SYS_sendmmsg, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_sendfile, SEND_TIMEOUT, 0, -EAGAIN },    { SYS_connect, SEND_TIMEOUT, 0, -EAGAIN },
};

static u64 nanoseconds(time_t seconds, u64 fraction)
{
	return min(seconds, INT32_MAX) * NSEC_PER_SEC + fraction;
}

static void read_socket_timeout(const struct traced_call *call, int option,
				struct call_timeout *timeout)
{
	__cleanup_close int socket = call_borrow_file(call);
	bool is_local = socket_option(socket, SO_DOMAIN) == AF_UNIX;
	struct timeval span = {};

	getsockopt(socket, SOL_SOCKET, option, &span, &(socklen_t){ sizeof(span) });
	timeout->length = nanoseconds(span.tv_sec, span.tv_usec * NSEC_PER_USEC);
	timeout->per_chunk = is_local && option == SO_SNDTIMEO;
	if (call->regs.number == SYS_connect && !is_local)
		timeout->result = -EINPROGRESS;
}

bool call_timeout_of(const struct traced_call *call, struct call_timeout *ret)
{
	*ret = (struct call_timeout){};
	array_for_each(wait, timed_waits) {
		u64 arg = call->regs.args[wait->arg];
		struct timespec span = {};

		if (wait->number != call->regs.number)
			continue;
		ret->result = wait->when_expired;
		switch (wait->kind) {
		case MILLISECONDS:
			ret->length = max((int)arg, 0) * NSEC_PER_MSEC;
			return true;
		case TIMESPEC:
			remote_read(call->tid, arg, &span, sizeof(span));
			ret->length = nanoseconds(span.tv_sec, span.tv_nsec);
			return true;
		case RECEIVE_TIMEOUT:
			read_socket_timeout(call, SO_RCVTIMEO, ret);
			return ret->length;
		case SEND_TIMEOUT:
			read_socket_timeout(call, SO_SNDTIMEO, ret);
			return ret->length;
		}
	}
	return false;
}
