#pragma once

#include <err.h>
#include <unistd.h>

/* For a child that is to be signalled: to kill(), -1 means every process. */
static inline pid_t must_fork(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "cannot fork");
	return child;
}
