#include "lib/capture/recorder/agent_signals.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "lib/base/log.h"
#include "lib/event/diagnose.h"
#include "lib/event/kernel_calls.h"

enum {
	PROBE_PERIOD = 50 * NSEC_PER_USEC,
	/* Hundreds of periods on any CPU. They are spun only where the probe fails. */
	PROBE_SPINS = 1 << 25,
};

static volatile sig_atomic_t signals;

static void count_signal(int signal __maybe_unused)
{
	signals++;
}

static int open_signalling_clock(pid_t pid)
{
	const struct event_attr attr = { .perf = { .type = PERF_TYPE_SOFTWARE,
						   .config = PERF_COUNT_SW_CPU_CLOCK,
						   .sample_period = PROBE_PERIOD,
						   .disabled = true,
						   .exclude_kernel = true,
						   .inherit = true,
						   .inherit_thread = true,
						   .remove_on_exec = true,
						   .sigtrap = true } };

	return kernel_event_open(&attr, pid, -1, -1);
}

static long context_switches(void)
{
	struct rusage usage = {};

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Before Linux 6.1 and 5.15.77, each signal stopped the clock until the next context switch. */
static bool clock_keeps_signalling(int *fd)
{
	struct sigaction action = { .sa_handler = count_signal }, old_action;
	long switches = context_switches();
	sigset_t trap = { { SIGNAL_BIT(SIGTRAP) } }, old_mask;
	bool keeps_on = false;

	sigaction(SIGTRAP, &action, &old_action);
	sigprocmask(SIG_UNBLOCK, &trap, &old_mask);
	kernel_event_ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int spins = 0, seen = 0; spins < PROBE_SPINS && !keeps_on; spins++) {
		if (signals == seen)
			continue;
		seen = signals;
		keeps_on = seen > 1 + context_switches() - switches;
	}
	close_fd(fd);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	sigaction(SIGTRAP, &old_action, NULL);
	return keeps_on;
}

static struct error *check_events(struct capture *capture, pid_t workload)
{
	__cleanup_close int own = open_signalling_clock(0), workloads = -1;

	capture->can_inherit_threads = own >= 0;
	if (own < 0)
		return error_system(
			errno,
			"this kernel cannot signal from a perf event (that came with Linux 5.13)");
	workloads = open_signalling_clock(workload);
	if (workloads < 0)
		return diagnose_no_attach(
			error_system(errno, "cannot have a perf event signal the program"));
	if (!clock_keeps_signalling(&own))
		return error_new(ERROR_OTHER,
				 "on this kernel a clock stops once it has sent a signal");
	return NULL;
}

/* Reading memory takes the same right as tracing, and disturbs nobody. */
static bool may_trace(pid_t pid)
{
	char byte;
	const struct iovec span = { &byte, sizeof(byte) };

	return process_vm_readv(pid, &span, 1, &span, 1, 0) >= 0 || errno != EPERM;
}

struct error *agent_signals_choose(struct capture *capture, pid_t workload)
{
	struct error *err;

	capture->agent_signals = SIGNALS_OF_TIMERS;
	if (!capture_has_perf_events(capture))
		return NULL;
	err = check_events(capture, workload);
	if (!err) {
		capture->agent_signals = SIGNALS_OF_EVENTS;
		return NULL;
	}
	/* The tracer keeps the rate that was asked for, and timers cannot. */
	if (!capture_has_one_clock(capture) ||
	    (capture->plan->path == CAPTURE_AUTO && !capture->traps && may_trace(workload))) {
		capture->agent_signals = SIGNALS_NONE;
		return err;
	}
	log_warning("sampling user mode with CPU-time timers: %s", err->message);
	error_destroy(err);
	return NULL;
}
