#include "cmd/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "cmd/changed_files.h"
#include "cmd/progress.h"
#include "lib/base/cpus.h"
#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum color_mode {
	COLOR_MODE_AUTO,
	COLOR_MODE_ALWAYS,
	COLOR_MODE_NEVER,
};

static enum color_mode color_mode;
static bool to_terminal;
static bool pager_refused, pager_wanted;
static struct cpus pager_cpus; /* whichever thread starts it may be bound to one */
static pid_t pager_pid;
static int terminal_stderr = -1; /* while the pager has stderr */

struct error *option_set_color(const struct option_spec *option, const char *arg)
{
	static const char *const names[] = { "auto", "always", "never" };

	array_for_each(name, names) {
		if (!strcasecmp(arg ?: "always", *name)) {
			color_mode = name - names;
			return NULL;
		}
	}
	return error_new(ERROR_USAGE, "--%s takes always, never or auto, not '%s'",
			 option->long_name, arg);
}

struct error *option_no_pager(const struct option_spec *option __maybe_unused,
			      const char *arg __maybe_unused)
{
	pager_refused = true;
	return NULL;
}

static bool terminal_is_dumb(void)
{
	return !strcmp(getenv("TERM") ?: "", "dumb");
}

static bool terminal_has_color(void)
{
	return !*(getenv("NO_COLOR") ?: "") && !terminal_is_dumb();
}

static unsigned int terminal_columns(bool is_terminal)
{
	struct winsize size = {};
	u64 columns;

	if (text_to_u64(getenv("COLUMNS") ?: "", &columns) && columns)
		return min(columns, UINT16_MAX);
	if (!is_terminal)
		return 0;
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_col ?: 80;
}

static void pager_wait(void)
{
	if (!pager_pid)
		return;
	close(STDOUT_FILENO);
	if (terminal_stderr >= 0)
		dup2(terminal_stderr, STDERR_FILENO);
	waitpid(pager_pid, NULL, 0);
	pager_pid = 0;
}

struct style output_style(void)
{
	bool is_terminal = isatty(STDOUT_FILENO);

	return (struct style){
		.color = color_mode == COLOR_MODE_AUTO ? is_terminal && terminal_has_color() :
							 color_mode == COLOR_MODE_ALWAYS,
		.columns = terminal_columns(is_terminal),
	};
}

struct style output_begin(void)
{
	signal(SIGPIPE, SIG_IGN);
	changed_files_guard(pager_wait);
	cpus_init(&pager_cpus);
	to_terminal = isatty(STDOUT_FILENO);
	pager_wanted = to_terminal && !pager_refused;
	return output_style();
}

bool output_pager_is_cat(void)
{
	char program[PATH_MAX] = "cat";

	sscanf(getenv("PAGER") ?: "less", "%4095s", program);
	return !strcmp(basename(program), "cat");
}

/* less survives Ctrl-C, and would fight the shell for the terminal if xperf left first. */
static void die_after_pager(int number)
{
	pager_wait();
	signal(number, SIG_DFL);
	raise(number);
}

static void pager_start(void)
{
	/* Where the pager is not installed, the text still has to reach the user. */
	static char script[] = "trap : INT; eval \"$1\"; [ $? != 127 ] || exec cat";
	char *pager = getenv("PAGER") ?: terminal_is_dumb() ? "" : "less 2>/dev/null";
	posix_spawn_file_actions_t actions;
	int fds[2];

	if (!*pager || pipe2(fds, O_CLOEXEC))
		return;
	cpus_release(&pager_cpus);
	setenv("LESS", "FRSX", 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fds[0], STDIN_FILENO);
	if (!posix_spawn(&pager_pid, "/bin/sh", &actions, NULL,
			 (char *[]){ "sh", "-c", script, "xperf", pager, NULL }, environ)) {
		dup2(fds[1], STDOUT_FILENO);
		if (isatty(STDERR_FILENO)) {
			terminal_stderr = dup(STDERR_FILENO);
			dup2(fds[1], STDERR_FILENO);
		}
		signal(SIGINT, die_after_pager);
	}
	posix_spawn_file_actions_destroy(&actions);
	close(fds[0]);
	close(fds[1]);
}

struct error *output_write(struct buffer *text)
{
	int errnum;

	TRY(buffer_error(text));
	if (to_terminal && text->size)
		progress_end();
	if (pager_wanted && text->size) {
		pager_wanted = false;
		pager_start();
	}
	errnum = file_write_all(STDOUT_FILENO, text->data, text->size);
	text->size = 0;
	return errnum ? error_system(errnum, "cannot write to standard output") : NULL;
}

struct error *output_end(struct error *err)
{
	bool seen_enough = err && err->kind == ERROR_SYSTEM && err->errnum == EPIPE;
	/* Any other failure may only be a consequence of that. */
	struct error *changed = seen_enough ? NULL : changed_files_error();

	pager_wait();
	if (!seen_enough && !changed)
		return err;
	error_destroy(err);
	return changed;
}

struct error *output_save(const char *path, struct buffer *contents)
{
	int fd, errnum;

	TRY(buffer_error(contents));
	if (!strcmp(path, "-"))
		return output_write(contents);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_system(errno, "cannot create '%s'", path);
	errnum = file_write_all(fd, contents->data, contents->size);
	if (close(fd) && !errnum)
		errnum = errno;
	if (errnum)
		return error_system(errnum, "cannot write '%s'", path);
	log_warning("wrote '%s', %zu kB", path, (contents->size + 999) / 1000);
	return NULL;
}
