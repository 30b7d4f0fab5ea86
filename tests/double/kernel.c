#include "lib/event/kernel_calls.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/double/double.h"

enum {
	MAX_FDS = 65536,
	SHORTEST_PERIOD = 100000, /* nanoseconds, for the clock that stands in */
};

/* By the leader's descriptor. */
static struct group groups[MAX_FDS];

static bool stops_once_enabled[MAX_FDS];

/* Until then rings can be the kernel's own, with no delay. */
static bool hardware_was_opened;

/* The IP keeps a mask from being empty; ring.c takes it out again. */
static u64 real_mask(u64 mask)
{
	return (mask & BASIC_GPRS) | BIT(8);
}

static struct perf_event_attr clock_for(const struct perf_event_attr *attr)
{
	struct perf_event_attr clock = *attr;

	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	clock.config1 = clock.precise_ip = 0;
	if (!clock.freq)
		clock.sample_period = max(clock.sample_period, SHORTEST_PERIOD);
	clock.sample_regs_intr = real_mask(attr->sample_regs_intr);
	clock.sample_regs_user = real_mask(attr->sample_regs_user);
	return clock;
}

int kernel_event_open(const struct event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	struct group group = group_fd >= 0 ? groups[group_fd % MAX_FDS] : (struct group){};
	bool signals_once = attr->perf.sigtrap && double_machine()->features & SIGNALS_ONCE;
	struct wire_attr wire = {};
	struct perf_event_attr real;
	u64 id;
	int fd;

	memcpy(&wire, attr, event_attr_size(attr));
	errno = validate(&wire, cpu, &group);
	if (errno)
		return -1;
	real = is_hardware(&wire) ? clock_for(&wire.perf) : wire.perf;
	real.size = sizeof(real);
	/* The kernel limits the overflows only of an event that is not inherited. */
	if (signals_once)
		real.inherit = real.inherit_thread = false;
	fd = syscall(SYS_perf_event_open, &real, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return fd;
	stops_once_enabled[fd % MAX_FDS] = signals_once;
	groups[(group_fd >= 0 ? group_fd : fd) % MAX_FDS] = group;
	if (is_hardware(&wire) && !ioctl(fd, PERF_EVENT_IOC_ID, &id)) {
		hardware_was_opened = true;
		ring_rewrite_event(id, &wire);
	}
	return fd;
}

int kernel_event_ioctl(int fd, unsigned long request, unsigned long arg)
{
	int status = request == PERF_EVENT_IOC_ENABLE && stops_once_enabled[fd % MAX_FDS] ?
			     ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) :
			     ioctl(fd, request, arg);

	if (request == PERF_EVENT_IOC_DISABLE)
		ring_flush();
	return status;
}

struct perf_event_mmap_page *kernel_ring_map(int fd, size_t size)
{
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return NULL;
	return hardware_was_opened ? ring_shadow(ring, size) : ring;
}

void kernel_ring_unmap(struct perf_event_mmap_page *ring, size_t size)
{
	munmap(ring_unshadow(ring), size);
}
