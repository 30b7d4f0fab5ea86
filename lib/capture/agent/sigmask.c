/* The program believes that it blocks the agent's signals, but they really stay unblocked. */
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

static THREAD_LOCAL struct believed_mask thread_mask, vfork_mask;
static THREAD_LOCAL pid_t vfork_pid;

u64 sigmask_change_real(int how, u64 signals)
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

static struct believed_mask believe(u64 blocked, u64 real)
{
	return (struct believed_mask){ blocked, real & BLOCKABLE & ~agent.own_signals };
}

static u64 believed_given(struct believed_mask mask, u64 real)
{
	return (real & mask.along_with) == mask.along_with ? mask.blocked : 0;
}

u64 sigmask_believed_given(u64 real)
{
	return believed_given(thread_mask, real);
}

u64 sigmask_believed(void)
{
	struct believed_mask mask = *callers_mask();

	return mask.blocked ? believed_given(mask, sigmask_change_real(SIG_BLOCK, 0)) : 0;
}

void sigmask_start_thread(u64 believed_blocked)
{
	u64 real = sigmask_change_real(SIG_UNBLOCK, agent.own_signals);

	thread_mask = believe(believed_blocked | (real & agent.own_signals), real);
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
	*mask = believe(apply_change(how, believed, own),
			apply_change(how, *signal_bits(&real_old), *signal_bits(&real_set)));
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

/* Only the kernel may look at the sets: programs pass bad ones, to probe an address. */
long sigmask_change_by_system_call(const long *args)
{
	u64 held = sigmask_change_real(SIG_BLOCK, sigmask_believed()) & agent.own_signals;
	long result = raw_syscall(SYS_rt_sigprocmask, args[0], args[1], args[2], args[3]);
	u64 real = sigmask_change_real(SIG_BLOCK, 0), believed = real & agent.own_signals & ~held;

	*callers_mask() = believe(believed, real);
	sigmask_change_real(SIG_UNBLOCK, believed);
	return result;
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

static int change_by_bits(int how, u64 signals, u64 *ret_old)
{
	sigset_t set = { { signals } }, old = {};
	int result = sigprocmask(how, &set, &old);

	*ret_old = *signal_bits(&old);
	return result;
}

WRAPPER int sigblock(int signals)
{
	u64 old;

	return change_by_bits(SIG_BLOCK, (u32)signals, &old) ?: (int)old;
}

WRAPPER int sigsetmask(int signals)
{
	u64 old;

	return change_by_bits(SIG_SETMASK, (u32)signals, &old) ?: (int)old;
}

static int change_one(int how, int signal)
{
	sigset_t one = {};

	return sigaddset(&one, signal) ?: sigprocmask(how, &one, NULL);
}

WRAPPER int sighold(int signal)
{
	return change_one(SIG_BLOCK, signal);
}

WRAPPER int sigrelse(int signal)
{
	return change_one(SIG_UNBLOCK, signal);
}

/* The C library sets a context's mask with a system call of its own. */
static void enter_context(const ucontext_t *context)
{
	u64 *mask = signal_bits((sigset_t *)&context->uc_sigmask), own = *mask & agent.own_signals;

	if (!own)
		return;
	*mask &= ~own;
	thread_mask = (struct believed_mask){ own, *mask & BLOCKABLE };
}

WRAPPER int setcontext(const ucontext_t *context)
{
	enter_context(context);
	return NEXT(setcontext)(context);
}

WRAPPER int swapcontext(ucontext_t *restrict old, const ucontext_t *restrict context)
{
	enter_context(context);
	return NEXT(swapcontext)(old, context);
}
