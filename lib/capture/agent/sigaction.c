/*
 * The program's handlers, set as it asks but for two things, which it is not told.
 *
 * They do not block SIGTRAP, or a sample would stay pending and end a later wait.
 * And they keep off the agent's signal stack: SA_ONSTACK counts only once the
 * program has a stack of its own. Then they do block it, for that stack may have
 * room for one signal frame only.
 */
#include "lib/capture/agent/agent.h"

/* Masks of the signals whose handlers, as the program set them, do this. */
static u64 blocks_trap, wants_stack, is_adapted;
static bool program_has_stack;

static bool is_own(int signal)
{
	return signal > 0 && signal < NSIG && agent.own_signals & SIGNAL_BIT(signal);
}

static void set_action(struct sigaction *action, bool on_stack, bool with_trap)
{
	action->sa_flags = (action->sa_flags & ~SA_ONSTACK) | (on_stack ? SA_ONSTACK : 0);
	(with_trap ? sigaddset : sigdelset)(&action->sa_mask, SIGTRAP);
}

static void set_bit(u64 *mask, u64 bit, bool value)
{
	if (value)
		__atomic_fetch_or(mask, bit, __ATOMIC_RELAXED);
	else
		__atomic_fetch_and(mask, ~bit, __ATOMIC_RELAXED);
}

void sigaction_allow_alternate_stack(void)
{
	struct sigaction action;

	if (program_has_stack)
		return;
	program_has_stack = true;
	for_each_bit(bit, wants_stack) {
		NEXT(sigaction)(bit + 1, NULL, &action);
		set_action(&action, true, true);
		NEXT(sigaction)(bit + 1, &action, NULL);
	}
}

WRAPPER int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction asked = action ? *action : (struct sigaction){}, adapted = asked;
	bool on_stack = asked.sa_flags & SA_ONSTACK && program_has_stack;
	u64 bit;

	if (is_own(signal))
		return signals_set_action(signal, action, old);
	if (!agent.own_signals)
		return NEXT(sigaction)(signal, action, old);

	set_action(&adapted, on_stack, on_stack);
	if (NEXT(sigaction)(signal, action ? &adapted : NULL, old))
		return -1;
	bit = SIGNAL_BIT(signal);
	if (old && is_adapted & bit)
		set_action(old, wants_stack & bit, blocks_trap & bit);
	if (action && (agent.has_left || !in_vfork_child())) {
		set_bit(&wants_stack, bit, asked.sa_flags & SA_ONSTACK);
		set_bit(&blocks_trap, bit, sigismember(&asked.sa_mask, SIGTRAP));
		set_bit(&is_adapted, bit, true);
	}
	return 0;
}

static sighandler_t set_handler(int signal, sighandler_t handler, int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;

	return sigaction(signal, &action, &old) ? SIG_ERR : old.sa_handler;
}

WRAPPER sighandler_t signal(int number, sighandler_t handler)
{
	if (is_own(number))
		return set_handler(number, handler, SA_RESTART);
	/* Only the C library knows what siginterrupt() has asked for. */
	if (number > 0 && number < NSIG) {
		set_bit(&is_adapted, SIGNAL_BIT(number), false);
		set_bit(&wants_stack, SIGNAL_BIT(number), false);
	}
	return NEXT(signal)(number, handler);
}

WRAPPER sighandler_t sysv_signal(int signal, sighandler_t handler)
{
	return set_handler(signal, handler, SA_RESETHAND | SA_NODEFER);
}

WRAPPER int sigignore(int signal)
{
	return set_handler(signal, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

WRAPPER sighandler_t sigset(int signal, sighandler_t disposition)
{
	struct sigaction action = { .sa_handler = disposition }, old;
	bool holds = disposition == SIG_HOLD;
	sigset_t one, before;

	sigemptyset(&one);
	if (sigaddset(&one, signal) || sigaction(signal, holds ? NULL : &action, &old) ||
	    sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &one, &before))
		return SIG_ERR;
	return sigismember(&before, signal) ? SIG_HOLD : old.sa_handler;
}

/* Other names under which the C library exports the same. */
#define ALIAS(name, target) \
	__asm__(".globl " #name "\n.type " #name ", @function\n.set " #name ", " #target)

ALIAS(__sigaction, sigaction);
ALIAS(bsd_signal, signal);
ALIAS(ssignal, signal);
ALIAS(__sysv_signal, sysv_signal);
