#include "lib/capture/monitor/path_moves.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"

bool path_chooser_may_trace(const struct path_chooser *chooser)
{
	return chooser->capture->plan->path != CAPTURE_AGENT;
}

void path_chooser_promise_library(struct path_chooser *chooser)
{
	chooser->loads_promised++;
	chooser->last_promise = clock_now();
}

void path_chooser_warn(struct path_chooser *chooser, const char *what, const char *program,
		       struct error *why)
{
	bool *said = why ? said_map_get(&chooser->said,
					hash_combine(hash_string(program), hash_string(what))) :
			   NULL;

	if (said && !*said && why->errnum != ESRCH && *program) {
		log_warning("%s '%s': %s", what, program, why->message);
		*said = true;
	}
	error_destroy(why);
}

static void warn_about(struct path_chooser *chooser, const char *what, pid_t pid, struct error *why)
{
	__cleanup_buffer struct buffer name = {};

	if (why)
		path_chooser_warn(chooser, what, proc_thread_name(&name, pid), why);
}

const char *path_chooser_lack(const struct path_chooser *chooser)
{
	return capture_has_perf_events(chooser->capture) ? "no vector registers for" :
							   "no samples of";
}

static void count_unsampled(struct path_chooser *chooser, struct watched_process *process)
{
	if (!process->is_unsampled)
		chooser->capture->counters->unsampled_threads +=
			proc_status_number(process->pid, "Threads");
	process->is_unsampled = true;
}

void open_plain_events(struct path_chooser *chooser, struct watched_process *process, pid_t tid)
{
	struct error *err = process_open_plain(&chooser->table, process, tid, 0);

	if (err)
		count_unsampled(chooser, process);
	warn_about(chooser, "no samples of", process->pid, err);
}

struct watched_process *move_afresh(struct path_chooser *chooser, pid_t pid,
				    enum process_state state)
{
	struct watched_process *process = process_enter(&chooser->table, pid, state);

	if (process)
		process_close_events(&chooser->table, process);
	return process;
}

void move_to_plain(struct path_chooser *chooser, pid_t pid, struct error *why)
{
	struct watched_process *process = move_afresh(chooser, pid, PROCESS_PLAIN);

	warn_about(chooser, path_chooser_lack(chooser), pid, why);
	if (process && !capture_has_perf_events(chooser->capture))
		count_unsampled(chooser, process);
	else if (process)
		open_plain_events(chooser, process,
				  chooser->capture->target->threads_only ? pid : 0);
}

struct error *error_because_it(const char *reason)
{
	return error_new(ERROR_OTHER, "it %s", reason);
}

struct error *path_chooser_check_tracing(const struct path_chooser *chooser,
					 const struct program *program, const char *no_agent)
{
	if (program->no_tracer)
		return error_because_it(program->no_tracer);
	if (!path_chooser_may_trace(chooser))
		return error_advise(error_because_it(no_agent), "--capture=auto would trace it");
	return NULL;
}

void exe_inspect_running(pid_t pid, struct program *ret)
{
	__cleanup_buffer struct buffer environment = {};
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	exe_inspect(path, pid, ret);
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

struct error *move_to_tracer(struct path_chooser *chooser, pid_t pid, const char *no_agent)
{
	struct program program;
	struct error *harm;

	exe_inspect_running(pid, &program);
	harm = path_chooser_check_tracing(chooser, &program, program.no_agent ?: no_agent);
	if (harm) {
		move_to_plain(chooser, pid, harm);
		return NULL;
	}
	move_afresh(chooser, pid, PROCESS_AWAITED);
	TRY(tracer_attach(chooser->tracer, pid));
	process_enter(&chooser->table, pid, PROCESS_TRACED);
	return NULL;
}

void move_to_tracer_or_plain(struct path_chooser *chooser, pid_t pid, const char *no_agent)
{
	struct error *err = move_to_tracer(chooser, pid, no_agent);

	if (err)
		move_to_plain(chooser, pid, err);
}
