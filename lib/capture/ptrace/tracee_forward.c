#include "lib/capture/ptrace/tracee_forward.h"

#include <signal.h>
#include <sys/ptrace.h>

#include "lib/base/proc.h"

/* Only SI_QUEUE may name another sender, so the true si_code travels in si_errno, above this. */
enum {
	FORWARDED = 0x78700000,
	CODE_BITS = 0xff,
};

/* From a terminal or alarm(). Others of the kernel's, and SIGCHLD, are meant for one thread. */
#define KERNELS_FOR_THE_PROCESS                                                                \
	(SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGHUP) | \
	 SIGNAL_BIT(SIGWINCH))

/* Sending these again would discard others that have come since. */
#define JOB_CONTROL \
	(SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

static bool is_for_the_process(const siginfo_t *info)
{
	if (SIGNAL_BIT(info->si_signo) & JOB_CONTROL)
		return false;
	if (info->si_code == SI_KERNEL)
		return SIGNAL_BIT(info->si_signo) & KERNELS_FOR_THE_PROCESS;
	return info->si_code == SI_USER && info->si_signo != SIGPIPE && info->si_signo != SIGXFSZ;
}

static bool main_thread_would_handle(pid_t pid, int signal)
{
	__cleanup_buffer struct buffer text = {};
	const char *status = proc_read(&text, pid, "status");

	return proc_field_number(status, "SigCgt", 16) & ~proc_field_number(status, "SigBlk", 16) &
		       SIGNAL_BIT(signal) &&
	       proc_field_number(status, "TracerPid", 10) == (u64)getpid() &&
	       *proc_field(status, "State") != 'Z';
}

bool tracee_forward_signal(const struct tracee *tracee)
{
	siginfo_t info;

	if (ptrace(PTRACE_GETSIGINFO, tracee->tid, 0, &info))
		return false;
	if (info.si_code == SI_QUEUE && (info.si_errno & ~CODE_BITS) == FORWARDED) {
		info.si_code = info.si_errno & CODE_BITS;
		info.si_errno = 0;
		ptrace(PTRACE_SETSIGINFO, tracee->tid, 0, &info);
		return false;
	}
	if (tracee->tid == tracee->pid || !is_for_the_process(&info) ||
	    !main_thread_would_handle(tracee->pid, info.si_signo))
		return false;
	info.si_errno = FORWARDED | info.si_code;
	info.si_code = SI_QUEUE;
	return !syscall(SYS_rt_tgsigqueueinfo, tracee->pid, tracee->pid, info.si_signo, &info);
}
