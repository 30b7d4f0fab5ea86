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

static void end_call(struct restarted_wait *wait, long result)
{
	struct call_regs *regs = &wait->call.regs;

	regs->result = result;
	/* More stops may come before user mode. They must not take the call up again. */
	if (!kernel_restarts(result))
		regs->number = NO_CALL;
	host_write_call(wait->call.tid, regs);
	wait->state = WAIT_NONE;
}

static void resume_call(struct restarted_wait *wait)
{
	struct call_regs regs = wait->call.regs;
	long result = wait->call.regs.result;

	wait->state = WAIT_RESUMING;
	wait->continues_transfer = result > 0;
	if (result == -EINTR || wait->deadline)
		wait->calls_to_follow = CALLS_TO_FOLLOW;
	if (result == -EINTR) {
		regs.result = -ERESTARTNOHAND;
		host_write_call(wait->call.tid, &regs);
	} else if (result > 0 && !transfer_continue(&wait->call)) {
		end_call(wait, result);
	}
}

static void start_timeout(struct restarted_wait *wait)
{
	bool counts_from_entry = !wait->timeout.per_chunk || wait->call.regs.result <= 0;
	/* Counting from now makes it late, but never early. */
	u64 start = counts_from_entry && wait->entered ? wait->entered : clock_now();

	wait->deadline = wait->timeout.length ? start + wait->timeout.length : 0;
}

void wait_stopped(struct restarted_wait *wait, pid_t pid, pid_t tid, int signal)
{
	if (wait->state != WAIT_RESUMING &&
	    !(read_call(pid, tid, &wait->call) && was_cut_short(&wait->call)))
		return;
	if (signal && !is_ignored(tid, signal)) {
		/* This also takes back a restart that the kernel has already set up. */
		end_call(wait, wait->call.regs.result);
	} else if (wait->state != WAIT_RESUMING) {
		call_timeout_of(&wait->call, &wait->timeout);
		start_timeout(wait);
		resume_call(wait);
	}
}

void wait_entered_call(struct restarted_wait *wait)
{
	wait->entered = clock_now();
	if (wait->calls_to_follow)
		wait->calls_to_follow--;
	if (wait->state == WAIT_RESUMING)
		wait->state = wait->deadline || wait->continues_transfer ? WAIT_RESUMED : WAIT_NONE;
}

static void left_resumed_call(struct restarted_wait *wait, long result)
{
	bool goes_on;

	if (wait->continues_transfer)
		wait->call.regs.result += max(result, 0);
	else
		wait->call.regs.result = result;
	if (result > 0 && wait->timeout.per_chunk)
		start_timeout(wait);
	goes_on = result > 0 ? transfer_may_be_short(&wait->call) : is_interruption(result);

	result = wait->call.regs.result;
	if (!goes_on)
		end_call(wait, result);
	else if (wait->deadline && clock_now() >= wait->deadline)
		end_call(wait, result > 0 ? result : wait->timeout.result);
	else
		resume_call(wait);
}

void wait_left_call(struct restarted_wait *wait, pid_t pid, pid_t tid, long result)
{
	struct traced_call call;

	if (wait->state == WAIT_RESUMED) {
		if (read_call(pid, tid, &call))
			left_resumed_call(wait, call.regs.result);
	} else if (wait->state == WAIT_NONE && result == -EINTR && read_call(pid, tid, &call) &&
		   call.regs.result == -EINTR && call_timeout_of(&call, &wait->timeout)) {
		/* No stop follows if another thread takes the signal first. */
		wait->call = call;
		start_timeout(wait);
		resume_call(wait);
	}
}
