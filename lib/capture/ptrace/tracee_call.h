/* The system call that a stopped thread has just made, by its registers. */
#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

#include "lib/base/cleanup.h"
#include "lib/base/util.h"

/* As orig_rax: the kernel takes the thread to be in no call, and leaves its registers alone. */
#define NO_CALL (-1ULL)

struct traced_call {
	pid_t pid;
	pid_t tid;
	struct user_regs_struct regs;
};

static inline unsigned long long *call_argument(struct user_regs_struct *regs, unsigned int index)
{
	unsigned long long *all[] = { &regs->rdi, &regs->rsi, &regs->rdx, &regs->r10, &regs->r8 };

	return all[index];
}

static inline long call_result(const struct traced_call *call)
{
	return call->regs.rax;
}

/* A descriptor of our own for the file in the first argument, or -1. Needs Linux 5.6. */
static inline int call_borrow_file(const struct traced_call *call)
{
	__cleanup_close int process = syscall(SYS_pidfd_open, call->pid, 0);

	return syscall(SYS_pidfd_getfd, process, (int)call->regs.rdi, 0);
}

/* 0 if @fd is no socket. */
static inline int socket_option(int fd, int option)
{
	int value = 0;

	getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) });
	return value;
}
