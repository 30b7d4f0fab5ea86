/*
 * What programs do with processes and threads. Those that start or become another program run
 * the one that follows the habit's name, and each habit runs it once.
 */
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "habits.h"

static char **program(void)
{
	return arguments + 2;
}

static const char *command_line(void)
{
	static char line[4096];

	for (char **word = program(); *word; word++)
		snprintf(line + strlen(line), sizeof(line) - strlen(line), "'%s' ", *word);
	return line;
}

static void become_program(void)
{
	execvp(*program(), program());
	_exit(127);
}

static void wait_for(pid_t child)
{
	int status = -1;

	waitpid(child, &status, 0);
	printf("status %d\n", status);
}

static void spawns(void)
{
	pid_t child;

	printf("missing: %d\n",
	       posix_spawn(&child, "/nonexistent", NULL, NULL, program(), environ));
	posix_spawnp(&child, *program(), NULL, NULL, program(), environ);
	wait_for(child);
}

static void vforks(void)
{
	pid_t child = vfork(); /* NOLINT: this is the habit */

	if (!child)
		become_program(); /* NOLINT */
	wait_for(child);
}

static void forks_by_system_call(void)
{
	pid_t child = syscall(SYS_fork);

	if (!child) {
		burn(30);
		become_program();
	}
	wait_for(child);
}

static void calls_system(void)
{
	printf("status %d\n", system(command_line()));
}

static void calls_popen(void)
{
	printf("status %d\n", pclose(popen(command_line(), "w")));
}

static void closes_every_descriptor(void)
{
	syscall(SYS_close_range, 0, ~0u, 0);
	burn(20);
	become_program();
}

static void fails_to_exec(void)
{
	execl("/dev/null", "null", NULL);
	printf("%s\n", strerror(errno));
	burn(20);
	become_program();
}

static void execs_many_times(void)
{
	char *count = getenv("COUNT"), next[16];

	snprintf(next, sizeof(next), "%d", count ? atoi(count) + 1 : 0);
	setenv("COUNT", next, 1);
	if (strcmp(next, "50"))
		execv(arguments[0], arguments);
	become_program();
}

static void *run_program(void *unused)
{
	burn(20);
	become_program();
	return unused;
}

static void execs_in_a_thread_that_outlives_main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_program, NULL);
	pthread_exit(NULL);
}

static void forks_with_a_large_heap(void)
{
	const size_t size = 256 << 20;
	char *heap = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memset(heap, 1, size);
	for (int i = 0; i < 5; i++) {
		pid_t child = fork();

		if (!child)
			_exit(heap[size - 1]);
		wait_for(child);
	}
	become_program();
}

static void *meet(void *barrier)
{
	pthread_barrier_wait(barrier);
	for (volatile int i = 0; i < 200000; i++)
		;
	return NULL;
}

static void starts_a_thousand_threads(void)
{
	pthread_barrier_t barrier;
	pthread_t threads[1000];

	pthread_barrier_init(&barrier, NULL, 1000);
	for (int i = 0; i < 1000; i++) {
		if (pthread_create(&threads[i], NULL, meet, &barrier))
			exit(1);
	}
	for (int i = 0; i < 1000; i++)
		pthread_join(threads[i], NULL);
	become_program();
}

int main(__attribute__((unused)) int argc, char **argv)
{
	static const struct habit habits[] = {
		HABIT(spawns),
		HABIT(vforks),
		HABIT(forks_by_system_call),
		HABIT(calls_system),
		HABIT(calls_popen),
		HABIT(closes_every_descriptor),
		HABIT(fails_to_exec),
		HABIT(execs_many_times),
		HABIT(execs_in_a_thread_that_outlives_main),
		HABIT(forks_with_a_large_heap),
		HABIT(starts_a_thousand_threads),
		{},
	};

	return run_habit(habits, argv);
}
