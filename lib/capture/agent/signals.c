/*
 * The agent needs SIGTRAP, and with --trap SIGFPE, handled and unblocked at all
 * times. The program keeps a handler and a mask of its own for them in here, and
 * gets each such signal that is not xperf's as the kernel would have given it.
 */
#include <errno.h>
#include <pthread.h>

#include "lib/capture/agent/agent.h"

/* The classic signals that can be blocked. */
#define BLOCKABLE (low_bits(31) & ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)))

struct believed_mask {
	u64 blocked;
	/*
	 * What was really blocked along with it. If that no longer is, siglongjmp() or a handler's
	 * return has replaced the mask unseen.
	 */
	u64 along_with;
};

static struct sigaction programs_actions[SIGFPE + 1];
static u64 trap_added_to_mask; /* of these signals' handlers */

static THREAD_LOCAL struct believed_mask thread_mask, vfork_mask;
static THREAD_LOCAL pid_t vfork_pid;

static bool is_own(int signal)
{
	return signal > 0 && signal <= SIGFPE && agent.own_signals & SIGNAL_BIT(signal);
}

static u64 change_real_mask(int how, u64 signals)
{
	u64 previous = 0;

	raw_syscall(SYS_rt_sigprocmask, how, &signals, &previous, sizeof(signals));
	return previous;
}

static struct believed_mask *callers_mask(void)
{
	pid_t pid = agent.has_left ? agent.pid : raw_syscall(SYS_getpid);

	if (pid == agent.pid)
		return &thread_mask;
	if (vfork_pid != pid)
		vfork_mask = thread_mask;
	vfork_pid = pid;
	return &vfork_mask;
}

static u64 believed_given(struct believed_mask mask, u64 real)
{
	return (real & mask.along_with) == mask.along_with ? mask.blocked : 0;
}

u64 signals_believed_blocked(void)
{
	struct believed_mask mask = *callers_mask();

	return mask.blocked ? believed_given(mask, change_real_mask(SIG_BLOCK, 0)) : 0;
}

void signals_start_thread(u64 believed_blocked)
{
	u64 real = change_real_mask(SIG_UNBLOCK, agent.own_signals);

	thread_mask = (struct believed_mask){ believed_blocked | (real & agent.own_signals),
					      real & BLOCKABLE & ~agent.own_signals };
}

static void send_again(int signal, const siginfo_t *info, bool to_thread)
{
	pid_t pid = raw_syscall(SYS_getpid);

	if (to_thread)
		raw_syscall(SYS_rt_tgsigqueueinfo, pid, own_tid(), signal, info);
	/* Only the main thread may pass on who the sender was. */
	else if (raw_syscall(SYS_rt_sigqueueinfo, pid, signal, info))
		raw_syscall(SYS_kill, pid, signal);
}

/* Takes a signal of xperf's out of the queue, where SIGTRAP has really been blocked. */
void signals_discard_own(void)
{
	const u64 trap = SIGNAL_BIT(SIGTRAP);
	siginfo_t info = {};

	if (raw_syscall(SYS_rt_sigtimedwait, &trap, &info, &(struct timespec){}, sizeof(trap)) ==
		    SIGTRAP &&
	    !sampler_owns(&info))
		send_again(SIGTRAP, &info, info.si_code == SI_TKILL);
}

/*
 * The program's signal has to wait in the kernel, for sigwait() or a signalfd to find. So it gets
 * really blocked, and xperf's signals must end, or they would be found there too.
 */
static void hold_back(int signal, const siginfo_t *info, ucontext_t *context)
{
	agent_leave();
	traps_disarm(context);
	*signal_bits(&context->uc_sigmask) |= SIGNAL_BIT(signal);
	send_again(signal, info, info->si_code == SI_TKILL);
}

static bool has_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void set_real_disposition(int signal, sighandler_t disposition)
{
	struct sigaction action = { .sa_handler = disposition };

	NEXT(sigaction)(signal, &action, NULL);
}

static void deliver_to_program(int signal, siginfo_t *info, ucontext_t *context)
{
	struct sigaction action = programs_actions[signal];
	u64 real = *signal_bits(&context->uc_sigmask), bit = SIGNAL_BIT(signal);
	/* A fault can be neither put off nor ignored. */
	bool is_fault = info->si_code > 0;

	/* If it is really blocked, then a wait such as ppoll() has let it through. */
	if (!is_fault && !(real & bit) && believed_given(thread_mask, real) & bit) {
		hold_back(signal, info, context);
	} else if (has_handler(&action)) {
		if (action.sa_flags & SA_RESETHAND)
			programs_actions[signal].sa_handler = SIG_DFL;
		change_real_mask(SIG_SETMASK, real | *signal_bits(&action.sa_mask) |
						      (action.sa_flags & SA_NODEFER ? 0 : bit));
		/* Without SA_SIGINFO, the kernel passes the same three arguments. */
		action.sa_sigaction(signal, info, context);
	} else if (is_fault || action.sa_handler == SIG_DFL) {
		set_real_disposition(signal, SIG_DFL);
		*signal_bits(&context->uc_sigmask) &= ~bit;
		send_again(signal, info, true);
	}
}

static void handle_signal(int signal, siginfo_t *info, void *context)
{
	bool is_xperfs = signal == SIGFPE ?
				 traps_handle_exception(info, context) :
				 sampler_handle(info, context) || traps_handle_step(info, context);

	if (!is_xperfs)
		deliver_to_program(signal, info, context);
}

static void install_handler(int signal)
{
	const struct sigaction *programs = &programs_actions[signal];
	struct sigaction action = { .sa_sigaction = handle_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	action.sa_flags |= has_handler(programs) ? programs->sa_flags & SA_RESTART : SA_RESTART;
	sigfillset(&action.sa_mask);
	NEXT(sigaction)(signal, &action, NULL);
}

void signals_take_over(u64 signals)
{
	for_each_bit(bit, signals) {
		NEXT(sigaction)(bit + 1, NULL, &programs_actions[bit + 1]);
		install_handler(bit + 1);
	}
	agent.own_signals |= signals;
	signals_start_thread(thread_mask.blocked);
}

struct signal_handover signals_hand_over(bool is_exec, bool must_ignore_trap)
{
	struct signal_handover handover = { signals_believed_blocked(),
					    must_ignore_trap ? SIGNAL_BIT(SIGTRAP) : 0 };
	struct sigaction real;

	for_each_bit(bit, is_exec ? agent.own_signals : 0) {
		if (programs_actions[bit + 1].sa_handler == SIG_IGN &&
		    !NEXT(sigaction)(bit + 1, NULL, &real) && real.sa_sigaction == handle_signal)
			handover.ignored |= BIT(bit);
	}
	for_each_bit(bit, handover.ignored)
		set_real_disposition(bit + 1, SIG_IGN);
	if (handover.blocked)
		handover.blocked &= ~change_real_mask(SIG_BLOCK, handover.blocked);
	return handover;
}

void signals_take_back(struct signal_handover handover)
{
	for_each_bit(bit, handover.ignored)
		install_handler(bit + 1);
	if (handover.blocked)
		change_real_mask(SIG_UNBLOCK, handover.blocked);
}

static int set_own_action(int signal, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction previous = programs_actions[signal], real;

	/* Such a child has handlers of its own, but shares this memory. No event signals it. */
	if (!agent.has_left && in_vfork_child()) {
		if (NEXT(sigaction)(signal, action, &real))
			return -1;
		if (real.sa_sigaction != handle_signal)
			previous = real;
	} else if (action) {
		programs_actions[signal] = *action;
		install_handler(signal);
	}
	if (old)
		*old = previous;
	return 0;
}

WRAPPER int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
	u64 bit = signal > 0 && signal < NSIG ? SIGNAL_BIT(signal) : 0;
	bool was_added = trap_added_to_mask & bit, adds;
	struct sigaction changed;

	if (is_own(signal))
		return set_own_action(signal, action, old);

	/* The program's alternate stack may have room for one signal frame only. */
	adds = agent.own_signals && action && action->sa_flags & SA_ONSTACK &&
	       !sigismember(&action->sa_mask, SIGTRAP);
	if (adds) {
		changed = *action;
		sigaddset(&changed.sa_mask, SIGTRAP);
	}
	if (NEXT(sigaction)(signal, adds ? &changed : action, old))
		return -1;
	if (old && was_added)
		sigdelset(&old->sa_mask, SIGTRAP);
	if (action && adds != was_added)
		__atomic_fetch_xor(&trap_added_to_mask, bit, __ATOMIC_RELAXED);
	return 0;
}

static sighandler_t set_handler(int signal, sighandler_t handler, int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;

	return sigaction(signal, &action, &old) ? SIG_ERR : old.sa_handler;
}

WRAPPER sighandler_t signal(int number, sighandler_t handler)
{
	return is_own(number) ? set_handler(number, handler, SA_RESTART) :
				NEXT(signal)(number, handler);
}

WRAPPER sighandler_t sysv_signal(int signal, sighandler_t handler)
{
	return is_own(signal) ? set_handler(signal, handler, SA_RESETHAND | SA_NODEFER) :
				NEXT(sysv_signal)(signal, handler);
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

static u64 apply_change(int how, u64 mask, u64 signals)
{
	if (how == SIG_SETMASK)
		return signals;
	return how == SIG_BLOCK ? mask | signals : mask & ~signals;
}

WRAPPER int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	struct believed_mask *mask, before;
	sigset_t real_set = {}, real_old = {};
	u64 own, believed;
	int errnum;

	if (!agent.own_signals)
		return NEXT(pthread_sigmask)(how, set, old);
	if (set)
		*signal_bits(&real_set) = set->__val[0];
	else
		how = SIG_BLOCK;
	own = *signal_bits(&real_set) & agent.own_signals;
	if (how != SIG_UNBLOCK)
		*signal_bits(&real_set) &= ~own;

	/* A signal that has been held back arrives during the call. */
	mask = callers_mask();
	before = *mask;
	if (how != SIG_BLOCK)
		*mask = (struct believed_mask){ apply_change(how, before.blocked, own), 0 };
	errnum = NEXT(pthread_sigmask)(how, &real_set, &real_old);
	if (errnum) {
		*mask = before;
		return errnum;
	}
	believed = believed_given(before, *signal_bits(&real_old));
	*mask = (struct believed_mask){
		apply_change(how, believed, own),
		apply_change(how, *signal_bits(&real_old), *signal_bits(&real_set)) & BLOCKABLE &
			~agent.own_signals,
	};
	if (old)
		*signal_bits(old) = *signal_bits(&real_old) | believed;
	return 0;
}

WRAPPER int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	int errnum = pthread_sigmask(how, set, old);

	if (errnum)
		errno = errnum;
	return errnum ? -1 : 0;
}

WRAPPER int sigsuspend(const sigset_t *set)
{
	struct believed_mask before = thread_mask;
	int result;

	/* For the length of the wait, the real mask is the program's. */
	thread_mask.blocked = 0;
	result = NEXT(sigsuspend)(set);
	thread_mask = before;
	return result;
}

/* Other names under which the C library exports the same. */
#define ALIAS(name, target) \
	__asm__(".globl " #name "\n.type " #name ", @function\n.set " #name ", " #target)

ALIAS(__sigaction, sigaction);
ALIAS(bsd_signal, signal);
ALIAS(ssignal, signal);
ALIAS(__sysv_signal, sysv_signal);
