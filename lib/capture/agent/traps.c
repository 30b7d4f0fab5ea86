/*
 * record --trap. With an exception unmasked, the instruction that raises it
 * faults before it has written anything. The agent takes a snapshot, masks the
 * exception, and steps over the instruction, which now gives its usual result.
 */
#include <fenv.h>
#include <time.h>

#include "lib/capture/agent/agent.h"

enum {
	/*
	 * Steps that are not recorded cost credit. Without any, a thread runs masked until its next
	 * sample brings more.
	 */
	MAX_STEP_DEBT = TRAPS_BEFORE_PAUSE,
	STEPS_PER_SAMPLE = 8,
};

#define FAULT_SIGNALS \
	(SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))

struct trap_thread {
	bool stepping;
	bool has_slot;
	u32 slot;
	u32 flags_before;
	u64 mask_before;
	u32 step_debt;
	bool has_paused; /* since its last trap, so it may have missed some */
};

static THREAD_LOCAL struct trap_thread thread;

static u32 programs_exceptions; /* those that it unmasks itself */

static u32 own_exceptions(void)
{
	return agent.settings.traps & ~programs_exceptions;
}

/* @context is NULL for the calling thread. */
static void unmask(ucontext_t *context, u32 exceptions)
{
	host_set_unmasked_exceptions(context, host_unmasked_exceptions(context) | exceptions);
}

void traps_start_thread(void)
{
	if (own_exceptions() && agent_is_sampling())
		unmask(NULL, own_exceptions());
}

void traps_stop_thread(void)
{
	traps_disarm(NULL);
}

void traps_disarm(ucontext_t *context)
{
	host_set_unmasked_exceptions(context,
				     host_unmasked_exceptions(context) & ~own_exceptions());
}

/* The kernel kills a thread that faults while it has the signal blocked. */
static void arm(ucontext_t *context)
{
	if (own_exceptions() && agent_is_sampling() &&
	    !(*signal_bits(&context->uc_sigmask) & agent.own_signals))
		unmask(context, own_exceptions());
}

void traps_rearm(ucontext_t *context)
{
	thread.step_debt -= min(thread.step_debt, (u32)STEPS_PER_SAMPLE);
	if (!thread.stepping)
		arm(context);
}

static void end_step(ucontext_t *context)
{
	u32 flags = host_raised_exceptions(context), raised = flags & agent.settings.traps;

	host_set_raised_exceptions(context, flags | thread.flags_before);
	host_single_step(context, false);
	*signal_bits(&context->uc_sigmask) = thread.mask_before;
	thread.stepping = false;
	if (thread.has_slot) {
		pool_slot(&agent.pool, thread.slot)->trap_flags = raised;
		pool_set_state(&agent.pool, thread.slot, raised ? SLOT_READY : SLOT_FREE);
	}
}

static bool take_snapshot(const ucontext_t *context)
{
	if (agent_is_paused())
		return false;
	if (trap_budget_spend(context, !thread.has_paused))
		return sampler_snapshot(SNAPSHOT_OF_TRAP, context, &thread.slot);
	pool_count_drop(&agent.pool, SNAPSHOT_OF_TRAP);
	return false;
}

bool traps_handle_exception(const siginfo_t *info, ucontext_t *context)
{
	if (info->si_code <= 0 || !host_is_fp_exception(context))
		return false;
	/* If it faults with all of xperf's masked, the program has unmasked another. */
	if (!(host_unmasked_exceptions(context) & own_exceptions())) {
		if (thread.stepping)
			end_step(context);
		return false;
	}
	traps_disarm(context);
	if (!agent_is_sampling() || thread.stepping ||
	    *signal_bits(&context->uc_sigmask) & SIGNAL_BIT(SIGTRAP))
		return true;

	thread.has_slot = take_snapshot(context);
	thread.has_paused = !thread.has_slot && thread.step_debt == MAX_STEP_DEBT;
	if (thread.has_paused)
		return true;
	thread.step_debt += !thread.has_slot;
	/* The flags are sticky: only from a clean start do they tell what this step raises. */
	thread.flags_before = host_raised_exceptions(context);
	host_set_raised_exceptions(context, 0);
	host_single_step(context, true);
	/* A handler of the program's that ran now might never return to the step. */
	thread.mask_before = *signal_bits(&context->uc_sigmask);
	*signal_bits(&context->uc_sigmask) |= ~FAULT_SIGNALS;
	thread.stepping = true;
	return true;
}

bool traps_handle_step(const siginfo_t *info, ucontext_t *context)
{
	if (!thread.stepping || info->si_code != TRAP_TRACE)
		return false;
	end_step(context);
	arm(context);
	return true;
}

WRAPPER int feenableexcept(int exceptions)
{
	programs_exceptions |= exceptions & FE_ALL_EXCEPT;
	return ((typeof(feenableexcept) *)dlsym(RTLD_NEXT, "feenableexcept"))(exceptions);
}

/* The C library may start a thread that inherits the masks, and calls back with SIGFPE blocked. */
WRAPPER int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
	u32 unmasked = host_unmasked_exceptions(NULL) & own_exceptions();
	int result;

	traps_stop_thread();
	result = NEXT(timer_create)(clock, event, timer);
	unmask(NULL, unmasked);
	return result;
}
