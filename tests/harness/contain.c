/*
 * Runs a test with a time limit, and ends all that it has started.
 *
 * usage: contain SECONDS COMMAND...    0 seconds is no limit
 *
 * Orphans come to a subreaper, whatever session they are in. Only children are signalled, because
 * a child's id cannot pass to another process before it has been waited for.
 */
#include <err.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* For a test that is out of time to say where it was. */
	GRACE_SECONDS = 3,
	STATUS_TIMED_OUT = 124,
};

/* The test's orphaned groups must count as orphaned, so their new parent is in another session. */
static pid_t start(char **command)
{
	pid_t pid = fork();
	sigset_t none;

	if (pid < 0)
		err(1, "cannot fork");
	if (pid)
		return pid;
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(command[0], command);
	err(127, "cannot run '%s'", command[0]);
}

/* Returns SIGCHLD once @test has ended with @status, or else the signal that came first. */
static int await(pid_t test, unsigned int seconds, const sigset_t *signals, int *status)
{
	int number;

	alarm(seconds);
	while (!sigwait(signals, &number) && number == SIGCHLD) {
		for (pid_t pid; (pid = waitpid(-1, status, WNOHANG)) > 0;) {
			if (pid == test)
				return SIGCHLD;
		}
	}
	return number;
}

static void kill_children(void)
{
	glob_t found;

	if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found))
		errx(1, "cannot list the processes in /proc");
	for (char **path = found.gl_pathv; *path; path++) {
		pid_t pid = strtol(*path + sizeof("/proc"), NULL, 10);
		siginfo_t info;

		/* This fails for any process but a child. */
		if (!waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT))
			kill(pid, SIGKILL);
	}
	globfree(&found);
}

/* Each generation that dies hands over the next. */
static void end_descendants(void)
{
	for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0;) {
		if (!pid) {
			kill_children();
			usleep(1000);
		}
	}
}

int main(int argc, char **argv)
{
	static const int awaited[] = {
		SIGCHLD, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE
	};
	long seconds = argc > 2 ? strtol(argv[1], NULL, 10) : -1;
	int reason, status = 0;
	sigset_t signals;
	pid_t test;

	if (seconds < 0)
		errx(2, "usage: contain SECONDS COMMAND...");

	/* A shell's background job ignores SIGINT, which the tests of Ctrl-C must not inherit. */
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&signals);
	for (size_t i = 0; i < sizeof(awaited) / sizeof(awaited[0]); i++)
		sigaddset(&signals, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) || prctl(PR_SET_PDEATHSIG, SIGTERM))
		err(1, "cannot become a subreaper");

	test = start(argv + 2);
	reason = await(test, seconds, &signals, &status);
	if (reason == SIGALRM) {
		dprintf(STDERR_FILENO, "# out of time after %ld s\n", seconds);
		kill(test, SIGTERM);
		await(test, GRACE_SECONDS, &signals, &status);
	}
	end_descendants();

	if (reason == SIGALRM)
		return STATUS_TIMED_OUT;
	if (reason != SIGCHLD)
		return 128 + reason;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
