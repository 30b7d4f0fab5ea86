#include "lib/capture/tracee_wait.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "lib/base/clock.h"
#include "lib/base/proc.h"
#include "lib/capture/remote_memory.h"
#include "lib/capture/snapshot.h"

/* The kernel restarts a call that ends so, unless a handler runs first: then it is EINTR. */
#define ERESTARTNOHAND 514

#define IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

static const struct timed_wait {
	u64 number;
	unsigned int timeout_arg;
	bool in_milliseconds; /* otherwise the argument points to a timespec */
	long when_expired;
} timed_waits[] = {
	{ SYS_epoll_wait, 3, true, 0 },	       { SYS_epoll_pwait, 3, true, 0 },
	{ SYS_epoll_pwait2, 3, false, 0 },     { SYS_rt_sigtimedwait, 2, false, -EAGAIN },
	{ SYS_semtimedop, 3, false, -EAGAIN }, { SYS_io_getevents, 4, false, 0 },
};

static const struct timed_wait *timed_wait_of(const struct user_regs_struct *regs)
{
	array_for_each(wait, timed_waits) {
		if (wait->number == regs->orig_rax)
			return wait;
	}
	return NULL;
}

/* When the wait began is unknown. Counting from now, it never ends early. */
static u64 deadline_of(const struct timed_wait *wait, pid_t tid,
		       const struct user_regs_struct *regs)
{
	const u64 args[] = { regs->rdi, regs->rsi, regs->rdx, regs->r10, regs->r8 };
	u64 timeout = args[wait->timeout_arg];
	struct timespec span = {};

	if (wait->in_milliseconds)
		return (int)timeout < 0 ? 0 : clock_now() + (int)timeout * NSEC_PER_MSEC;
	if (remote_read(tid, timeout, &span, sizeof(span)) != sizeof(span) ||
	    span.tv_sec > INT32_MAX)
		return 0;
	return clock_now() + span.tv_sec * NSEC_PER_SEC + span.tv_nsec;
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
	if (timed && !wait->deadline)
		wait->deadline = deadline_of(timed, tid, &regs);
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
