#include "lib/capture/job_witness.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/proc.h"

void job_signals_fill(sigset_t *set)
{
	static const int signals[] = {
		SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP
	};

	sigemptyset(set);
	array_for_each(signal, signals)
		sigaddset(set, *signal);
}

pid_t job_witness_start(struct job_shared *shared)
{
	pid_t parent = getpid(), pid = fork();
	sigset_t watched;

	if (pid)
		return pid;
	prctl(PR_SET_NAME, "xperf-witness");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_range(0, ~0u, 0);
	/* It stops whenever the recorder does so unawares, for the monitor to see. */
	sigfillset(&watched);
	sigdelset(&watched, SIGTTIN);
	sigdelset(&watched, SIGTTOU);
	sigprocmask(SIG_SETMASK, &watched, NULL);
	while (getppid() == parent) {
		int signal = sigwaitinfo(&watched, NULL);

		if (signal > 0)
			__atomic_fetch_add(&shared->signals[signal], 1, __ATOMIC_RELAXED);
	}
	_exit(0);
}

void job_witness_rescue(pid_t witness, const struct job_shared *shared)
{
	__cleanup_buffer struct buffer status = {};
	const char *state = proc_field(proc_read(&status, witness, "status"), "State");

	if (state && (*state == 'T' || shared->is_suspended))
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
