#include "lib/capture/workload/pgrp_anchor.h"

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/proc.h"
#include "lib/capture/workload/privilege.h"

/* close_range() would need Linux 5.9. */
static void close_all_but(const int files[2])
{
	DIR *all = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!all)
		_exit(1);
	while ((entry = readdir(all))) {
		int fd = atoi(entry->d_name);

		if (*entry->d_name != '.' && fd != files[0] && fd != files[1] && fd != dirfd(all))
			close(fd);
	}
	closedir(all);
}

static __attribute__((noreturn)) void run_anchor(struct job_shared *shared, pid_t parent,
						 const int files[2])
{
	sigset_t watched;

	prctl(PR_SET_NAME, "xperf-witness");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	drop_file_capabilities();
	close_all_but(files);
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

bool job_hangs_on_caller(void)
{
	return getsid(getppid()) == getsid(0) && getpgid(getppid()) != getpgrp();
}

pid_t pgrp_anchor_start(struct job_shared *shared, const int files[2])
{
	pid_t parent = getpid(), pid;
	int ready[2];
	char none;

	if (pipe(ready))
		return -1;
	pid = fork();
	if (!pid) {
		close(ready[0]);
		run_anchor(shared, parent, files);
	}
	/* It is ready once it has closed the other end. */
	close(ready[1]);
	if (read(ready[0], &none, 1))
		pid = -1;
	close(ready[0]);
	return pid;
}

void pgrp_anchor_rescue(pid_t anchor, const struct job_shared *shared)
{
	pid_t group = anchor > 0 ? getpgid(anchor) : -1;

	if (group > 0 && (shared->is_suspended || proc_state(anchor) == 'T'))
		killpg(group, SIGCONT);
}

void pgrp_anchor_stop(pid_t anchor)
{
	/* The tracer's wait may have reaped it, and then the pid is not ours. */
	if (anchor > 0 && !waitpid(anchor, NULL, WNOHANG)) {
		/* Only an exit, not a move, makes the kernel hang up the group that it orphans. */
		setpgid(anchor, anchor);
		kill(anchor, SIGKILL);
		waitpid(anchor, NULL, 0);
	}
}
