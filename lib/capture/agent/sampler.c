/* From a signal frame to a snapshot; and the timers that stand in for perf events. */
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "lib/base/clock.h"
#include "lib/capture/agent/agent.h"

#ifndef TRAP_PERF
#define TRAP_PERF 6
#endif

/* What the C library's siginfo_t leaves out. */
struct perf_siginfo {
	int signo, errnum, code;
	void *address;
	u64 data;
	u32 type;
	u32 flags;
} __attribute__((may_alias));

/* The signal was blocked at the sample, and comes late. */
#define PERF_SIGNAL_IS_LATE 1

/*
 * The calling thread's time in user mode. Only a tick in user mode advances it, so its timers never
 * leave a signal pending in a system call.
 */
#define CLOCK_THREAD_USER_TIME (-3)

struct sampler_thread {
	pid_t tid;
	u64 last_signal;
	u64 signals;
	bool has_timer;
	int timer;
};

static THREAD_LOCAL struct sampler_thread thread;

/* The C library's own: a sanitizer's or a faketime's may not be safe, or true. */
static typeof(clock_gettime) *read_clock;

/* The kernel clears it in a child, also in one that is forked behind the agent's back. */
static bool *tids_are_known;

static struct operand_decoder decoder;
static bool has_decoder;

#ifdef DECODER_LIBRARY
/*
 * The decoder is bound to itself and the C library, not to a sanitizer or to another copy in the
 * program. A sanitizer's dlopen() refuses to do that.
 */
static void load_decoder(void *libc)
{
	typeof(dlopen) *open_library = dlsym(libc, "dlopen") ?: (void *)dlopen;
	void *library = open_library(DECODER_LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);

	has_decoder = library && host_decoder_init(&decoder, library);
}
#else
static void load_decoder(void *libc __maybe_unused)
{
	has_decoder = host_decoder_init(&decoder, NULL);
}
#endif

void sampler_init(void)
{
	void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
	long page = raw_syscall(SYS_mmap, NULL, HOST_PAGE_SIZE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page >= 0 && !raw_syscall(SYS_madvise, page, HOST_PAGE_SIZE, MADV_WIPEONFORK))
		tids_are_known = (bool *)page;
	read_clock = dlsym(libc, "clock_gettime");
	host_handler_init();
	code_read_init();
	load_decoder(libc);
	dlerror();
}

u64 sampler_now(void)
{
	struct timespec time = {};

	if (agent.lacks_tsc)
		raw_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
	else
		read_clock(CLOCK_MONOTONIC, &time);
	return nanoseconds_of(time);
}

/* In a handler with cold caches, even this system call would add a tenth to the cost. */
static pid_t current_tid(void)
{
	if (!thread.tid || !tids_are_known || !*tids_are_known)
		thread.tid = own_tid();
	return thread.tid;
}

void sampler_start_process(void)
{
	sampler_start_thread();
	if (tids_are_known)
		*tids_are_known = true;
}

void sampler_start_thread(void)
{
	const u64 period = agent.settings.timer_period;
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = SIGTRAP,
		.sigev_value.sival_ptr = (void *)AGENT_SIGNAL_COOKIE,
	};
	struct itimerspec times;

	thread = (struct sampler_thread){ .tid = own_tid() };
	if (!period || !agent_is_sampling())
		return;
	event._sigev_un._tid = thread.tid;
	times = (struct itimerspec){ timespec_of(period),
				     timespec_of(random_first_period(period, sampler_now())) };
	thread.has_timer =
		!raw_syscall(SYS_timer_create, CLOCK_THREAD_USER_TIME, &event, &thread.timer);
	if (thread.has_timer)
		raw_syscall(SYS_timer_settime, thread.timer, 0, &times, NULL);
}

bool sampler_thread_is_young(void)
{
	return thread.signals < YOUNG_SAMPLES;
}

void sampler_stop_thread(void)
{
	if (thread.has_timer)
		raw_syscall(SYS_timer_delete, thread.timer);
	thread.has_timer = false;
}

/* Fills a slot, which the caller marks ready. */
bool sampler_snapshot(enum snapshot_kind kind, const ucontext_t *context, u32 *ret_slot)
{
	const struct agent_settings *settings = &agent.settings;
	struct python_request python;
	struct snapshot *snapshot;

	if (!pool_claim(&agent.pool, kind, ret_slot))
		return false;
	snapshot = pool_slot(&agent.pool, *ret_slot);
	snapshot->kind = kind;
	snapshot->pid = agent.pid;
	snapshot->tid = current_tid();
	snapshot->previous_time = thread.last_signal;
	snapshot->time = thread.last_signal = sampler_now();
	snapshot->period = 1;
	snapshot->trap_flags = 0;
	if (!host_read_frame(context, &settings->layout, settings->shape.vector_qwords,
			     snapshot->gprs, &snapshot->state)) {
		pool_set_state(&agent.pool, *ret_slot, SLOT_FREE);
		return false;
	}
	if (!code_read_in_place(snapshot))
		snapshot_read_code(snapshot);
	snapshot_read_python(snapshot, &settings->shape,
			     python_prepare(snapshot->tid, &python) ? &python : NULL);
	snapshot_read_data(snapshot, &settings->shape, has_decoder ? &decoder : NULL);
	thread_stacks_scan(snapshot);
	snapshot->end_time = sampler_now();
	return true;
}

bool sampler_owns(const siginfo_t *info)
{
	if (info->si_code == SI_TIMER)
		return (u64)info->si_value.sival_ptr == AGENT_SIGNAL_COOKIE;
	return info->si_code == TRAP_PERF &&
	       ((const struct perf_siginfo *)info)->data == AGENT_SIGNAL_COOKIE;
}

bool sampler_handle(const siginfo_t *info, ucontext_t *context)
{
	bool is_timer = info->si_code == SI_TIMER;
	u32 slot;

	if (!sampler_owns(info))
		return false;
	thread.signals++;
	if (!agent_is_sampling()) {
		if (is_timer)
			sampler_stop_thread();
		return true;
	}
	if (!(is_timer ? agent_is_paused() :
			 ((const struct perf_siginfo *)info)->flags & PERF_SIGNAL_IS_LATE) &&
	    sampler_snapshot(is_timer ? SNAPSHOT_OF_TIMER : SNAPSHOT_OF_SAMPLE, context, &slot)) {
		struct snapshot *snapshot = pool_slot(&agent.pool, slot);

		/* Timers run by the scheduler's tick, which may be slower than asked for. */
		if (is_timer) {
			snapshot->period =
				agent.settings.timer_period * (1 + (u64)info->si_overrun);
			raw_syscall(SYS_prctl, PR_GET_NAME, snapshot->name);
		}
		pool_set_state(&agent.pool, slot, SLOT_READY);
	} else {
		thread.last_signal = sampler_now();
	}
	traps_rearm(context);
	if (current_tid() != agent.pid)
		main_thread_give_way(context);
	return true;
}
