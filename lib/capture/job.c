#include "lib/capture/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/capture/job_witness.h"

/* How long the witness may take to count a signal. */
enum {
	WITNESS_PATIENCE_MS = 50
};

struct error *job_init(struct job *job, struct workload *workload, const u32 *witnessed)
{
	struct sigaction hangup;
	sigset_t taken;

	*job = (struct job){ .workload = workload, .witnessed = witnessed };
	/* A write that fails is reported, and the workload is waited for all the same. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	job_signals_fill(&taken);
	sigaddset(&taken, SIGCHLD);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&taken, SIGHUP); /* under nohup */
	sigprocmask(SIG_BLOCK, &taken, NULL);
	job->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return job->signals < 0 ? error_system(errno, "cannot receive signals") : NULL;
}

void job_deinit(struct job *job)
{
	close_fd(&job->signals);
}

static bool whole_job_got(struct job *job, const struct signalfd_siginfo *info)
{
	int signal = info->ssi_signo;

	for (int waited = 0; waited < WITNESS_PATIENCE_MS; waited++) {
		u32 count = __atomic_load_n(&job->witnessed[signal], __ATOMIC_RELAXED);

		if (count != job->handled[signal]) {
			job->handled[signal] = count;
			return true;
		}
		poll(NULL, 0, 1);
	}
	/* Once the witness has gone, only the terminal's keys are known to reach all. */
	return info->ssi_code == SI_KERNEL && signal != SIGHUP;
}

static bool is_in_foreground(void)
{
	__cleanup_close int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

/* The shell watches xperf, and would not notice a program that suspends itself alone. */
static void stop_with_workload(const struct job *job)
{
	siginfo_t stop = {};

	if (!waitid(P_PID, job->workload->pid, &stop, WSTOPPED | WNOHANG) && stop.si_pid &&
	    stop.si_status == SIGTSTP && is_in_foreground())
		raise(SIGTSTP);
}

void job_handle_signals(struct job *job)
{
	struct signalfd_siginfo info;

	while (read(job->signals, &info, sizeof(info)) == sizeof(info)) {
		int signal = info.ssi_signo;

		if (signal == SIGCHLD) {
			if (!workload_reap(job->workload))
				stop_with_workload(job);
			continue;
		}
		job->asked_to_stop |= signal != SIGUSR1 && signal != SIGUSR2;
		if (job->workload->pid && (pid_t)info.ssi_pid != job->workload->pid &&
		    !whole_job_got(job, &info))
			kill(job->workload->pid, signal);
	}
}

void job_wait(struct job *job)
{
	while (!workload_reap(job->workload)) {
		poll(&(struct pollfd){ job->signals, POLLIN, 0 }, 1, -1);
		job_handle_signals(job);
	}
}
