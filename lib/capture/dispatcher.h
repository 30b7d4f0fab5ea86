/*
 * Gives each process its capture path, anew at every exec: the agent where it
 * can be loaded, else the tracer, else a plain profile and a line that says why.
 */
#pragma once

#include "lib/capture/capture.h"
#include "lib/capture/poller.h"

struct dispatcher;

__must_check struct error *dispatcher_create(struct capture *capture, int poller,
					     struct dispatcher **ret);
void dispatcher_destroy(struct dispatcher *dispatcher);

/* Readies workload @pid to exec @path. @ret_env gets what to add to its environment. */
__must_check struct error *dispatcher_prepare(struct dispatcher *dispatcher, pid_t pid,
					      const char *path, struct buffer *ret_env);

/* For -p and -t. */
__must_check struct error *dispatcher_attach(struct dispatcher *dispatcher);

void dispatcher_handle(struct dispatcher *dispatcher, const struct epoll_event *event);

/* Does what is due, and returns when to call again. */
u64 dispatcher_tick(struct dispatcher *dispatcher, u64 now);

/* Closes every event. The monitor may exit once no process depends on it any longer. */
void dispatcher_finish(struct dispatcher *dispatcher);
bool dispatcher_is_quiet(struct dispatcher *dispatcher);
