/*
 * What programs do that decides who may trace them under Yama. Each habit runs the program that
 * follows its name.
 */
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "habits.h"

static void become_program(void)
{
	execvp(arguments[2], arguments + 2);
	_exit(127);
}

/* An orphan is nobody's descendant, and Yama lets only ancestors attach. */
static void leaves_an_orphan(void)
{
	int alive[2];
	char byte;

	if (pipe(alive))
		exit(1);
	if (!fork()) {
		pid_t parent = getpid();

		if (fork())
			_exit(0);
		while (getppid() == parent)
			usleep(1000);
		become_program();
	}
	close(alive[1]);
	wait(NULL);
	printf("end of file: %zd\n", read(alive[0], &byte, 1));
}

struct reader {
	pid_t pid;
	int start;
};

/* A child that, when told to, reads its parent's memory, which takes the right to attach. */
static struct reader start_reader(void)
{
	static char byte;
	struct iovec place = { &byte, 1 };
	int start[2];
	pid_t pid;

	if (pipe(start))
		exit(1);
	pid = fork();
	if (!pid)
		_exit(read(start[0], &byte, 1) != 1 ||
		      process_vm_readv(getppid(), &place, 1, &place, 1, 0) != 1);
	return (struct reader){ pid, start[1] };
}

static void ask(const char *who, struct reader reader)
{
	int status = -1;

	if (write(reader.start, "", 1) == 1)
		waitpid(reader.pid, &status, 0);
	printf("%s: %s\n", who, status ? "refused" : "allowed");
}

/* As crash reporters do. */
static void names_its_own_tracer(void)
{
	struct reader named = start_reader(), other = start_reader();
	pid_t child;

	ask("before", start_reader());
	prctl(PR_SET_PTRACER, named.pid, 0, 0, 0);
	child = fork();
	if (!child)
		become_program();
	waitpid(child, NULL, 0);
	posix_spawnp(&child, arguments[2], NULL, NULL, arguments + 2, environ);
	waitpid(child, NULL, 0);
	printf("status %d\n", system("exit 0"));
	printf("status %d\n", pclose(popen("exit 0", "w")));
	ask("the one named", named);
	ask("another", other);
}

int main(__attribute__((unused)) int argc, char **argv)
{
	static const struct habit habits[] = {
		HABIT(leaves_an_orphan),
		HABIT(names_its_own_tracer),
		{},
	};

	return run_habit(habits, argv);
}
