#include "lib/capture/ptrace/tracee_stack.h"

#include <fcntl.h>

/* In an entry of /proc/PID/pagemap: present, or swapped out. */
#define PAGE_IN_USE (BIT(63) | BIT(62))

/* Where the stack pointer stood at the exec: field 28 of its stat, and 26 after the name. */
static u64 main_stack_top(pid_t pid)
{
	__cleanup_buffer struct buffer stat = {};
	const char *at = strrchr(proc_read(&stat, pid, "stat"), ')');

	for (int field = 0; at && field < 26; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

static bool find_touched(pid_t tid, u64 first_page, size_t nr_pages, u8 *ret)
{
	u64 entries[STACK_SCAN_MAX_PAGES];
	const ssize_t size = nr_pages * sizeof(*entries);
	__cleanup_close int fd = -1;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/pagemap", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 ||
	    pread(fd, entries, size, first_page / HOST_PAGE_SIZE * sizeof(*entries)) != size)
		return false;
	for (size_t i = 0; i < nr_pages; i++)
		ret[i] = !!(entries[i] & PAGE_IN_USE);
	return true;
}

void tracee_scan_stack(struct tracee *tracee, struct tracee_sampler *sampler)
{
	if (!tracee->stack_top)
		tracee->stack_top = tracee->tid == tracee->pid ? main_stack_top(tracee->pid) :
								 host_thread_pointer(tracee->tid);
	stack_scan(sampler->snapshot, &sampler->capture->shape,
		   &(struct stack_scan){ tracee->stack_top, sampler->scan_room, find_touched });
}
