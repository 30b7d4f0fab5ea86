#include "lib/capture/tracee_wait.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include "lib/base/clock.h"
#include "lib/base/proc.h"
#include "lib/capture/remote_memory.h"
#include "lib/capture/snapshot.h"

/* The kernel restarts a call that ends so, unless a handler runs first: then it is EINTR. */
#define ERESTARTNOHAND 514

#define IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

enum timeout_kind {
	MILLISECONDS,
	TIMESPEC,
	RECEIVE_TIMEOUT, /* of the socket in that argument */
	SEND_TIMEOUT,
};

static const struct timed_wait {
	u64 number;
	enum timeout_kind kind;
	unsigned int arg;
	long when_expired;
} timed_waits[] = {
	{ SYS_epoll_wait, MILLISECONDS, 3, 0 },
	{ SYS_epoll_pwait, MILLISECONDS, 3, 0 },
	{ SYS_epoll_pwait2, TIMESPEC, 3, 0 },
	{ SYS_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN },
	{ SYS_semtimedop, TIMESPEC, 3, -EAGAIN },
	{ SYS_io_getevents, TIMESPEC, 4, 0 },
	{ SYS_read, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_readv, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_recvfrom, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_recvmsg, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_recvmmsg, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_accept, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_accept4, RECEIVE_TIMEOUT, 0, -EAGAIN },
	{ SYS_write, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_writev, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_sendto, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_sendmsg, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_sendmmsg, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_sendfile, SEND_TIMEOUT, 0, -EAGAIN },
	{ SYS_connect, SEND_TIMEOUT, 0, -EINPROGRESS },
};

static const struct timed_wait *timed_wait_of(const struct user_regs_struct *regs)
{
	array_for_each(wait, timed_waits) {
		if (wait->number == regs->orig_rax)
			return wait;
	}
	return NULL;
}

static u64 socket_timeout(pid_t tid, int fd, int option)
{
	__cleanup_close int process = syscall(SYS_pidfd_open, proc_status_number(tid, "Tgid"), 0);
	__cleanup_close int socket = syscall(SYS_pidfd_getfd, process, fd, 0);
	struct timeval span = {};

	getsockopt(socket, SOL_SOCKET, option, &span, &(socklen_t){ sizeof(span) });
	return min(span.tv_sec, INT32_MAX) * NSEC_PER_SEC + span.tv_usec * NSEC_PER_USEC;
}

/* In nanoseconds; 0 for none. */
static u64 timeout_of(const struct timed_wait *wait, pid_t tid, const struct user_regs_struct *regs)
{
	const u64 args[] = { regs->rdi, regs->rsi, regs->rdx, regs->r10, regs->r8 };
	u64 arg = args[wait->arg];
	struct timespec span = {};

	switch (wait->kind) {
	case MILLISECONDS:
		return max((int)arg, 0) * NSEC_PER_MSEC;
	case TIMESPEC:
		remote_read(tid, arg, &span, sizeof(span));
		return min(span.tv_sec, INT32_MAX) * NSEC_PER_SEC + span.tv_nsec;
	default:
		return socket_timeout(tid, arg,
				      wait->kind == SEND_TIMEOUT ? SO_SNDTIMEO : SO_RCVTIMEO);
	}
}

static bool read_if_interrupted(pid_t tid, struct user_regs_struct *regs)
{
	/* A close() that is interrupted has closed all the same. */
	return !ptrace(PTRACE_GETREGS, tid, 0, regs) && regs->cs == X86_USER_CS_64 &&
	       (long)regs->orig_rax >= 0 && regs->orig_rax != SYS_close &&
	       ((long)regs->rax == -EINTR || (long)regs->rax == -ERESTARTNOHAND);
}

static bool is_ignored(pid_t tid, int signal)
{
	__cleanup_buffer struct buffer text = {};
	const char *status = proc_read(&text, tid, "status");
	u64 ignored = proc_field_number(status, "SigIgn", 16),
	    caught = proc_field_number(status, "SigCgt", 16);

	return (ignored | (IGNORED_BY_DEFAULT & ~caught)) & SIGNAL_BIT(signal);
}

static void set_result(pid_t tid, struct user_regs_struct *regs, long result)
{
	regs->rax = result;
	ptrace(PTRACE_SETREGS, tid, 0, regs);
}

void wait_restart_if_woken(struct restarted_wait *wait, pid_t tid, int signal)
{
	const struct timed_wait *timed;
	struct user_regs_struct regs;

	if (!read_if_interrupted(tid, &regs) || (signal && !is_ignored(tid, signal))) {
		wait->deadline = 0;
		return;
	}
	timed = timed_wait_of(&regs);
	if (timed && !wait->deadline) {
		u64 timeout = timeout_of(timed, tid, &regs);

		/* When the wait began is unknown. Counting from now, it never ends early. */
		wait->deadline = timeout ? clock_now() + timeout : 0;
	}
	set_result(tid, &regs, -ERESTARTNOHAND);
}

void wait_left_call(struct restarted_wait *wait, pid_t tid)
{
	const struct timed_wait *timed;
	struct user_regs_struct regs;

	if (!wait->deadline)
		return;
	timed = read_if_interrupted(tid, &regs) ? timed_wait_of(&regs) : NULL;
	if (timed && clock_now() < wait->deadline) {
		set_result(tid, &regs, -ERESTARTNOHAND);
		return;
	}
	if (timed)
		set_result(tid, &regs, timed->when_expired);
	wait->deadline = 0;
}
