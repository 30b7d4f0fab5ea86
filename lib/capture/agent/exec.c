/* Taking the agent along into each new program, or having the tracer meet that instead. */
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

#include "lib/capture/agent/agent.h"
#include "lib/capture/workload/path_search.h"

/* A call that runs a program, with all its arguments but the environment. */
struct launch {
	int (*call)(const struct launch *launch, char *const envp[]);
	bool is_exec;
	bool searches_path;
	int directory; /* that a relative path starts from; with an empty one, the program */
	const char *path;
	char *const *argv;
	int flags;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attr;
};

/* What has to be undone when the call returns. */
struct departure {
	bool is_exec;
	bool was_heard;
	bool has_lent_environment;
	struct agent_reply reply;
	struct signal_handover handover;
};

/* Not inlined, so that the path is off the stack again before the call. */
static __attribute__((noinline)) long open_program(const struct launch *launch)
{
	const char *path = launch->path;
	char found[PATH_MAX];

	/* The file actions may change directory first. */
	if (launch->actions && *path != '/' && strchr(path, '/'))
		return -1;
	if (!*path)
		return raw_syscall(SYS_fcntl, launch->directory, F_DUPFD_CLOEXEC, 0);
	if (launch->searches_path && path_search(path, environment_find(environ, "PATH="), found))
		return -ENOENT;
	return raw_syscall(SYS_openat, launch->directory, launch->searches_path ? found : path,
			   O_PATH | O_CLOEXEC);
}

/* Closes @program_fd. */
static void depart(struct departure *departure, enum agent_request_kind kind, long program_fd)
{
	const struct agent_request request = { .kind = kind, .program_fd = program_fd };
	bool is_signalled = kind == AGENT_WILL_EXEC && agent_is_signalled_by_events() &&
			    (agent.has_forked || !in_vfork_child());

	departure->is_exec = kind == AGENT_WILL_EXEC;
	departure->was_heard = agent_ask(request, &departure->reply);
	if (program_fd >= 0)
		raw_syscall(SYS_close, program_fd);
	if (is_signalled)
		signals_discard_own();
	departure->handover = signals_hand_over(
		departure->is_exec, is_signalled && !departure->was_heard && agent_is_sampling());
}

static void come_back(struct departure *departure, bool failed)
{
	const struct agent_request request = {
		.kind = departure->is_exec ? AGENT_EXEC_FAILED : AGENT_SPAWN_FAILED,
		.was_granted = departure->reply.granted,
	};
	int saved_errno = errno;

	signals_take_back(departure->handover);
	if (failed && departure->was_heard)
		agent_ask(request, &departure->reply);
	errno = saved_errno;
}

static int call_with_agent(const struct launch *launch, char *const envp[],
			   const struct agent_preload *preload)
{
	size_t count = environment_count(envp);
	const char *own = environment_find(envp, PRELOAD_VARIABLE "=");
	char entries[agent_entries_size(own)];
	char *extended[count + 3];

	agent_entries_write(preload, own, entries);
	for (size_t i = 0; i < count; i++)
		extended[i] = envp[i];
	environment_append(extended + count, entries);
	return launch->call(launch, extended);
}

static int launch_program(const struct launch *launch, char *const envp[])
{
	struct departure departure;
	int saved_errno = errno, result;
	long fd;

	agent_start();
	if (!agent.pid)
		return launch->call(launch, envp);
	fd = agent.has_left ? -1 : open_program(launch);
	errno = saved_errno;
	/* Shells and runtimes search PATH by trying to exec. */
	if (fd == -ENOENT && launch->is_exec)
		return launch->call(launch, envp);
	depart(&departure, launch->is_exec ? AGENT_WILL_EXEC : AGENT_WILL_SPAWN, fd);
	/* Under an xperf of the program's own, the workload is that one's. */
	if (departure.reply.granted && !environment_find(envp, AGENT_VARIABLE "="))
		result = call_with_agent(launch, envp, &departure.reply.preload);
	else
		result = launch->call(launch, envp);
	come_back(&departure, result);
	return result;
}

static int call_execveat(const struct launch *launch, char *const envp[])
{
	return NEXT(syscall)(SYS_execveat, launch->directory, launch->path, launch->argv, envp,
			     launch->flags);
}

static int call_exec(const struct launch *launch, char *const envp[])
{
	if (launch->directory != AT_FDCWD)
		return NEXT(fexecve)(launch->directory, launch->argv, envp);
	return (launch->searches_path ? NEXT(execvpe) : NEXT(execve))(launch->path, launch->argv,
								      envp);
}

static int call_spawn(const struct launch *launch, char *const envp[])
{
	return (launch->searches_path ? NEXT(posix_spawnp) : NEXT(posix_spawn))(
		launch->pid, launch->path, launch->actions, launch->attr, launch->argv, envp);
}

static int exec(int directory, const char *path, bool searches_path, char *const argv[],
		char *const envp[])
{
	return launch_program(
		&(struct launch){ call_exec, true, searches_path, directory, path, .argv = argv },
		envp);
}

WRAPPER int execve(const char *path, char *const argv[], char *const envp[])
{
	return exec(AT_FDCWD, path, false, argv, envp);
}

WRAPPER int execv(const char *path, char *const argv[])
{
	return exec(AT_FDCWD, path, false, argv, environ);
}

WRAPPER int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return exec(AT_FDCWD, file, true, argv, envp);
}

WRAPPER int execvp(const char *file, char *const argv[])
{
	return exec(AT_FDCWD, file, true, argv, environ);
}

WRAPPER int fexecve(int fd, char *const argv[], char *const envp[])
{
	return exec(fd, "", false, argv, envp);
}

WRAPPER int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
	return launch_program(
		&(struct launch){ call_execveat, true, false, fd, path, argv, .flags = flags },
		envp);
}

static int exec_list(const char *path, bool searches_path, bool has_envp, const char *first,
		     va_list args)
{
	size_t count = 0;
	va_list counting;

	va_copy(counting, args);
	for (const char *arg = first; arg; arg = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(args, char *);
	return exec(AT_FDCWD, path, searches_path, argv,
		    has_envp ? va_arg(args, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, searches_path, has_envp)                       \
	WRAPPER int name(const char *path, const char *arg, ...)              \
	{                                                                     \
		va_list args;                                                 \
		int result;                                                   \
                                                                              \
		va_start(args, arg);                                          \
		result = exec_list(path, searches_path, has_envp, arg, args); \
		va_end(args);                                                 \
		return result;                                                \
	}

DEFINE_EXEC_LIST(execl, false, false)
DEFINE_EXEC_LIST(execle, false, true)
DEFINE_EXEC_LIST(execlp, true, false)

WRAPPER int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			const posix_spawnattr_t *attr, char *const argv[], char *const envp[])
{
	return launch_program(&(struct launch){ call_spawn, false, false, AT_FDCWD, path, argv, 0,
						pid, actions, attr },
			      envp);
}

WRAPPER int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
			 const posix_spawnattr_t *attr, char *const argv[], char *const envp[])
{
	return launch_program(&(struct launch){ call_spawn, false, true, AT_FDCWD, file, argv, 0,
						pid, actions, attr },
			      envp);
}

/*
 * The functions below take no environment, so the tracer meets the shell and adds the agent there.
 * Only where it may not does the program's own environment hold the entries for a while.
 */
static void depart_for_shell(struct departure *departure)
{
	depart(departure, AGENT_WILL_RUN_SHELL,
	       agent.has_left ? -1 : raw_open(_PATH_BSHELL, O_PATH));
	departure->has_lent_environment =
		departure->reply.granted && environment_lend(&departure->reply.preload);
}

static void come_back_from_shell(struct departure *departure, bool failed)
{
	if (departure->has_lent_environment)
		environment_take_back();
	come_back(departure, failed);
}

WRAPPER int system(const char *command)
{
	struct departure departure;
	int status;

	if (!agent.pid)
		return NEXT(system)(command);
	depart_for_shell(&departure);
	status = NEXT(system)(command);
	come_back_from_shell(&departure, status < 0);
	return status;
}

WRAPPER FILE *popen(const char *command, const char *mode)
{
	struct departure departure;
	FILE *stream;

	if (!agent.pid)
		return NEXT(popen)(command, mode);
	depart_for_shell(&departure);
	stream = NEXT(popen)(command, mode);
	come_back_from_shell(&departure, !stream);
	return stream;
}

/* Its shell may come or not, so the monitor is only warned. */
WRAPPER int wordexp(const char *words, wordexp_t *ret, int flags)
{
	if (!(flags & WRDE_NOCMD))
		agent_tell_once(AGENT_MAY_SPAWN);
	return NEXT(wordexp)(words, ret, flags);
}
