/*
 * Calls the functions that the agent wraps and of which glibc keeps an older, different version.
 * It fails if it gets the older one.
 *
 * usage: versioned_calls SCRIPT     an executable file without a first line of "#!"
 */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sigevent event = { .sigev_notify = SIGEV_NONE };
	timer_t timer = (timer_t)-1;
	pid_t child;

	/* The older one fills half of the id. */
	if (argc != 2 || timer_create(CLOCK_MONOTONIC, &event, &timer) || (long)timer < 0)
		return 1;
	/* The older ones hand such a file to the shell. */
	if (posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ) != ENOEXEC ||
	    posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) != ENOEXEC)
		return 2;
	return 0;
}
