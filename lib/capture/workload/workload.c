#include "lib/capture/workload/workload.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/proc.h"
#include "lib/capture/workload/path_search.h"
#include "lib/capture/workload/privilege.h"

enum {
	EXTRA_ENV_MAX = 1 << 17
};

static struct error *cannot_run(const struct workload *workload, int errnum)
{
	return error_advise(error_system(errnum, "cannot run '%s'", workload->argv[0]),
			    errnum == ENOENT ? "check its name and PATH" :
					       "check that it is a program that you may execute");
}

struct error *workload_init(struct workload *workload, char *const *argv)
{
	char path[PATH_MAX];
	int errnum = path_search(argv[0], getenv("PATH"), path);

	*workload = (struct workload){ .argv = argv, .socket = -1 };
	if (errnum)
		return cannot_run(workload, errnum);
	workload->path = strdup(path);
	return workload->path ? NULL : &error_no_memory;
}

static void exec_with(const struct workload *workload, struct buffer *entries,
		      const char *extra_env, size_t size)
{
	VECTOR(char *) env = {};
	struct error *err;

	buffer_add(entries, extra_env, size);
	err = buffer_error(entries);
	for (size_t at = 0; !err && at < entries->size; at += strlen(entries->data + at) + 1)
		err = vector_append(&env, entries->data + at);
	if (!err && !vector_append(&env, NULL))
		execvpe(workload->argv[0], workload->argv, env.items);
}

static void copy_environment(struct buffer *entries, bool was_privileged)
{
	/* The dynamic linker has then taken LD_LIBRARY_PATH and its like out of environ. */
	if (was_privileged && *proc_read(entries, getpid(), "environ"))
		return;
	for (char **entry = environ; *entry; entry++)
		buffer_add(entries, *entry, strlen(*entry) + 1);
}

static __attribute__((noreturn)) void run_child(const struct workload *workload, int socket)
{
	static char go[1 + EXTRA_ENV_MAX];
	struct buffer entries = {};
	ssize_t size;
	pid_t tracer;

	copy_environment(&entries, drop_file_capabilities());
	send(socket, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(recv(socket, &tracer, sizeof(tracer), 0)) == sizeof(tracer))
		prctl(PR_SET_PTRACER, tracer);
	send(socket, "", 1, MSG_NOSIGNAL);
	size = TEMP_FAILURE_RETRY(recv(socket, go, sizeof(go), 0));
	if (size > 0) {
		exec_with(workload, &entries, go + 1, size - 1);
		send(socket, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(127);
}

struct error *workload_fork(struct workload *workload)
{
	__cleanup_close int childs_end = -1;
	int ends[2];
	char ready;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot start '%s'", workload->argv[0]);
	workload->socket = ends[0];
	childs_end = ends[1];
	pid = fork();
	if (pid < 0)
		return error_system(errno, "cannot start '%s'", workload->argv[0]);
	if (!pid) {
		close(workload->socket);
		run_child(workload, childs_end);
	}
	workload->pid = pid;
	close_fd(&childs_end);
	/* If xperf inherited SIGCHLD ignored, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	TEMP_FAILURE_RETRY(recv(workload->socket, &ready, 1, 0));
	return NULL;
}

void workload_admit_caller(const struct workload *workload)
{
	pid_t tracer = getpid();
	char done;

	if (send(workload->socket, &tracer, sizeof(tracer), MSG_NOSIGNAL) > 0)
		TEMP_FAILURE_RETRY(recv(workload->socket, &done, 1, 0));
}

struct error *workload_start(struct workload *workload, const char *extra_env, size_t size)
{
	__cleanup_buffer struct buffer go = {};
	int errnum;

	buffer_add_char(&go, 'g');
	buffer_add(&go, extra_env, size);
	TRY(buffer_error(&go));
	/* If this fails a signal has ended it, which its status will tell. */
	send(workload->socket, go.data, go.size, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(recv(workload->socket, &errnum, sizeof(errnum), 0)) ==
	    sizeof(errnum))
		return cannot_run(workload, errnum);
	close_fd(&workload->socket);
	return NULL;
}

bool workload_reap(struct workload *workload)
{
	int status;

	if (workload->pid && wait4(workload->pid, &status, WNOHANG, &workload->usage) > 0) {
		workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		workload->dumped_core = workload->signal && WCOREDUMP(status);
		workload->status = workload->signal ? 128 + workload->signal : WEXITSTATUS(status);
		workload->pid = 0;
	}
	return !workload->pid;
}

void workload_cancel(struct workload *workload)
{
	if (workload->pid && workload->socket >= 0) {
		kill(workload->pid, SIGKILL);
		waitpid(workload->pid, NULL, 0);
		workload->pid = 0;
	}
}

void workload_deinit(struct workload *workload)
{
	close_fd(&workload->socket);
	free(workload->path);
}
