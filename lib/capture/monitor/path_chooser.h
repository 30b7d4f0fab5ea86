/*
 * Gives each process its capture path, anew at every exec: the agent where it
 * can be loaded, else the tracer, else a plain profile and a line that says why.
 */
#pragma once

#include "lib/capture/capture.h"
#include "lib/capture/poller.h"

struct path_chooser;

__must_check struct error *path_chooser_create(struct capture *capture, int poller,
					       struct path_chooser **ret);
void path_chooser_destroy(struct path_chooser *chooser);

/* Readies workload @pid to exec @path. @ret_env gets what to add to its environment. */
__must_check struct error *path_chooser_prepare(struct path_chooser *chooser, pid_t pid,
						const char *path, struct buffer *ret_env);

/* For -p and -t. */
__must_check struct error *path_chooser_attach(struct path_chooser *chooser);

void path_chooser_handle(struct path_chooser *chooser, const struct epoll_event *event);

/* Does what is due, and returns when to call again. */
u64 path_chooser_tick(struct path_chooser *chooser, u64 now);

/* See event_set_update(). */
void path_chooser_update_events(struct path_chooser *chooser);

/* Closes every event. The monitor may exit once no process depends on it any longer. */
void path_chooser_finish(struct path_chooser *chooser);
bool path_chooser_is_quiet(struct path_chooser *chooser);
