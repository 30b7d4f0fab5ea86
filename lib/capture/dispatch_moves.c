#include "lib/capture/dispatch_moves.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"

bool dispatcher_may_trace(const struct dispatcher *dispatcher)
{
	return dispatcher->capture->plan->path != CAPTURE_AGENT;
}

void dispatcher_promise_library(struct dispatcher *dispatcher)
{
	dispatcher->loads_promised++;
	dispatcher->last_promise = clock_now();
}

void dispatcher_warn(struct dispatcher *dispatcher, const char *what, const char *program,
		     struct error *why)
{
	bool *said = why ? said_map_get(&dispatcher->said,
					hash_combine(hash_string(program), hash_string(what))) :
			   NULL;

	if (said && !*said && why->errnum != ESRCH && *program) {
		log_warning("%s '%s': %s", what, program, why->message);
		*said = true;
	}
	error_destroy(why);
}

static void warn_about(struct dispatcher *dispatcher, const char *what, pid_t pid,
		       struct error *why)
{
	__cleanup_buffer struct buffer name = {};

	if (why)
		dispatcher_warn(dispatcher, what, proc_thread_name(&name, pid), why);
}

const char *dispatcher_lack(const struct dispatcher *dispatcher)
{
	return capture_has_perf_events(dispatcher->capture) ? "no vector registers for" :
							      "no samples of";
}

static void count_unsampled(struct dispatcher *dispatcher, struct process *process)
{
	if (!process->is_unsampled)
		dispatcher->capture->counters->unsampled_threads +=
			proc_status_number(process->pid, "Threads");
	process->is_unsampled = true;
}

void dispatch_plain_events(struct dispatcher *dispatcher, struct process *process, pid_t tid)
{
	struct error *err = process_open_plain(&dispatcher->table, process, tid, 0);

	if (err)
		count_unsampled(dispatcher, process);
	warn_about(dispatcher, "no samples of", process->pid, err);
}

struct process *dispatch_afresh(struct dispatcher *dispatcher, pid_t pid, enum process_state state)
{
	struct process *process = process_enter(&dispatcher->table, pid, state);

	if (process)
		process_close_events(&dispatcher->table, process);
	return process;
}

void dispatch_plain(struct dispatcher *dispatcher, pid_t pid, struct error *why)
{
	struct process *process = dispatch_afresh(dispatcher, pid, PROCESS_PLAIN);

	warn_about(dispatcher, dispatcher_lack(dispatcher), pid, why);
	if (process && !capture_has_perf_events(dispatcher->capture))
		count_unsampled(dispatcher, process);
	else if (process)
		dispatch_plain_events(dispatcher, process,
				      dispatcher->capture->target->threads_only ? pid : 0);
}

struct error *error_because_it(const char *reason)
{
	return error_new(ERROR_OTHER, "it %s", reason);
}

struct error *dispatcher_check_tracing(const struct dispatcher *dispatcher,
				       const struct program *program, const char *no_agent)
{
	if (program->no_tracer)
		return error_because_it(program->no_tracer);
	if (!dispatcher_may_trace(dispatcher))
		return error_advise(error_because_it(no_agent), "--capture=auto would trace it");
	return NULL;
}

void program_inspect_running(pid_t pid, struct program *ret)
{
	__cleanup_buffer struct buffer environment = {};
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	program_inspect(path, pid, ret);
	program_add_preload(ret, proc_getenv(&environment, pid, PRELOAD_VARIABLE) ?: "");
	if (access(path, F_OK) && errno == EACCES)
		ret->no_agent = ret->no_tracer =
			"may not be inspected; if it is set-user-ID, it runs without its privileges";
}

bool process_brings_agent(pid_t pid)
{
	__cleanup_buffer struct buffer environment = {};

	return proc_getenv(&environment, pid, AGENT_VARIABLE);
}

struct error *dispatch_tracer(struct dispatcher *dispatcher, pid_t pid, const char *no_agent)
{
	struct program program;
	struct error *harm;

	program_inspect_running(pid, &program);
	harm = dispatcher_check_tracing(dispatcher, &program, program.no_agent ?: no_agent);
	if (harm) {
		dispatch_plain(dispatcher, pid, harm);
		return NULL;
	}
	dispatch_afresh(dispatcher, pid, PROCESS_AWAITED);
	TRY(tracer_attach(dispatcher->tracer, pid));
	process_enter(&dispatcher->table, pid, PROCESS_TRACED);
	return NULL;
}

void dispatch_tracer_or_plain(struct dispatcher *dispatcher, pid_t pid, const char *no_agent)
{
	struct error *err = dispatch_tracer(dispatcher, pid, no_agent);

	if (err)
		dispatch_plain(dispatcher, pid, err);
}
