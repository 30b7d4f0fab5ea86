/*
 * The kernel wakes the main thread for a signal to the process, and a thread that only
 * computes never looks for one. But the return from a handler does, and would take it
 * from under the main thread, whose wait would then go on.
 */
#include <fcntl.h>
#include <time.h>

#include "lib/capture/agent/agent.h"

enum {
	PAUSE = 100 * NSEC_PER_USEC,
	/* The main thread may be in a wait that no signal ends. */
	MAX_PAUSES = 1000,
};

static const char *find_field(const char *status, const char *key)
{
	for (; *status; status++) {
		size_t same = 0;

		while (key[same] && key[same] == status[same])
			same++;
		if (!key[same])
			return status + same;
	}
	return status;
}

static u64 read_mask(const char *status, const char *key)
{
	u64 mask = 0;

	for (const char *digit = find_field(status, key); *digit >= '0'; digit++)
		mask = mask << 4 | (*digit - (*digit >= 'a' ? 'a' - 10 : '0'));
	return mask;
}

/* Not inlined, so that only this rare path takes the room on the stack. */
static __attribute__((noinline)) u64 signals_for_main_thread(void)
{
	long fd = raw_open("/proc/self/status", O_RDONLY);
	char status[3072] = "";

	if (fd < 0)
		return 0;
	raw_syscall(SYS_read, fd, status, sizeof(status) - 1);
	raw_syscall(SYS_close, fd);
	if (*find_field(status, "\nState:\t") == 'Z')
		return 0;
	return read_mask(status, "\nShdPnd:\t") & ~read_mask(status, "\nSigBlk:\t");
}

void main_thread_give_way(ucontext_t *context)
{
	const u64 would_take = ~*signal_bits(&context->uc_sigmask) & ~agent.own_signals;

	for (int pauses = 0; pauses < MAX_PAUSES; pauses++) {
		u64 pending = 0;

		/* The cheap look comes last, to leave a new signal the least time. */
		if (pauses)
			raw_syscall(SYS_ppoll, NULL, 0, (&(struct timespec){ 0, PAUSE }));
		raw_syscall(SYS_rt_sigpending, &pending, sizeof(pending));
		if (!(pending & would_take) || !(signals_for_main_thread() & would_take))
			return;
	}
}
