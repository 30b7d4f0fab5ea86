#include "cmd/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cmd/command.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
	PIPE_SIZE = 1 << 20,
	READ_SIZE = 128 << 10,
	/* Then the keys have their turn. */
	MAX_READS = 64,
	STOP_POLL_MS = 10,
	STOP_PATIENCE_MS = 1500,
};

/* The first warnings of the recorder and its monitor, in memory that they share with top. */
struct shared_warnings {
	atomic_uint nr;
	struct {
		atomic_bool is_whole;
		char text[500];
	} items[16];
};

static struct shared_warnings *warnings;

static void keep_warning(enum log_level level, const char *message)
{
	unsigned int n;

	if (level != LOG_LEVEL_WARNING || verbosity < 0) {
		print_log(level, message);
		return;
	}
	n = warnings->nr++;
	if (n >= ARRAY_SIZE(warnings->items))
		return;
	snprintf(warnings->items[n].text, sizeof(warnings->items[n].text), "%s", message);
	warnings->items[n].is_whole = true;
}

void feed_add_warnings(struct buffer *out)
{
	__cleanup_buffer struct buffer line = {};

	for (size_t n = 0;
	     warnings && n < ARRAY_SIZE(warnings->items) && warnings->items[n].is_whole; n++) {
		line.size = 0;
		buffer_add_printable(&line, warnings->items[n].text);
		buffer_add_char(&line, '\n');
		if (!strstr(buffer_string(out), buffer_string(&line)))
			buffer_add_string(out, buffer_string(&line));
	}
}

static struct error *prepare_for_screen(struct feed *feed)
{
	void *shared = mmap(NULL, sizeof(*warnings), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		return &error_no_memory;
	warnings = shared;
	return side_terminal_open(&feed->side);
}

void feed_deinit(struct feed *feed)
{
	close_fd(&feed->records);
	recent_deinit(&feed->recent);
	side_terminal_deinit(&feed->side);
}

static __attribute__((noreturn)) void run_recorder(struct feed *feed, struct sampling *sampling,
						   char **command, char **own_argv, int output)
{
	close(feed->records);
	if (feed->side.printed) {
		side_terminal_enter(&feed->side);
		log_set_handler(keep_warning);
	}
	/* It would only notice at its next sample. A command is left to run to its end. */
	if (!*command)
		prctl(PR_SET_PDEATHSIG, SIGTERM);
	sampling->output = (struct output_file){ output, .name = strdup("the pipe to top") };
	_exit(sampling_run(sampling, command, own_argv));
}

struct error *feed_start(struct feed *feed, struct sampling *sampling, char **command,
			 char **own_argv, bool needs_screen)
{
	__cleanup_close int output = -1;
	int ends[2];
	pid_t pid;

	reserve_standard_descriptors();
	if (needs_screen)
		TRY(prepare_for_screen(feed));
	if (pipe2(ends, O_CLOEXEC))
		return error_system(errno, "cannot start the recorder");
	feed->records = ends[0];
	output = ends[1];
	fcntl(feed->records, F_SETFL, O_NONBLOCK);
	fcntl(feed->records, F_SETPIPE_SZ, PIPE_SIZE);
	pid = fork();
	if (pid < 0)
		return error_system(errno, "cannot start the recorder");
	if (!pid)
		run_recorder(feed, sampling, command, own_argv, output);
	/* If xperf inherited SIGCHLD ignored, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	feed->recorder = pid;
	feed->command = *command;
	return NULL;
}

static void reap(struct feed *feed)
{
	int status = 0;

	if (!feed->recorder || !waitpid(feed->recorder, &status, WNOHANG))
		return;
	feed->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	feed->recorder = 0;
}

struct error *feed_take(struct feed *feed)
{
	u8 bytes[READ_SIZE];

	/* First, so that all that it has written is taken by the time its end is known. */
	reap(feed);
	for (int reads = 0; feed->records >= 0 && reads < MAX_READS; reads++) {
		const ssize_t size = read(feed->records, bytes, sizeof(bytes));

		if (!size)
			close_fd(&feed->records);
		if (size <= 0)
			break;
		TRY(recent_add(&feed->recent, (struct byte_span){ bytes, size }, clock_now()));
	}
	return NULL;
}

static bool user_insists(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGQUIT));
}

static void wait_for_recorder(struct feed *feed)
{
	const u64 patience_end = clock_now() + STOP_PATIENCE_MS * NSEC_PER_MSEC;

	for (bool has_told = false; feed->recorder && !(has_told && user_insists());) {
		poll(&(struct pollfd){ feed->records, POLLIN, 0 }, 1, STOP_POLL_MS);
		error_destroy(feed_take(feed));
		if (has_told || !feed->command || clock_now() < patience_end)
			continue;
		print_message("waiting for '%s' to end; Ctrl-C leaves it running", feed->command);
		has_told = true;
	}
}

static void print_output(struct feed *feed)
{
	__cleanup_buffer struct buffer output = {};
	u64 lost;

	side_terminal_drain(&feed->side);
	lost = side_terminal_read(&feed->side, SIZE_MAX, &output);
	errno = file_write_all(STDOUT_FILENO, output.data, output.size);
	if (lost)
		print_message(
			"the first %" PRIu64
			" bytes of the output were not kept; use --stdio, or redirect it with sh -c",
			lost);
}

void feed_stop(struct feed *feed, int signal, bool job_has_it)
{
	if (!signal && feed->command)
		close_fd(&feed->records);
	else if (!signal)
		signal = SIGTERM;
	/* The recorder passes it on. In a session of its own it leads a group, once it is there. */
	if (feed->recorder && (feed->side.printed ? kill(-feed->recorder, signal) : !job_has_it))
		kill(feed->recorder, signal);
	wait_for_recorder(feed);
	if (feed->side.printed)
		print_output(feed);
}
