#include "lib/capture/agent_host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/capture/poller.h"
#include "lib/event/kernel.h"

/* The agent's library is part of the binary, so that xperf is one file. */
__asm__(".pushsection .rodata\n"
	"agent_image: .incbin \"" BUILD_DIR "/agent.so\"\n"
	"agent_image_end:\n"
	".popsection");
extern const char agent_image[] __attribute__((visibility("hidden")));
extern const char agent_image_end[] __attribute__((visibility("hidden")));

static struct error *create_library(struct agent_host *host)
{
	int errnum;

	host->library_fd = memfd_create("xperf-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	errnum = host->library_fd < 0 ? errno :
					file_write_all(host->library_fd, agent_image,
						       agent_image_end - agent_image);
	if (errnum)
		return error_system(errnum, "cannot create the agent's library");
	if (fcntl(host->library_fd, F_ADD_SEALS,
		  F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return error_system(errno, "cannot seal the agent's library");
	snprintf(host->preload.library, sizeof(host->preload.library), "/proc/%d/fd/%d", getpid(),
		 host->library_fd);
	if (access(host->preload.library, R_OK))
		return error_system(errno, "cannot offer the agent as '%s'", host->preload.library);
	return NULL;
}

static struct error *start_listening(struct agent_host *host)
{
	__cleanup_close int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t length;
	u64 unique;

	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return error_system(errno, "cannot name the agent's socket");
	snprintf(host->preload.address, sizeof(host->preload.address), "xperf-%016" PRIx64, unique);
	length = agent_socket_address(host->preload.address, &address);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN) ||
	    !poller_add(host->poller, fd, POLL_AGENT_LISTENER, 0))
		return error_system(errno, "cannot listen for agents");
	host->listener = take_fd(&fd);
	return NULL;
}

static void ignore_signal(int signal __maybe_unused)
{
}

/*
 * Older kernels send an event's SIGTRAP at once, and so cut system calls short; newer ones wait
 * for the return to user mode. A read that faults under a signalling event shows which this is.
 */
static struct error *probe_signals(const struct capture *capture, bool *ret_safe_in_kernel)
{
	const struct event_attr attr = { .perf = {
						 .type = PERF_TYPE_SOFTWARE,
						 .config = PERF_COUNT_SW_PAGE_FAULTS,
						 .sample_period = 1,
						 .exclude_kernel =
							 capture->plan->events.items[0]
								 .attr.perf.exclude_kernel,
						 .exclude_user = true,
						 .inherit = true,
						 .inherit_thread = true,
						 .remove_on_exec = true,
						 .sigtrap = true,
					 } };
	const size_t size = 32 * (size_t)getpagesize();
	__cleanup_close int event = kernel_event_open(&attr, 0, -1, -1), zero = -1;
	sigset_t trap, mask;
	void *pages;

	if (event < 0)
		return error_system(
			errno,
			"this kernel cannot signal from a perf event (that came with Linux 5.13)");
	sigemptyset(&trap);
	sigaddset(&trap, SIGTRAP);
	signal(SIGTRAP, ignore_signal);
	sigprocmask(SIG_UNBLOCK, &trap, &mask);
	zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*ret_safe_in_kernel = !attr.perf.exclude_kernel && read(zero, pages, size) == (ssize_t)size;
	close_fd(&event);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (pages != MAP_FAILED)
		munmap(pages, size);
	return NULL;
}

/* All that decides whether a process can open the monitor's files and reach its socket. */
static void describe_credentials(pid_t pid, struct buffer *out)
{
	static const char *const keys[] = { "Uid",	  "Gid",     "CapPrm",	       "CapBnd",
					    "NoNewPrivs", "Seccomp", "Seccomp_filters" };
	static const char *const links[] = {
		"ns/net",   "ns/pid", "ns/pid_for_children", "ns/user", "ns/time_for_children",
		"root/proc"
	};
	__cleanup_buffer struct buffer text = {};
	const char *status = proc_read(&text, pid, "status");

	array_for_each(key, keys) {
		proc_field_copy(status, *key, out);
		buffer_add_char(out, '\n');
	}
	array_for_each(link, links) {
		struct stat target = {};
		char path[64];

		snprintf(path, sizeof(path), "/proc/%d/%s", pid, *link);
		stat(path, &target);
		buffer_printf(out, "%ju:%ju\n", (uintmax_t)target.st_dev, (uintmax_t)target.st_ino);
	}
}

struct error *agent_host_init(struct agent_host *host, const struct capture *capture)
{
	host->settings = (struct agent_settings){
		.monitor = getpid(),
		.nr_slots = capture->pool.nr_slots,
		.slot_size = capture->pool.slot_size,
		.shape = capture->shape,
		.layout = capture->layout,
		.traps = capture->traps,
	};
	snprintf(host->settings.pool_path, sizeof(host->settings.pool_path), "/proc/%d/fd/%d",
		 getpid(), capture->pool_fd);
	if (capture_has_perf_events(capture))
		TRY(probe_signals(capture, &host->signals_in_kernel_are_safe));
	else
		host->settings.timer_period = capture_clock_period(capture);
	describe_credentials(getpid(), &host->own_credentials);
	TRY(create_library(host));
	return start_listening(host);
}

void agent_host_deinit(struct agent_host *host)
{
	close_fd(&host->listener);
	close_fd(&host->library_fd);
	buffer_deinit(&host->own_credentials);
}

const char *agent_host_obstacle(const struct agent_host *host, pid_t pid,
				const struct program *program)
{
	__cleanup_buffer struct buffer credentials = {};

	if (program->no_agent)
		return program->no_agent;
	if (host->listener < 0)
		return "has no agent";
	describe_credentials(pid, &credentials);
	if (credentials.size != host->own_credentials.size ||
	    memcmp(credentials.data, host->own_credentials.data, credentials.size))
		return "runs as another user, in a sandbox or in other namespaces";
	return NULL;
}

struct agent_preload agent_host_preload(const struct agent_host *host,
					const struct program *program)
{
	struct agent_preload preload = host->preload;

	memcpy(preload.first, program->first_library, sizeof(preload.first));
	return preload;
}

void agent_host_add_entries(const struct agent_host *host, pid_t pid, const struct program *program,
			    struct buffer *out)
{
	const struct agent_preload preload = agent_host_preload(host, program);
	__cleanup_buffer struct buffer environment = {};
	const char *own = proc_getenv(&environment, pid, PRELOAD_VARIABLE);
	char *entries = buffer_reserve(out, agent_entries_size(own));

	if (entries)
		out->size += agent_entries_write(&preload, own, entries) - entries;
}

/* One at a time, or a crowd would take the descriptors that serving it needs. */
void agent_host_accept(struct agent_host *host)
{
	int fd = accept4(host->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd >= 0 && !poller_add(host->poller, fd, POLL_AGENT_REQUEST, fd))
		close(fd);
}

bool agent_host_receive(int fd, struct agent_request *ret_request, struct ucred *ret_sender)
{
	socklen_t size = sizeof(*ret_sender);

	return recv(fd, ret_request, sizeof(*ret_request), 0) == sizeof(*ret_request) &&
	       !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, ret_sender, &size);
}
