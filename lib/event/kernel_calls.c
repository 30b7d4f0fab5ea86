#include "lib/event/kernel_calls.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int kernel_event_open(const struct event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	/* A copy, because the kernel answers E2BIG by writing its own size back. */
	struct event_attr sized = *attr;

	sized.perf.size = event_attr_size(attr);
	return syscall(SYS_perf_event_open, &sized, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

int kernel_event_ioctl(int fd, unsigned long request, unsigned long arg)
{
	return ioctl(fd, request, arg);
}

struct perf_event_mmap_page *kernel_ring_map(int fd, size_t size)
{
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return ring == MAP_FAILED ? NULL : ring;
}

void kernel_ring_unmap(struct perf_event_mmap_page *ring, size_t size)
{
	munmap(ring, size);
}

const char *kernel_sysfs(void)
{
	return "/sys";
}
