/*
 * The agent needs SIGTRAP, and with --trap SIGFPE, handled and unblocked at all
 * times. The program keeps a handler and a mask of its own for them in here, and
 * gets each such signal that is not xperf's as the kernel would have given it.
 */
#include "lib/capture/agent/agent.h"

static struct sigaction programs_actions[SIGFPE + 1];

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
	agent_leave(AGENT_LEAVES);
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

static void deliver_to_program(int signal, siginfo_t *info, ucontext_t *context,
			       bool checks_alignment)
{
	struct sigaction action = programs_actions[signal];
	u64 real = *signal_bits(&context->uc_sigmask), bit = SIGNAL_BIT(signal);
	/* A fault can be neither put off nor ignored. */
	bool is_fault = info->si_code > 0;

	/* If it is really blocked, then a wait such as ppoll() has let it through. */
	if (!is_fault && !(real & bit) && sigmask_believed_given(real) & bit) {
		hold_back(signal, info, context);
	} else if (has_handler(&action)) {
		if (action.sa_flags & SA_RESETHAND)
			programs_actions[signal].sa_handler = SIG_DFL;
		sigmask_change_real(SIG_SETMASK, real | *signal_bits(&action.sa_mask) |
							 (action.sa_flags & SA_NODEFER ? 0 : bit));
		host_set_alignment_check(checks_alignment);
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
	bool checks_alignment = host_set_alignment_check(false);
	bool is_xperfs = signal == SIGFPE ?
				 traps_handle_exception(info, context) :
				 sampler_handle(info, context) || traps_handle_step(info, context);

	if (is_xperfs)
		host_resume_if_restarting(context);
	else
		deliver_to_program(signal, info, context, checks_alignment);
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
	sigmask_start_thread(sigmask_believed());
}

struct signal_handover signals_hand_over(bool is_exec, bool events_go_on)
{
	struct signal_handover handover = { .blocked = sigmask_believed() };
	struct sigaction real;

	/* A sample's signal that is blocked would outlive the exec, and kill the new program. */
	if (events_go_on)
		handover.ignored = handover.blocked & SIGNAL_BIT(SIGTRAP);
	for_each_bit(bit, is_exec ? agent.own_signals : 0) {
		if (programs_actions[bit + 1].sa_handler == SIG_IGN &&
		    !NEXT(sigaction)(bit + 1, NULL, &real) && real.sa_sigaction == handle_signal)
			handover.ignored |= BIT(bit);
	}
	for_each_bit(bit, handover.ignored)
		set_real_disposition(bit + 1, SIG_IGN);
	if (handover.blocked)
		handover.blocked &= ~sigmask_change_real(SIG_BLOCK, handover.blocked);
	return handover;
}

void signals_take_back(struct signal_handover handover)
{
	for_each_bit(bit, handover.ignored)
		install_handler(bit + 1);
	if (handover.blocked)
		sigmask_change_real(SIG_UNBLOCK, handover.blocked);
}

int signals_set_action(int signal, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction previous = programs_actions[signal], real;

	/* Such a child has handlers of its own, but shares this memory. */
	if (!agent.has_left && in_vfork_child()) {
		if (action)
			agent_leave(AGENT_LEAVES);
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
