#include "lib/capture/job_witness.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/proc.h"

void job_signals_fill(sigset_t *set)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };

	sigemptyset(set);
	array_for_each(signal, signals)
		sigaddset(set, *signal);
}

pid_t job_witness_start(u32 *counts)
{
	pid_t parent = getpid(), pid = fork();
	sigset_t watched;

	if (pid)
		return pid;
	prctl(PR_SET_NAME, "xperf-witness");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_range(0, ~0u, 0);
	/* It stops with the job, which is how the monitor can tell. */
	sigfillset(&watched);
	sigdelset(&watched, SIGTSTP);
	sigdelset(&watched, SIGTTIN);
	sigdelset(&watched, SIGTTOU);
	sigprocmask(SIG_SETMASK, &watched, NULL);
	while (getppid() == parent) {
		int signal = sigwaitinfo(&watched, NULL);

		if (signal > 0)
			__atomic_fetch_add(&counts[signal], 1, __ATOMIC_RELAXED);
	}
	_exit(0);
}

void job_witness_rescue(pid_t witness)
{
	__cleanup_buffer struct buffer status = {};

	if (witness > 0 &&
	    *(proc_field(proc_read(&status, witness, "status"), "State") ?: "") == 'T')
		killpg(getpgid(witness), SIGCONT);
}

void job_witness_stop(pid_t witness)
{
	/* The tracer's wait may have reaped it, and then the pid is not ours. */
	if (witness > 0 && !waitpid(witness, NULL, WNOHANG)) {
		kill(witness, SIGKILL);
		waitpid(witness, NULL, 0);
	}
}
