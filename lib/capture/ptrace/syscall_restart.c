#include "lib/capture/ptrace/syscall_restart.h"

#include <errno.h>
#include <signal.h>

#include "lib/base/clock.h"
#include "lib/base/proc.h"
#include "lib/capture/ptrace/tracee_transfer.h"

/* Results that only a tracer sees. The kernel restarts the call, unless a handler runs first. */
enum {
	ERESTARTSYS = 512, /* and then too, with SA_RESTART */
	ERESTARTNOHAND = 514,
	ERESTART_RESTARTBLOCK = 516,
};

/*
 * Only a stop at its entry tells when a wait began, and only one at its exit is sure to catch its
 * EINTR. That is too slow for all calls, but a thread that was woken once is often woken again.
 * The last context switch will not do for the start: it may belong to the call before.
 */
enum {
	CALLS_TO_FOLLOW = 64
};

#define IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

static bool kernel_restarts(long result)
{
	return result == -ERESTARTSYS || result == -ERESTARTNOHAND ||
	       result == -ERESTART_RESTARTBLOCK;
}

static bool is_interruption(long result)
{
	return result == -EINTR || kernel_restarts(result);
}

static bool read_call(pid_t pid, pid_t tid, struct traced_call *ret)
{
	*ret = (struct traced_call){ .pid = pid, .tid = tid };
	return host_read_call(tid, &ret->regs) && ret->regs.is_64_bit && ret->regs.number >= 0;
}

static bool was_cut_short(const struct traced_call *call)
{
	/* A close() that is interrupted has closed all the same. */
	return is_interruption(call->regs.result) ? call->regs.number != SYS_close :
						    transfer_may_be_short(call);
}

static bool is_ignored(pid_t tid, int signal)
{
	__cleanup_buffer struct buffer text = {};
	const char *status = proc_read(&text, tid, "status");
	u64 ignored = proc_field_number(status, "SigIgn", 16),
	    caught = proc_field_number(status, "SigCgt", 16);

	return (ignored | (IGNORED_BY_DEFAULT & ~caught)) & SIGNAL_BIT(signal);
}

static void end_call(struct syscall_restart *restart, long result)
{
	struct call_regs *regs = &restart->call.regs;

	regs->result = result;
	/* More stops may come before user mode. They must not take the call up again. */
	if (!kernel_restarts(result))
		regs->number = NO_CALL;
	host_write_call(restart->call.tid, regs);
	restart->state = RESTART_NONE;
}

static void resume_call(struct syscall_restart *restart)
{
	struct call_regs regs = restart->call.regs;
	long result = restart->call.regs.result;

	restart->state = RESTART_RESUMING;
	restart->continues_transfer = result > 0;
	if (result == -EINTR || restart->deadline)
		restart->calls_to_follow = CALLS_TO_FOLLOW;
	if (result == -EINTR) {
		regs.result = -ERESTARTNOHAND;
		host_write_call(restart->call.tid, &regs);
	} else if (result > 0 && !transfer_continue(&restart->call)) {
		end_call(restart, result);
	}
}

static void start_timeout(struct syscall_restart *restart)
{
	bool counts_from_entry = !restart->timeout.per_chunk || restart->call.regs.result <= 0;
	/* Counting from now makes it late, but never early. */
	u64 start = counts_from_entry && restart->entered ? restart->entered : clock_now();

	restart->deadline = restart->timeout.length ? start + restart->timeout.length : 0;
}

void restart_at_stop(struct syscall_restart *restart, pid_t pid, pid_t tid, int signal)
{
	if (restart->state != RESTART_RESUMING &&
	    !(read_call(pid, tid, &restart->call) && was_cut_short(&restart->call)))
		return;
	if (signal && !is_ignored(tid, signal)) {
		/* This also takes back a restart that the kernel has already set up. */
		end_call(restart, restart->call.regs.result);
	} else if (restart->state != RESTART_RESUMING) {
		call_timeout_of(&restart->call, &restart->timeout);
		start_timeout(restart);
		resume_call(restart);
	}
}

void restart_at_entry(struct syscall_restart *restart)
{
	restart->entered = clock_now();
	if (restart->calls_to_follow)
		restart->calls_to_follow--;
	if (restart->state == RESTART_RESUMING)
		restart->state = restart->deadline || restart->continues_transfer ?
					 RESTART_RESUMED :
					 RESTART_NONE;
}

static void left_resumed_call(struct syscall_restart *restart, long result)
{
	bool goes_on;

	if (restart->continues_transfer)
		restart->call.regs.result += max(result, 0);
	else
		restart->call.regs.result = result;
	if (result > 0 && restart->timeout.per_chunk)
		start_timeout(restart);
	goes_on = result > 0 ? transfer_may_be_short(&restart->call) : is_interruption(result);

	result = restart->call.regs.result;
	if (!goes_on)
		end_call(restart, result);
	else if (restart->deadline && clock_now() >= restart->deadline)
		end_call(restart, result > 0 ? result : restart->timeout.result);
	else
		resume_call(restart);
}

void restart_at_exit(struct syscall_restart *restart, pid_t pid, pid_t tid, long result)
{
	struct traced_call call;

	if (restart->state == RESTART_RESUMED) {
		if (read_call(pid, tid, &call))
			left_resumed_call(restart, call.regs.result);
	} else if (restart->state == RESTART_NONE && result == -EINTR &&
		   read_call(pid, tid, &call) && call.regs.result == -EINTR &&
		   call_timeout_of(&call, &restart->timeout)) {
		/* No stop follows if another thread takes the signal first. */
		restart->call = call;
		start_timeout(restart);
		resume_call(restart);
	}
}
