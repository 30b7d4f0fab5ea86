/* The system call that a stopped thread has just made, by its registers. */
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include "arch/host.h"
#include "lib/base/cleanup.h"

struct traced_call {
	pid_t pid;
	pid_t tid;
	struct call_regs regs;
};

/* A descriptor of our own for the file in the first argument, or -1. Needs Linux 5.6. */
static inline int call_borrow_file(const struct traced_call *call)
{
	__cleanup_close int process = syscall(__NR_pidfd_open, call->pid, 0);

	return syscall(__NR_pidfd_getfd, process, (int)call->regs.args[0], 0);
}

/* 0 if @fd is no socket. */
static inline int socket_option(int fd, int option)
{
	int value = 0;

	getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) });
	return value;
}
