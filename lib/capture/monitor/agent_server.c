#include "lib/capture/monitor/agent_server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/capture/poller.h"

/* The agent's library is part of the binary, so that xperf is one file. */
__asm__(".pushsection .rodata\n"
	"agent_image: .incbin \"" BUILD_DIR "/agent.so\"\n"
	"agent_image_end:\n"
	".popsection");
extern const char agent_image[] __attribute__((visibility("hidden")));
extern const char agent_image_end[] __attribute__((visibility("hidden")));

struct error *agent_library_create(int *ret_fd)
{
	__cleanup_close int fd = memfd_create("xperf-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int errnum =
		fd < 0 ? errno : file_write_all(fd, agent_image, agent_image_end - agent_image);

	if (errnum)
		return error_system(errnum, "cannot create the agent's library");
	if (fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return error_system(errno, "cannot seal the agent's library");
	*ret_fd = take_fd(&fd);
	return NULL;
}

static struct error *offer_file(const struct capture *capture, int fd, char ret[AGENT_PATH_SIZE])
{
	snprintf(ret, AGENT_PATH_SIZE, "/proc/%d/fd/%d", capture->anchor, fd);
	return access(ret, R_OK) ? error_system(errno, "cannot offer the agent as '%s'", ret) :
				   NULL;
}

static struct error *start_listening(struct agent_server *server)
{
	__cleanup_close int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t length;
	u64 unique;

	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return error_system(errno, "cannot name the agent's socket");
	snprintf(server->preload.address, sizeof(server->preload.address), "xperf-%016" PRIx64,
		 unique);
	length = agent_socket_address(server->preload.address, &address);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN) ||
	    !poller_add(server->poller, fd, POLL_AGENT_LISTENER, 0))
		return error_system(errno, "cannot listen for agents");
	server->listener = take_fd(&fd);
	return NULL;
}

/* All that decides whether a process can open the anchor's files and reach the monitor. */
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

struct error *agent_server_init(struct agent_server *server, const struct capture *capture)
{
	server->settings = (struct agent_settings){
		.monitor = getpid(),
		.nr_slots = capture->pool.nr_slots,
		.slot_size = capture->pool.slot_size,
		.shape = capture_agent_shape(capture),
		.layout = capture->layout,
		.traps = capture->traps,
		.forced_fp_mode = capture->plan->forced_fp_mode,
	};
	if (capture->agent_signals == SIGNALS_OF_TIMERS)
		server->settings.timer_period = capture_clock_period(capture);
	describe_credentials(capture->anchor, &server->own_credentials);
	TRY(offer_file(capture, capture->library_fd, server->preload.library));
	TRY(offer_file(capture, capture->pool_fd, server->settings.pool_path));
	return start_listening(server);
}

void agent_server_deinit(struct agent_server *server)
{
	close_fd(&server->listener);
	buffer_deinit(&server->own_credentials);
}

const char *agent_server_obstacle(const struct agent_server *server, pid_t pid,
				  const struct program *program)
{
	__cleanup_buffer struct buffer credentials = {};

	if (program->no_agent)
		return program->no_agent;
	if (server->listener < 0)
		return "has no agent";
	describe_credentials(pid, &credentials);
	if (credentials.size != server->own_credentials.size ||
	    memcmp(credentials.data, server->own_credentials.data, credentials.size))
		return "runs as another user, in a sandbox or in other namespaces";
	return NULL;
}

struct agent_preload agent_server_preload(const struct agent_server *server,
					  const struct program *program)
{
	struct agent_preload preload = server->preload;

	memcpy(preload.first, program->first_library, sizeof(preload.first));
	return preload;
}

void agent_server_add_entries(const struct agent_server *server, pid_t pid,
			      const struct program *program, struct buffer *out)
{
	const struct agent_preload preload = agent_server_preload(server, program);
	__cleanup_buffer struct buffer environment = {};
	const char *own = proc_getenv(&environment, pid, PRELOAD_VARIABLE);
	char *entries = buffer_reserve(out, agent_entries_size(own));

	if (entries)
		out->size += agent_entries_write(&preload, own, entries) - entries;
}

/* One at a time, or a crowd would take the descriptors that serving it needs. */
void agent_server_accept(struct agent_server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd >= 0 && !poller_add(server->poller, fd, POLL_AGENT_REQUEST, fd))
		close(fd);
}

bool agent_server_receive(int fd, struct agent_request *ret_request, struct ucred *ret_sender)
{
	socklen_t size = sizeof(*ret_sender);

	return recv(fd, ret_request, sizeof(*ret_request), 0) == sizeof(*ret_request) &&
	       !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, ret_sender, &size);
}
