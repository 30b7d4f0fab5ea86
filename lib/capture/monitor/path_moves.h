/* What the chooser's files share: its state, and the moves that put a process on a path. */
#pragma once

#include "lib/capture/monitor/agent_server.h"
#include "lib/capture/monitor/path_chooser.h"
#include "lib/capture/monitor/process_table.h"
#include "lib/capture/monitor/task_watch.h"
#include "lib/capture/ptrace/tracer.h"

enum {
	PROC_PATH_SIZE = 48
};

DEFINE_INTEGER_MAP(said_map, bool);

struct path_chooser {
	struct capture *capture;
	struct tracer *tracer;
	struct agent_server agent;
	struct task_watch watch;
	struct process_table table;
	struct said_map said;
	s64 loads_promised;
	u64 last_promise;
	bool stops_are_left;
	bool finishing;
};

bool path_chooser_may_trace(const struct path_chooser *chooser);

void path_chooser_promise_library(struct path_chooser *chooser);

/* Once for each program, since a script may run the same one a thousand times. Consumes @why. */
void path_chooser_warn(struct path_chooser *chooser, const char *what, const char *program,
		       struct error *why);

const char *path_chooser_lack(const struct path_chooser *chooser);

void open_plain_events(struct path_chooser *chooser, struct watched_process *process, pid_t tid);

/* Puts @pid in @state with no events. NULL without memory. */
struct watched_process *move_afresh(struct path_chooser *chooser, pid_t pid,
				    enum process_state state);

void move_to_plain(struct path_chooser *chooser, pid_t pid, struct error *why);

struct error *error_because_it(const char *reason);

/* NULL if @program, which cannot have the agent for @no_agent, may be traced instead. */
struct error *path_chooser_check_tracing(const struct path_chooser *chooser,
					 const struct program *program, const char *no_agent);

void exe_inspect_running(pid_t pid, struct program *ret);

/* Whether its environment loads an agent: this xperf's, or that of one which it runs under. */
bool process_brings_agent(pid_t pid);

/* Takes on a running process that has no agent. Fails only if ptrace itself does. */
struct error *move_to_tracer(struct path_chooser *chooser, pid_t pid, const char *no_agent);

void move_to_tracer_or_plain(struct path_chooser *chooser, pid_t pid, const char *no_agent);

/* For POLL_WATCH_RING, and before anything that depends on who has forked whom. */
void path_chooser_drain_watch(struct path_chooser *chooser);

/* Has the children that @process forks from now on share its signalling events, if it may. */
void family_found(struct path_chooser *chooser, struct watched_process *process);

/* Whether @child got its events from @parent's family. If so, it is entered as a member. */
bool family_adopt(struct path_chooser *chooser, pid_t child, pid_t parent);

/* Does nothing if @pid has no family. */
void family_break_up(struct path_chooser *chooser, pid_t pid);

/* For POLL_AGENT_REQUEST. Closes @fd. */
void path_chooser_serve_agent(struct path_chooser *chooser, int fd);
