/* Programs that pass the C library's functions by, and those that lock themselves in or debug. */
#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "lib/capture/agent/agent.h"

enum {
	MAX_ARGUMENTS = 6
};

#define READ_ARGUMENTS(args, last, count)               \
	do {                                            \
		va_list list;                           \
		va_start(list, last);                   \
		for (int i = 0; i < (count); i++)       \
			(args)[i] = va_arg(list, long); \
		va_end(list);                           \
	} while (0)

/* A filter may kill the process for a system call of the handler's, or for its return. */
static bool enters_sandbox(long number, const long *args)
{
	if (number == SYS_prctl)
		return args[0] == PR_SET_SECCOMP && (args[1] == SECCOMP_MODE_STRICT || args[2]);
	if (number == SYS_seccomp)
		return args[0] == SECCOMP_SET_MODE_STRICT ?
			       !args[1] :
			       args[0] == SECCOMP_SET_MODE_FILTER && args[2];
	return false;
}

static bool takes_own_signal(long number, const long *args)
{
	return number == SYS_rt_sigaction && args[1] && args[0] > 0 && args[0] < NSIG &&
	       agent.own_signals & SIGNAL_BIT(args[0]);
}

/* A tracer would see each sample's signal as the program's. */
static void prepare_ptrace(long request, pid_t target)
{
	if (request == PTRACE_TRACEME)
		agent_leave(AGENT_WILL_DEBUG);
	else if (agent.pid && (request == PTRACE_ATTACH || request == PTRACE_SEIZE))
		agent_tell(AGENT_WILL_DEBUG, target);
}

WRAPPER long ptrace(enum __ptrace_request request, ...)
{
	long args[3];

	READ_ARGUMENTS(args, request, 3);
	prepare_ptrace(request, args[0]);
	return NEXT(ptrace)(request, args[0], args[1], args[2]);
}

WRAPPER int prctl(int option, ...)
{
	long args[MAX_ARGUMENTS] = { option };

	READ_ARGUMENTS(args + 1, option, 4);
	return syscall(SYS_prctl, args[0], args[1], args[2], args[3], args[4]);
}

WRAPPER long syscall(long number, ...)
{
	long args[MAX_ARGUMENTS], result;

	READ_ARGUMENTS(args, number, MAX_ARGUMENTS);
	if (number == SYS_execve)
		return execve((char *)args[0], (char **)args[1], (char **)args[2]);
	if (number == SYS_execveat)
		return execveat(args[0], (char *)args[1], (char **)args[2], (char **)args[3],
				args[4]);
	if (enters_sandbox(number, args) || takes_own_signal(number, args))
		agent_leave(AGENT_LEAVES);
	if (number == SYS_prctl && args[0] == PR_SET_TSC)
		agent.lacks_tsc = true;
	if (number == SYS_ptrace)
		prepare_ptrace(args[0], args[1]);

	/* Allocators call this before the dynamic linker can be asked for the real one. */
	if (number == SYS_rt_sigprocmask && agent.own_signals && !agent.has_left)
		result = sigmask_change_by_system_call(args);
	else
		result = raw_syscall6(number, args[0], args[1], args[2], args[3], args[4], args[5]);
	if (number == SYS_prctl && args[0] == PR_SET_PTRACER && !result &&
	    !(agent.pid && !agent.has_left && in_vfork_child()))
		agent.programs_ptracer = args[1];
	if ((unsigned long)result < -4095ul)
		return result;
	errno = -result;
	return -1;
}
