/* Starting in a program, following it through fork, and talking to the monitor. */
#include "lib/capture/agent/agent.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

struct agent agent;

static long retry(long number, long fd, const void *buffer, long size, long flags)
{
	long result;

	do
		result = raw_syscall(number, fd, buffer, size, flags);
	while (result == -EINTR);
	return result;
}

/* There is no timeout: a request that was acted on too late could be fatal. */
bool agent_ask(struct agent_request request, struct agent_reply *ret)
{
	struct sockaddr_un address;
	socklen_t length = agent_socket_address(agent.address, &address);
	long fd = agent.has_left ? -1 :
				   raw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
	bool answered;

	ret->granted = false;
	request.tid = fd < 0 ? 0 : own_tid();
	answered =
		fd >= 0 && !retry(SYS_connect, fd, &address, length, 0) &&
		retry(SYS_sendto, fd, &request, sizeof(request), MSG_NOSIGNAL) == sizeof(request) &&
		retry(SYS_recvfrom, fd, ret, sizeof(*ret), 0) == sizeof(*ret);
	if (fd >= 0)
		raw_syscall(SYS_close, fd);
	/* A monitor that was killed has had no chance to say so. */
	if (!answered && agent.sampling &&
	    raw_syscall(SYS_kill, agent.settings.monitor, 0) == -ESRCH)
		agent.sampling = false;
	return answered;
}

void agent_leave(void)
{
	struct agent_reply reply;

	if (!agent.pid || agent.has_left || in_vfork_child())
		return;
	agent.sampling = false;
	agent_ask((struct agent_request){ .kind = AGENT_LEAVES }, &reply);
	sampler_stop_thread();
	traps_stop_thread();
	signals_discard_own();
	agent.has_left = true;
}

static bool is_entry(const char *entry, const char *name_and_sign)
{
	return entry && !strncmp(entry, name_and_sign, strlen(name_and_sign));
}

/* Takes the two entries out of the environment, and the monitor's address out of the second. */
static bool clean_environment(void)
{
	char **entry = environ;

	while (entry && *entry &&
	       !(is_entry(entry[0], PRELOAD_VARIABLE "=") &&
		 is_entry(entry[1], AGENT_VARIABLE "=")))
		entry++;
	if (!entry || !*entry)
		return false;
	strncpy(agent.address, entry[1] + strlen(AGENT_VARIABLE "="), sizeof(agent.address) - 1);
	while ((entry[0] = entry[2]))
		entry++;
	/* Some runtimes look for the auxiliary vector behind the end. The gap is one entry of it.
	 */
	entry[1] = (char *)AT_IGNORE;
	return true;
}

static bool map_pool(void)
{
	long fd = raw_syscall(SYS_open, agent.settings.pool_path, O_RDWR | O_CLOEXEC), address;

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

static void follow_fork(void)
{
	struct agent_reply reply;

	if (agent.has_left)
		return;
	agent.pid = raw_syscall(SYS_getpid);
	agent.sampling = agent.pool.header &&
			 agent_ask((struct agent_request){ .kind = AGENT_FORKED }, &reply) &&
			 reply.granted;
	sampler_start_thread();
}

WRAPPER pid_t _Fork(void)
{
	pid_t child = NEXT(_Fork)();

	if (!child && agent.pid)
		follow_fork();
	return child;
}

static void start_sampling(void)
{
	struct agent_reply reply;

	/* The first signal may come before the answer does. */
	signals_take_over(SIGNAL_BIT(SIGTRAP));
	threads_init();
	sampler_init();
	if (!agent_ask((struct agent_request){ .kind = AGENT_STARTED }, &reply) || !reply.granted)
		return;
	agent.settings = reply.settings;
	if (!map_pool()) {
		agent_leave();
		return;
	}
	if (agent.settings.traps)
		signals_take_over(SIGNAL_BIT(SIGFPE));
	agent.sampling = true;
	sampler_start_thread();
	traps_start_thread();
}

__attribute__((constructor)) void agent_start(void)
{
	static bool started;
	int saved_errno = errno;

	if (started || !environ)
		return;
	started = true;
#define RESOLVE(name) agent.next.name = dlsym(RTLD_NEXT, #name);
	WRAPPED_FUNCTIONS(RESOLVE)
#undef RESOLVE
	if (clean_environment()) {
		agent.pid = raw_syscall(SYS_getpid);
		pthread_atfork(NULL, NULL, follow_fork);
		start_sampling();
	}
	errno = saved_errno;
}

/* Without perf events, this is the monitor's last chance to read the maps. */
__attribute__((destructor)) static void agent_exit(void)
{
	struct agent_reply reply;

	if (agent.settings.timer_period && agent_is_sampling())
		agent_ask((struct agent_request){ .kind = AGENT_EXITS }, &reply);
}
