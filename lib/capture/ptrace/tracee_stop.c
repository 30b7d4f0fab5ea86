#include "lib/capture/ptrace/tracee_stop.h"

#include <errno.h>
#include <sys/ptrace.h>

/* It must come second. */
#include <linux/ptrace.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)

static bool stopped_for_sample(pid_t tid)
{
	siginfo_t info;

	return !ptrace(PTRACE_GETSIGINFO, tid, 0, &info) && is_samples_signal(&info);
}

enum stop_kind classify_stop(pid_t tid, int status)
{
	int signal = status & 0xff;

	switch (status >> 8) {
	case 0:
		if (signal == SYSCALL_STOP)
			return STOP_SYSCALL;
		return signal == SIGSTOP && stopped_for_sample(tid) ? STOP_SAMPLE : STOP_SIGNAL;
	case PTRACE_EVENT_STOP:
		return signal == SIGTRAP ? STOP_INTERRUPT : STOP_GROUP;
	case PTRACE_EVENT_EXEC:
		return STOP_EXEC;
	default:
		return STOP_FORK;
	}
}

/*
 * An interrupt that arrived as the thread entered the kernel would cut this call short. Send the
 * thread back to make the call again.
 */
static void retry_syscall(pid_t tid)
{
	struct call_regs regs;

	if (!host_read_call(tid, &regs))
		return;
	host_reload_call(&regs);
	regs.ip -= HOST_SYSCALL_SIZE;
	host_write_call(tid, &regs);
}

void tracee_follow_syscall(struct tracee *tracee)
{
	struct ptrace_syscall_info info = { .exit.rval = -EINTR };

	/* Before Linux 5.3, entries and exits can only be counted. */
	if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(info), &info) > 0)
		tracee->in_syscall = info.op == PTRACE_SYSCALL_INFO_ENTRY;
	else
		tracee->in_syscall = !tracee->in_syscall;
	if (!tracee->in_syscall)
		restart_at_exit(&tracee->restart, tracee->pid, tracee->tid, info.exit.rval);
	else if (tracee->interrupted)
		retry_syscall(tracee->tid);
	else
		restart_at_entry(&tracee->restart);
}
