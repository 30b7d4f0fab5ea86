/*
 * Runs a command under a seccomp filter that refuses one system call, as container runtimes do.
 * With "newer", it lacks all calls that Linux 4.18 lacked.
 *
 * usage: refuse perf_event_open|ptrace|newer COMMAND...
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	unsigned int refused =
		argc > 1 && !strcmp(argv[1], "ptrace") ? SYS_ptrace : SYS_perf_event_open;
	bool newer = argc > 1 && !strcmp(argv[1], "newer");
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | (newer ? BPF_JGT : BPF_JEQ) | BPF_K, newer ? SYS_rseq : refused,
			 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (newer ? ENOSYS : EPERM)),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (argc > 2 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, filter }))
		execvp(argv[2], argv + 2);
	perror("refuse");
	return 127;
}
