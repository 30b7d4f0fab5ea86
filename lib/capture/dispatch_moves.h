/* What the dispatcher's files share: its state, and the moves that put a process on a path. */
#pragma once

#include "lib/capture/agent_host.h"
#include "lib/capture/dispatcher.h"
#include "lib/capture/process.h"
#include "lib/capture/task_watch.h"
#include "lib/capture/tracer.h"

enum {
	PROC_PATH_SIZE = 48
};

DEFINE_INTEGER_MAP(said_map, bool);

struct dispatcher {
	struct capture *capture;
	struct tracer *tracer;
	struct agent_host agent;
	struct task_watch watch;
	struct process_table table;
	struct said_map said;
	s64 loads_promised;
	u64 last_promise;
	bool stops_are_left;
	bool finishing;
};

bool dispatcher_may_trace(const struct dispatcher *dispatcher);

void dispatcher_promise_library(struct dispatcher *dispatcher);

/* Once for each program, since a script may run the same one a thousand times. Consumes @why. */
void dispatcher_warn(struct dispatcher *dispatcher, const char *what, const char *program,
		     struct error *why);

const char *dispatcher_lack(const struct dispatcher *dispatcher);

void dispatch_plain_events(struct dispatcher *dispatcher, struct process *process, pid_t tid);

/* Puts @pid in @state with no events. NULL without memory. */
struct process *dispatch_afresh(struct dispatcher *dispatcher, pid_t pid, enum process_state state);

void dispatch_plain(struct dispatcher *dispatcher, pid_t pid, struct error *why);

struct error *error_because_it(const char *reason);

/* NULL if @program, which cannot have the agent for @no_agent, may be traced instead. */
struct error *dispatcher_check_tracing(const struct dispatcher *dispatcher,
				       const struct program *program, const char *no_agent);

void program_inspect_running(pid_t pid, struct program *ret);

/* Whether its environment loads an agent: this xperf's, or that of one which it runs under. */
bool process_brings_agent(pid_t pid);

/* Takes on a running process that has no agent. Fails only if ptrace itself does. */
struct error *dispatch_tracer(struct dispatcher *dispatcher, pid_t pid, const char *no_agent);

void dispatch_tracer_or_plain(struct dispatcher *dispatcher, pid_t pid, const char *no_agent);

/* For POLL_WATCH_RING, and before anything that depends on who has forked whom. */
void dispatcher_drain_watch(struct dispatcher *dispatcher);

/* Has the children that @process forks from now on share its signalling events, if it may. */
void family_found(struct dispatcher *dispatcher, struct process *process);

/* Whether @child got its events from @parent's family. If so, it is entered as a member. */
bool family_adopt(struct dispatcher *dispatcher, pid_t child, pid_t parent);

/* Does nothing if @pid has no family. */
void family_break_up(struct dispatcher *dispatcher, pid_t pid);

/* For POLL_AGENT_REQUEST. Closes @fd. */
void dispatcher_serve_agent(struct dispatcher *dispatcher, int fd);
