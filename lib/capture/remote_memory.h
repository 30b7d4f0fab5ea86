/* A thread's memory through the kernel, which answers a bad address with an error and no fault. */
#pragma once

#include <sys/uio.h>

#include "arch/host.h"

/* Returns how many bytes there were before the first page that cannot be read. */
static inline size_t remote_read_spans(pid_t tid, const struct iovec *from, const struct iovec *to,
				       size_t count)
{
	long done = raw_syscall(SYS_process_vm_readv, tid, to, count, from, count, 0);

	return max(done, 0);
}

static inline size_t remote_read(pid_t tid, u64 address, void *to, size_t size)
{
	const struct iovec local = { to, size }, remote = { (void *)address, size };

	return remote_read_spans(tid, &remote, &local, 1);
}

static inline bool remote_write(pid_t tid, u64 address, const void *from, size_t size)
{
	const struct iovec local = { (void *)from, size }, remote = { (void *)address, size };

	return raw_syscall(SYS_process_vm_writev, tid, &local, 1, &remote, 1, 0) == (long)size;
}
