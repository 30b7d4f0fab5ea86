/* From a signal frame to a snapshot; and the timers that stand in for perf events. */
#include <gnu/lib-names.h>
#include <sys/prctl.h>
#include <time.h>

#include "arch/x86/signal_return.h"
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
	pid_t tid; /* at its last snapshot */
	u64 last_signal;
	u64 signals;
	bool has_timer;
	int timer;
};

static THREAD_LOCAL struct sampler_thread thread;

/*
 * Zydis is bound to itself and the C library, not to a sanitizer or to another Zydis in the
 * program. A sanitizer's dlopen() refuses to do that.
 */
static void load_decoder(void)
{
	typeof(dlopen) *open_library = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "dlopen");
	void *zydis = (open_library ?: dlopen)(ZYDIS_SONAME, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
	typeof(ZydisDecoderInit) *init = zydis ? dlsym(zydis, "ZydisDecoderInit") : NULL;

	if (init && ZYAN_SUCCESS(init(&agent.decoder.zydis, ZYDIS_MACHINE_MODE_LONG_64,
				      ZYDIS_STACK_WIDTH_64)))
		agent.decoder.decode = dlsym(zydis, "ZydisDecoderDecodeFull");
}

void sampler_init(void)
{
	own_code_init();
	load_decoder();
	dlerror();
}

/* Not through the vDSO, which faults in a program that has forbidden itself RDTSC. */
static u64 now(void)
{
	struct timespec time = {};

	raw_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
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

	thread = (struct sampler_thread){};
	if (!period || !agent_is_sampling())
		return;
	event._sigev_un._tid = own_tid();
	times = (struct itimerspec){ timespec_of(period),
				     timespec_of(random_first_period(period, now())) };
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

static void copy_gprs(const ucontext_t *context, u64 *gprs)
{
	static const u8 places[X86_R16] = {
		REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI,	       REG_RDI,
		REG_RBP, REG_RSP, REG_RIP, REG_EFL, [X86_R8] = REG_R8, REG_R9,
		REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,	       REG_R15,
	};
	const greg_t *saved = context->uc_mcontext.gregs;

	for_each_bit(reg, X86_GPR_MASK)
		gprs[reg] = saved[places[reg]];
	/* CS, GS, FS and SS share a word. */
	gprs[X86_CS] = saved[REG_CSGSFS] & 0xffff;
	gprs[X86_SS] = (u64)saved[REG_CSGSFS] >> 48;
}

/* Fills a slot, which the caller marks ready. */
bool sampler_snapshot(enum snapshot_kind kind, const ucontext_t *context, u32 *ret_slot)
{
	const struct agent_settings *settings = &agent.settings;
	const void *image = context->uc_mcontext.fpregs;
	struct snapshot *snapshot;

	if (!image || !pool_claim(&agent.pool, kind, ret_slot))
		return false;
	snapshot = pool_slot(&agent.pool, *ret_slot);
	snapshot->kind = kind;
	snapshot->pid = agent.pid;
	/* Anew each time, for a child that was forked behind the agent's back. */
	snapshot->tid = thread.tid = own_tid();
	snapshot->previous_time = thread.last_signal;
	snapshot->time = thread.last_signal = now();
	snapshot->period = 1;
	snapshot->trap_flags = 0;
	copy_gprs(context, snapshot->gprs);
	xsave_extract(&settings->layout, image, signal_frame_xsave_size(context),
		      settings->shape.vector_qwords, &snapshot->state);
	if (!own_code_read(snapshot))
		snapshot_read_code(snapshot);
	snapshot_read_data(snapshot, &settings->shape,
			   agent.decoder.decode ? &agent.decoder : NULL);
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
	if ((is_timer || !(((const struct perf_siginfo *)info)->flags & PERF_SIGNAL_IS_LATE)) &&
	    sampler_snapshot(is_timer ? SNAPSHOT_OF_TIMER : SNAPSHOT_OF_SAMPLE, context, &slot)) {
		struct snapshot *snapshot = pool_slot(&agent.pool, slot);

		/* Timers run by the scheduler's tick, which may be slower than the rate asked for.
		 */
		if (is_timer) {
			snapshot->period =
				agent.settings.timer_period * (1 + (u64)info->si_overrun);
			raw_syscall(SYS_prctl, PR_GET_NAME, snapshot->name);
		}
		pool_set_state(&agent.pool, slot, SLOT_READY);
	} else {
		thread.last_signal = now();
	}
	traps_rearm(context);
	if (thread.tid != agent.pid)
		main_thread_give_way(context);
	return true;
}
