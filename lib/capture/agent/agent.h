/*
 * lib/capture/agent: what runs inside the program.
 *
 * The agent: a library that is preloaded into the workload, and copies the
 * vector state out of the signal frame of each sample.
 *
 * It may run in a signal handler or after vfork(): it waits for no lock, uses
 * the heap only where the wrapped function does, and leaves errno as it was.
 */
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <ucontext.h>

#include "lib/capture/agent_protocol.h"
#include "lib/capture/snapshot_pool.h"
#include "lib/capture/stack_scan.h"

/* Stands in for the C library's function of that name. */
#define WRAPPER __attribute__((visibility("default")))

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

int __libc_start_main(void *main, int argc, char **argv, void *init, void *fini,
		      void (*linkers_fini)(void), void *stack_end);

/* Came with glibc 2.34. */
pid_t _Fork(void);
int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags);

/* clang-format off */
#define WRAPPED_FUNCTIONS(X)                                                                  \
	X(sigaction) X(signal) X(pthread_sigmask) X(sigsuspend) X(sigaltstack) \
	X(pthread_create) X(timer_create) X(execve) X(execvpe) X(fexecve) X(posix_spawn)      \
	X(posix_spawnp) X(system) X(popen) X(syscall) X(thrd_create) X(_Fork) X(setcontext)   \
	X(swapcontext) X(wordexp) X(ptrace) X(__libc_start_main)
/* clang-format on */

/* The definitions that the wrappers hide. */
struct next_functions {
#define DECLARE(name) void *name;
	WRAPPED_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* A wrapper may be called before the agent has started, by another library's constructor. */
#define NEXT(name) ((typeof(name) *)(agent.next.name ?: agent_find_next(#name)))

struct agent {
	pid_t pid; /* a child of vfork() shares all this, but has another */
	bool sampling;
	bool has_left;	 /* for good: it makes no further system call of its own */
	bool has_forked; /* since the exec: any child may have inherited its events */
	bool lacks_tsc;	 /* it has forbidden itself the counter that the vDSO reads */
	u32 told;	 /* a bit for each kind of request that agent_tell_once() has made */
	s32 programs_ptracer;
	u64 own_signals; /* those whose handler and mask the program only believes it sets */
	char address[AGENT_ADDRESS_SIZE];
	struct agent_settings settings;
	struct snapshot_pool pool;
	struct next_functions next;
};

extern struct agent agent;

static inline bool agent_is_sampling(void)
{
	return agent.sampling && !__atomic_load_n(&agent.pool.header->closed, __ATOMIC_RELAXED);
}

static inline bool agent_is_paused(void)
{
	return __atomic_load_n(&agent.pool.header->paused, __ATOMIC_RELAXED);
}

static inline bool agent_is_signalled_by_events(void)
{
	return agent_is_sampling() && !agent.settings.timer_period;
}

static inline pid_t own_tid(void)
{
	return raw_syscall(SYS_gettid);
}

static inline long raw_open(const char *path, int flags)
{
	return raw_syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

static inline bool in_vfork_child(void)
{
	return raw_syscall(SYS_getpid) != agent.pid;
}

/* The signals up to 64, which are all that the kernel has. */
static inline u64 *signal_bits(sigset_t *set)
{
	return (u64 *)set->__val;
}

/* agent.c */
void *agent_find_next(const char *name);
void agent_start(void);
void agent_leave(enum agent_request_kind reason);

/* code_read.c */
void code_read_init(void);
bool code_read_in_place(struct snapshot *snapshot);

/* environment.c */
const char *environment_find(char *const envp[], const char *name_and_sign);
size_t environment_count(char *const envp[]);
void environment_append(char **end, char *text);
const char *environment_clean(void); /* returns the monitor's address, or NULL */
bool environment_lend(const struct agent_preload *preload);
void environment_take_back(void);

/* main_thread.c */
void main_thread_give_way(ucontext_t *context);

/* monitor_link.c */
bool agent_ask(struct agent_request request, struct agent_reply *ret);
void agent_tell(enum agent_request_kind kind, pid_t other);
void agent_tell_once(enum agent_request_kind kind);
void agent_restore_ptracer(s32 programs_ptracer);

/* own_python.c */
void python_start(const struct python_runtime *found);
/* Whether the process has an interpreter, and this thread the room to read its frames in. */
bool python_prepare(pid_t tid, struct python_request *ret);

/* sampler.c */
void sampler_init(void);
u64 sampler_now(void);
void sampler_start_process(void);
void sampler_start_thread(void);
void sampler_stop_thread(void);
bool sampler_thread_is_young(void);
bool sampler_handle(const siginfo_t *info, ucontext_t *context);
bool sampler_owns(const siginfo_t *info);
bool sampler_snapshot(enum snapshot_kind kind, const ucontext_t *context, u32 *ret_slot);

/* sigaction.c */
void sigaction_allow_alternate_stack(void);

/* sigmask.c */
u64 sigmask_change_real(int how, u64 signals);
u64 sigmask_believed(void);
long sigmask_change_by_system_call(const long *args);
u64 sigmask_believed_given(u64 real);
void sigmask_start_thread(u64 believed_blocked);

/* signals.c */
void signals_take_over(u64 signals);
int signals_set_action(int signal, const struct sigaction *action, struct sigaction *old);
void signals_discard_own(void);

/* What a new program inherits must be what the old one believes. */
struct signal_handover {
	u64 blocked;
	u64 ignored;
};

struct signal_handover signals_hand_over(bool is_exec, bool events_go_on);
void signals_take_back(struct signal_handover handover);

/* thread_stacks.c */
struct thread_room {
	union {
		struct stack_scan_room for_scan;
		struct python_room for_python;
	};
	struct python_thread python;
	u8 python_lines[PYTHON_LINE_SIZE];
};

void thread_stacks_init(void);
struct thread_room *thread_stacks_room(void); /* NULL in a thread that the agent did not start */
void thread_stacks_scan(struct snapshot *snapshot);

/* trap_budget.c */
void trap_budget_init(void);
/* Whether to record this trap. With @saw_all, the thread has missed none since its last. */
bool trap_budget_spend(const ucontext_t *context, bool saw_all);

/* traps.c */
void traps_start_thread(void);
void traps_stop_thread(void);
void traps_disarm(ucontext_t *context);
void traps_rearm(ucontext_t *context);
bool traps_handle_exception(const siginfo_t *info, ucontext_t *context);
bool traps_handle_step(const siginfo_t *info, ucontext_t *context);
