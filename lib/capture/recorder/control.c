#include "lib/capture/recorder/control.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "lib/base/file_id.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
	/* All that a pipe holds, so that no command is cut in two. */
	READ_SIZE = 64 << 10
};

bool switch_times_are_on(const struct switch_times *times, u64 time)
{
	size_t nr = times->nr;

	/* Only the last few can be newer than a sample that has just come. */
	while (nr && times->items[nr - 1] > time)
		nr--;
	return times->starts_off == nr % 2;
}

void control_deinit(struct control *control)
{
	vector_deinit(&control->delays);
	close_fd(&control->commands);
	close_fd(&control->answers);
	free(take(control->text));
}

static bool add_delay(struct switch_times *delays, char *text)
{
	u64 milliseconds;

	if (!text_to_u64(text_trim(text), &milliseconds) || milliseconds > UINT32_MAX ||
	    (delays->nr && milliseconds * NSEC_PER_MSEC < *vector_last(delays)))
		return false;
	return !vector_append(delays, milliseconds * NSEC_PER_MSEC);
}

struct error *control_parse_delay(struct control *control, const char *text)
{
	struct switch_times *delays = &control->delays;
	__cleanup_free char *copy = strdup(text);
	char *rest, *range;
	bool is_good = true;

	if (!copy)
		return &error_no_memory;
	rest = text_trim(copy);
	delays->nr = 0;
	delays->starts_off = true;
	if (!strcmp(rest, "-1"))
		return NULL;
	/* Only the last range may lack its end. */
	while (is_good && (range = text_next_item(&rest)))
		is_good = !(delays->nr % 2) && add_delay(delays, strsep(&range, "-")) &&
			  (!range || add_delay(delays, range));
	if (!is_good || !delays->nr)
		return error_new(
			ERROR_USAGE,
			"--delay takes whole milliseconds, rising ranges of them such as 10-20,30-40, or -1; not '%s'",
			text);
	if (!delays->items[0]) {
		delays->starts_off = false;
		memmove(delays->items, delays->items + 1, --delays->nr * sizeof(*delays->items));
	}
	return NULL;
}

/* For both directions, so that neither waits for the other side, nor ends when that leaves. */
static struct error *open_fifo(const char *path, int *ret)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISFIFO(status.st_mode))
		return error_new(
			ERROR_USAGE,
			"--control: '%s' is not a FIFO; remove it, and make it with mkfifo", path);
	*ret = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*ret >= 0)
		return NULL;
	return error_advise(error_system(errno, "--control: cannot open '%s'", path),
			    "make it with mkfifo");
}

static struct error *copy_descriptor(const char *number, int *ret)
{
	u64 fd;

	if (!text_to_u64(number, &fd) || fd > INT32_MAX ||
	    (*ret = fcntl((int)fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
		return error_new(ERROR_USAGE,
				 "--control: '%s' is not the number of an open descriptor", number);
	return NULL;
}

struct error *control_open(struct control *control, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	char *rest = copy, *kind = strsep(&rest, ":");
	const char *commands = text_next_item(&rest), *answers = text_next_item(&rest);
	const bool is_fifo = kind && !strcasecmp(text_trim(kind), "fifo");
	struct error *(*open_one)(const char *, int *) = is_fifo ? open_fifo : copy_descriptor;

	control->text = malloc(READ_SIZE + 1);
	if (!copy || !control->text)
		return &error_no_memory;
	if (!commands || text_next_item(&rest) || (!is_fifo && strcasecmp(text_trim(kind), "fd")))
		return error_new(ERROR_USAGE,
				 "--control takes fifo:COMMANDS[,ANSWERS] or fd:N[,M], not '%s'",
				 text);
	TRY(open_one(commands, &control->commands));
	if (!answers)
		return NULL;
	TRY(open_one(answers, &control->answers));
	if (is_fifo &&
	    file_ids_collide(file_id_of_fd(control->commands), file_id_of_fd(control->answers)))
		return error_new(ERROR_USAGE,
				 "--control needs another FIFO for the answers than '%s'",
				 commands);
	return NULL;
}

u64 control_time_to_delay(const struct control *control, u64 elapsed)
{
	if (control->next_delay == control->delays.nr)
		return UINT64_MAX;
	return control->delays.items[control->next_delay] -
	       min(elapsed, control->delays.items[control->next_delay]);
}

enum control_command control_take_delay(struct control *control, u64 elapsed)
{
	if (control_time_to_delay(control, elapsed))
		return CONTROL_NONE;
	return ++control->next_delay % 2 == control->delays.starts_off ? CONTROL_ENABLE :
									 CONTROL_DISABLE;
}

void control_read(struct control *control)
{
	const ssize_t size = read(control->commands, control->text, READ_SIZE);

	control->rest = control->text;
	control->end = control->text + max(size, 0);
	control->text[max(size, 0)] = '\0';
	if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
		close_fd(&control->commands);
}

/* A command needs no newline, so two writes may come as "enabledisable". */
enum control_command control_take_command(struct control *control)
{
	static const struct {
		const char *name;
		enum control_command command;
	} known[] = {
		{ "enable", CONTROL_ENABLE },
		{ "disable", CONTROL_DISABLE },
		{ "stop", CONTROL_STOP },
		{ "ping", CONTROL_IDLE },
	};
	__cleanup_buffer struct buffer shown = {};
	__cleanup_free char *line = NULL;
	const char *at = control->rest;

	while (at < control->end && (!*at || isspace((u8)*at)))
		at++;
	control->rest = at;
	if (at == control->end)
		return CONTROL_NONE;
	array_for_each(entry, known) {
		const char *after;

		if (strncasecmp(at, entry->name, strlen(entry->name)))
			continue;
		after = at + strlen(entry->name);
		if (isblank((u8)*after) && !strchr("\r\n", after[strspn(after, " \t")]))
			break;
		control->rest = after;
		return entry->command;
	}
	control->rest = at + strcspn(at, "\n");
	line = strndup(at, min(control->rest - at, 60));
	buffer_add_printable(&shown, line ?: "");
	log_warning("--control: ignored '%s'; the commands are enable, disable, stop and ping",
		    buffer_string(&shown));
	return CONTROL_IDLE;
}

/* With its NUL, as perf's is. One that nobody makes room for is left out. */
void control_answer(const struct control *control)
{
	static const char answer[] = "ack\n";

	if (poll(&(struct pollfd){ control->answers, POLLOUT, 0 }, 1, 0) > 0 &&
	    write(control->answers, answer, sizeof(answer)) < 0)
		log_verbose("--control: cannot answer: %s", strerror(errno));
}
