/* The monitor's side of the agent: the library that programs load, and the socket they call. */
#pragma once

#include "lib/capture/agent_protocol.h"
#include "lib/capture/capture.h"
#include "lib/capture/workload/exe_inspect.h"

struct agent_server {
	int listener; /* -1 if there is no agent */
	int poller;
	struct agent_settings settings;
	struct agent_preload preload;
	struct buffer own_credentials;
};

#define AGENT_SERVER_INIT(epoll_fd) ((struct agent_server){ .listener = -1, .poller = (epoll_fd) })

/* A memory file with the agent in it. */
__must_check struct error *agent_library_create(int *ret_fd);

__must_check struct error *agent_server_init(struct agent_server *server,
					     const struct capture *capture);
void agent_server_deinit(struct agent_server *server);

/* Why the agent cannot go with process @pid into @program, to follow "it"; or NULL. */
const char *agent_server_obstacle(const struct agent_server *server, pid_t pid,
				  const struct program *program);

struct agent_preload agent_server_preload(const struct agent_server *server,
					  const struct program *program);

/* Appends the entries that load the agent into @program, given the environment of @pid. */
void agent_server_add_entries(const struct agent_server *server, pid_t pid,
			      const struct program *program, struct buffer *out);

/* For POLL_AGENT_LISTENER. */
void agent_server_accept(struct agent_server *server);

/* For POLL_AGENT_REQUEST. The caller then answers, if this succeeds, and closes @fd. */
bool agent_server_receive(int fd, struct agent_request *ret_request, struct ucred *ret_sender);
