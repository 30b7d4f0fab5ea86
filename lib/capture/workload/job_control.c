#include "lib/capture/workload/job_control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"

/* How long the anchor may take to count a signal. */
enum {
	ANCHOR_PATIENCE_MS = 50
};

/* The signals that the recorder takes for the workload's. */
static void fill_job_signals(sigset_t *set)
{
	/* These do not end xperf, or are its own. */
	static const int others[] = { SIGCHLD, SIGCONT,	 SIGTTIN, SIGTTOU,
				      SIGURG,  SIGWINCH, SIGPIPE, SIGXFSZ };

	sigfillset(set);
	array_for_each(signal, others)
		sigdelset(set, *signal);
}

struct error *job_init(struct job_control *job, struct workload *workload,
		       struct job_shared *shared)
{
	struct sigaction hangup;
	sigset_t taken;

	*job = (struct job_control){ .workload = workload, .shared = shared };
	/* A write that fails is reported, and the workload is waited for all the same. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	fill_job_signals(&taken);
	sigaddset(&taken, SIGCHLD);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&taken, SIGHUP); /* under nohup */
	if (!workload->pid)
		sigdelset(&taken, SIGTSTP);
	sigprocmask(SIG_BLOCK, &taken, NULL);
	job->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return job->signals < 0 ? error_system(errno, "cannot receive signals") : NULL;
}

void job_deinit(struct job_control *job)
{
	close_fd(&job->signals);
}

static bool whole_job_got(struct job_control *job, const struct signalfd_siginfo *info)
{
	int signal = info->ssi_signo;

	for (int waited = 0; waited < ANCHOR_PATIENCE_MS; waited++) {
		u32 count = __atomic_load_n(&job->shared->signals[signal], __ATOMIC_RELAXED);

		if (count != job->handled[signal]) {
			job->handled[signal] = count;
			return true;
		}
		poll(NULL, 0, 1);
	}
	/* Once the anchor has gone, only the terminal's keys are known to reach all. */
	return info->ssi_code == SI_KERNEL && signal != SIGHUP;
}

static bool is_in_foreground(void)
{
	__cleanup_close int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

/* The signal that the workload is stopped by, or 0. */
static int workload_stop_signal(const struct workload *workload)
{
	siginfo_t stop = {};

	if (!workload->pid || waitid(P_PID, workload->pid, &stop, WSTOPPED | WNOHANG | WNOWAIT))
		return 0;
	return stop.si_pid ? stop.si_status : 0;
}

/*
 * The shell watches xperf, so xperf suspends itself when the program has, and not before: that
 * may ignore Ctrl-Z, or first restore the terminal.
 */
static void suspend_with_workload(struct job_control *job)
{
	int signal = workload_stop_signal(job->workload);
	sigset_t suspend;

	if (!signal || !(job->asked_to_suspend || (signal == SIGTSTP && is_in_foreground())))
		return;
	sigemptyset(&suspend);
	sigaddset(&suspend, SIGTSTP);
	job->asked_to_suspend = false;
	job->shared->is_suspended = true;
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &suspend, NULL);
	sigprocmask(SIG_BLOCK, &suspend, NULL);
	job->shared->is_suspended = false;
	if (workload_stop_signal(job->workload))
		kill(job->workload->pid, SIGCONT);
}

void job_handle_signals(struct job_control *job)
{
	struct signalfd_siginfo info;

	while (read(job->signals, &info, sizeof(info)) == sizeof(info)) {
		int signal = info.ssi_signo;

		job->got_own_signal |= signal == job->own_signal;
		if (signal == SIGCHLD || signal == job->own_signal)
			continue;
		job->asked_to_suspend |= signal == SIGTSTP;
		job->asked_to_stop |= signal == SIGINT || signal == SIGQUIT || signal == SIGTERM ||
				      signal == SIGHUP;
		if (job->workload->pid && !whole_job_got(job, &info) &&
		    (pid_t)info.ssi_pid != job->workload->pid)
			kill(job->workload->pid, signal);
	}
	if (!workload_reap(job->workload))
		suspend_with_workload(job);
}
