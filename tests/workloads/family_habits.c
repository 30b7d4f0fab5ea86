/*
 * What forked children do that their parent's signalling events would harm. A sibling
 * is forked first, and works in outlive() once the habit is over.
 */
#include <linux/seccomp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "habits.h"

enum {
	/* A child of posix_spawn() is without handlers for a few microseconds only. */
	SPAWNS = 150
};

static __attribute__((noinline)) void outlive(void)
{
	for (volatile int i = 0; i < 100000000; i++)
		;
}

static void spin(void)
{
	for (volatile int i = 0; i < 20000000; i++)
		;
}

static void print_status(pid_t child)
{
	int status = -1;

	waitpid(child, &status, 0);
	printf("status %#x\n", status);
	if (WIFSTOPPED(status))
		kill(child, SIGKILL);
}

static void in_child(pid_t child, void (*habit)(void))
{
	if (!child) {
		habit();
		spin();
		syscall(SYS_exit, 0);
	}
	print_status(child);
}

static void trace_me(void)
{
	ptrace(PTRACE_TRACEME, 0, 0, 0);
}

static void asks_to_be_traced(void)
{
	in_child(fork(), trace_me);
}

static void lock_in(void)
{
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
}

static void locks_itself_in(void)
{
	in_child(fork(), lock_in);
}

static void reset_sigtrap(void)
{
	signal(SIGTRAP, SIG_DFL);
}

static void is_forked_by_system_call(void)
{
	in_child(syscall(SYS_fork), reset_sigtrap);
	in_child(syscall(SYS_fork), lock_in);
}

static void is_traced_by_its_parent(void)
{
	int go[2];
	pid_t child;
	char byte;

	if (pipe(go))
		return;
	child = fork();
	if (!child) {
		close(go[1]);
		if (!read(go[0], &byte, 1))
			spin();
		_exit(0);
	}
	printf("seized: %ld\n", ptrace(PTRACE_SEIZE, child, 0, 0));
	close(go[1]);
	print_status(child);
}

static void spawns(void)
{
	int failures = 0, status;
	pid_t child;

	for (int i = 0; i < SPAWNS; i++)
		failures += posix_spawnp(&child, "true", NULL, NULL, (char *[]){ "true", NULL },
					 environ) ||
			    waitpid(child, &status, 0) < 0 || status;
	printf("%d failures\n", failures);
}

static void expands_words(void)
{
	int failures = 0;

	for (int i = 0; i < SPAWNS; i++) {
		wordexp_t words = {};

		failures += wordexp("$(echo word)", &words, 0) || words.we_wordc != 1;
		wordfree(&words);
	}
	printf("%d failures\n", failures);
}

static void unblocks_everything(void)
{
	sigprocmask(SIG_SETMASK, &(sigset_t){}, NULL);
	puts("alive");
}

static void execs_a_static_program_with_everything_blocked(void)
{
	pid_t child = fork();
	char program[4096];
	sigset_t all;

	if (!child) {
		snprintf(program, sizeof(program), "%s-static", arguments[0]);
		sigfillset(&all);
		sigprocmask(SIG_SETMASK, &all, NULL);
		execl(program, program, "unblocks_everything", NULL);
		_exit(127);
	}
	print_status(child);
}

int main(int argc, char **argv)
{
	static const struct habit habits[] = {
		HABIT(asks_to_be_traced),
		HABIT(locks_itself_in),
		HABIT(is_forked_by_system_call),
		HABIT(is_traced_by_its_parent),
		HABIT(spawns),
		HABIT(expands_words),
		HABIT(unblocks_everything),
		HABIT(execs_a_static_program_with_everything_blocked),
		{},
	};
	int over[2], result;
	pid_t sibling;
	char byte;

	if (argc < 2 || strstr(argv[0], "-static") || pipe(over))
		return run_habit(habits, argv);
	sibling = fork();
	if (!sibling) {
		if (read(over[0], &byte, 1) > 0)
			outlive();
		return 0;
	}
	result = run_habit(habits, argv);
	if (write(over[1], "", 1) > 0)
		print_status(sibling);
	return result;
}
