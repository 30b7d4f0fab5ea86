/* Talking to the monitor. */
#include <errno.h>
#include <sys/prctl.h>

#include "lib/capture/agent/agent.h"

static long retry(long number, long fd, const void *buffer, long size, long flags)
{
	long result;

	do
		result = raw_syscall(number, fd, buffer, size, flags);
	while (result == -EINTR);
	return result;
}

/*
 * Under Yama the monitor, which is no ancestor, needs leave to open signalling events and to
 * trace. A process can name only one tracer, so the program's own is put back after the request.
 */
static void admit_monitor(long socket, s32 programs_ptracer)
{
	socklen_t size = sizeof(struct ucred);
	struct ucred monitor = {};

	raw_syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &monitor, &size);
	if (monitor.pid && programs_ptracer != (s32)PR_SET_PTRACER_ANY)
		raw_syscall(SYS_prctl, PR_SET_PTRACER, monitor.pid);
}

void agent_restore_ptracer(s32 programs_ptracer)
{
	if (programs_ptracer)
		raw_syscall(SYS_prctl, PR_SET_PTRACER, programs_ptracer);
}

/* There is no timeout: a request that was acted on too late could be fatal. */
bool agent_ask(struct agent_request request, struct agent_reply *ret)
{
	struct sockaddr_un address;
	socklen_t length = agent_socket_address(agent.address, &address);
	long fd = agent.has_left ? -1 :
				   raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
	bool answered = false;

	ret->granted = false;
	if (fd >= 0 && !retry(SYS_connect, fd, &address, length, 0)) {
		request.tid = own_tid();
		request.ptracer = in_vfork_child() ? 0 : agent.programs_ptracer;
		admit_monitor(fd, request.ptracer);
		answered = retry(SYS_sendto, fd, &request, sizeof(request), MSG_NOSIGNAL) ==
				   sizeof(request) &&
			   retry(SYS_recvfrom, fd, ret, sizeof(*ret), 0) == sizeof(*ret);
		agent_restore_ptracer(request.ptracer);
	}
	if (fd >= 0)
		raw_syscall(SYS_close, fd);
	/* A monitor that was killed has had no chance to say so. */
	if (!answered && agent.sampling &&
	    raw_syscall(SYS_kill, agent.settings.monitor, 0) == -ESRCH)
		agent.sampling = false;
	return answered;
}

void agent_tell(enum agent_request_kind kind, pid_t other)
{
	struct agent_reply reply;

	agent_ask((struct agent_request){ .kind = kind, .other = other }, &reply);
}

void agent_tell_once(enum agent_request_kind kind)
{
	if (agent.told & BIT(kind) || !agent_is_signalled_by_events() || in_vfork_child())
		return;
	agent_tell(kind, 0);
	__atomic_fetch_or(&agent.told, BIT(kind), __ATOMIC_RELAXED);
}
