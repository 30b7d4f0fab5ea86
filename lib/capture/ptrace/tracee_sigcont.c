#include "lib/capture/ptrace/tracee_sigcont.h"

#include <fcntl.h>
#include <sys/ptrace.h>

#include "lib/base/proc.h"
#include "lib/capture/ptrace/tracee_stop.h"

#define STOP_SIGNALS \
	(SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

/* With no handler it is for sigwait() or a signalfd, or for nobody in a program that blocks all. */
#define PATIENCE_WITHOUT_HANDLER NSEC_PER_SEC

static bool has_sigcont(const char *status, const char *field)
{
	return proc_field_number(status, field, 16) & SIGNAL_BIT(SIGCONT);
}

static bool has_sample_pending(pid_t tid)
{
	struct __ptrace_peeksiginfo_args next = { .nr = 1 };
	siginfo_t info;

	for (; ptrace(PTRACE_PEEKSIGINFO, tid, &next, &info) == 1; next.off++) {
		if (is_samples_signal(&info))
			return true;
	}
	return false;
}

void tracee_set_muted(struct tracee *tracee, bool muted)
{
	tracee->muted = muted;
	vector_for_each(event, &tracee->events.set) {
		if (fcntl(event->fd, F_GETSIG) == SIGSTOP)
			fcntl(event->fd, F_SETFL, muted ? 0 : O_ASYNC);
	}
}

bool sigcont_protect(struct tracee *tracee)
{
	__cleanup_buffer struct buffer text = {};
	const char *status = proc_read(&text, tracee->tid, "status");
	u64 pending = proc_field_number(status, "ShdPnd", 16) |
		      (proc_field_number(status, "SigPnd", 16) & ~SIGNAL_BIT(SIGSTOP));

	if (!has_sigcont(status, "SigCgt") && !has_sigcont(status, "SigBlk"))
		return false;
	tracee_set_muted(tracee, true);
	/*
	 * SIGCONT discards SIGSTOP too, so one that is pending came later. Unless the program's
	 * own stop did the same, send it again. An interrupt looks like the notice, and proves
	 * nothing.
	 */
	if (!tracee->interrupted && !(pending & STOP_SIGNALS) && has_sample_pending(tracee->tid))
		kill(tracee->pid, SIGCONT);
	return true;
}

bool sigcont_is_awaited(pid_t pid, u64 age)
{
	__cleanup_buffer struct buffer text = {};
	struct pid_list threads = {};
	bool awaited = false;

	error_destroy(proc_list_threads(pid, &threads));
	for (size_t i = 0; i < threads.nr && !awaited; i++) {
		const char *status = proc_read(&text, threads.items[i], "status");

		awaited = (has_sigcont(status, "ShdPnd") || has_sigcont(status, "SigPnd")) &&
			  (has_sigcont(status, "SigCgt") || age < PATIENCE_WITHOUT_HANDLER);
	}
	vector_deinit(&threads);
	return awaited;
}
