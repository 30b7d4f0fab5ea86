/* Starting in a program, following it through fork, and leaving it. */
#include "lib/capture/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

struct agent agent;

static bool has_leak_check;
static void (*run_destructors)(void);

/* Before glibc 2.36, RTLD_NEXT gives a function's oldest version, and those of these differ. */
void *agent_find_next(const char *name)
{
	static const struct {
		const char *prefix, *version;
	} changed[] = { { "timer_create", "GLIBC_2.3.3" }, { "posix_spawn", "GLIBC_2.15" } };
	void *found = dlsym(RTLD_NEXT, name);

	array_for_each(entry, changed) {
		if (!strncmp(name, entry->prefix, strlen(entry->prefix)) &&
		    found == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
			return dlvsym(RTLD_NEXT, name, entry->version);
	}
	return found;
}

void agent_leave(enum agent_request_kind reason)
{
	if (!agent.pid || agent.has_left)
		return;
	if (in_vfork_child()) {
		if (agent.has_forked)
			agent_tell(AGENT_CHILD_LEAVES, 0);
		return;
	}
	agent.sampling = false;
	agent_tell(reason, agent.pid);
	sampler_stop_thread();
	traps_stop_thread();
	signals_discard_own();
	agent.has_left = true;
}

static bool map_pool(void)
{
	long fd = raw_open(agent.settings.pool_path, O_RDWR), address;

	agent.pool.nr_slots = agent.settings.nr_slots;
	agent.pool.slot_size = agent.settings.slot_size;
	if (fd < 0)
		return false;
	address = raw_syscall(SYS_mmap, NULL, pool_size(&agent.pool), PROT_READ | PROT_WRITE,
			      MAP_SHARED, fd, 0);
	raw_syscall(SYS_close, fd);
	if (address < 0)
		return false;
	raw_syscall(SYS_madvise, address, pool_size(&agent.pool), MADV_DONTDUMP);
	agent.pool.header = (void *)address;
	return true;
}

static void prepare_fork(void)
{
	agent.has_forked = true;
	agent_tell_once(AGENT_WILL_FORK);
}

static void follow_fork(void)
{
	const struct agent_request request = { .kind = AGENT_FORKED, .other = agent.pid };
	struct agent_reply reply;

	if (agent.has_left)
		return;
	agent.pid = raw_syscall(SYS_getpid);
	agent.told = agent.programs_ptracer = 0;
	agent.sampling = agent.pool.header && agent_ask(request, &reply) && reply.granted;
	sampler_start_process();
}

WRAPPER pid_t _Fork(void)
{
	pid_t child;

	prepare_fork();
	child = NEXT(_Fork)();
	if (!child && agent.pid)
		follow_fork();
	return child;
}

static void start_sampling(void)
{
	struct agent_reply reply;

	/* The first signal may come before the answer does. */
	signals_take_over(SIGNAL_BIT(SIGTRAP));
	thread_stacks_init();
	/* One that is linked statically shows only by the functions that it intercepts. */
	has_leak_check = dlsym(RTLD_DEFAULT, "__lsan_do_leak_check") ||
			 dlsym(dlopen(NULL, RTLD_LAZY), "sigaction") != sigaction;
	sampler_init();
	if (!agent_ask((struct agent_request){ .kind = AGENT_STARTED }, &reply))
		return;
	agent.programs_ptracer = agent.programs_ptracer ?: reply.ptracer;
	agent_restore_ptracer(agent.programs_ptracer);
	if (!reply.granted)
		return;
	agent.settings = reply.settings;
	/* Threads and forked children inherit it. */
	host_add_fp_mode(agent.settings.forced_fp_mode);
	if (!map_pool()) {
		agent_leave(AGENT_LEAVES);
		return;
	}
	if (agent.settings.traps) {
		trap_budget_init();
		signals_take_over(SIGNAL_BIT(SIGFPE));
	}
	python_start(&reply.python);
	agent.sampling = true;
	sampler_start_process();
	traps_start_thread();
}

__attribute__((constructor)) void agent_start(void)
{
	static bool started;
	int saved_errno = errno;
	const char *address;

	if (started || !environ)
		return;
	started = true;
#define RESOLVE(name) agent.next.name = agent_find_next(#name);
	WRAPPED_FUNCTIONS(RESOLVE)
#undef RESOLVE
	address = environment_clean();
	if (address) {
		strncpy(agent.address, address, sizeof(agent.address) - 1);
		agent.pid = raw_syscall(SYS_getpid);
		pthread_atfork(prepare_fork, NULL, follow_fork);
		start_sampling();
	}
	errno = saved_errno;
}

static void before_destructors(void)
{
	/* LeakSanitizer would misjudge the stack of a thread that is in the handler. */
	if (has_leak_check)
		agent_leave(AGENT_EXITS);
	/* Without perf events, this is the monitor's last chance to read the maps. */
	else if (agent.settings.timer_period && agent_is_sampling())
		agent_tell(AGENT_EXITS, 0);
	if (run_destructors)
		run_destructors();
}

/* A destructor of the agent's would run after that of a library which is loaded first. */
WRAPPER int __libc_start_main(void *main, int argc, char **argv, void *init, void *fini,
			      void (*linkers_fini)(void), void *stack_end)
{
	run_destructors = linkers_fini;
	return NEXT(__libc_start_main)(main, argc, argv, init, fini, before_destructors, stack_end);
}
