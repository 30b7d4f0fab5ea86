#include "cmd/command.h"

#include <stdarg.h>

#include "cmd/progress.h"
#include "lib/base/lock.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

int verbosity;

static struct {
	pthread_mutex_t lock;
	bool is_on;
	struct buffer lines;
} held = { .lock = PTHREAD_MUTEX_INITIALIZER };

void messages_hold(bool holds)
{
	LOCK_SCOPE(&held.lock);
	held.is_on = holds;
}

void messages_take(struct buffer *out)
{
	LOCK_SCOPE(&held.lock);
	if (out)
		buffer_add(out, held.lines.data, held.lines.size);
	held.lines.size = 0;
}

void messages_print(const struct buffer *taken)
{
	for (size_t at = 0, size; at < taken->size; at += size) {
		size = (const char *)memchr(taken->data + at, '\n', taken->size - at) + 1 -
		       (taken->data + at);
		fprintf(stderr, "xperf: %.*s", (int)size, taken->data + at);
	}
}

static bool hold(const char *line)
{
	LOCK_SCOPE(&held.lock);
	if (held.is_on)
		buffer_printf(&held.lines, "%s\n", line);
	return held.is_on;
}

void print_message(const char *format, ...)
{
	__cleanup_buffer struct buffer line = {};
	char *message;
	va_list args;

	va_start(args, format);
	if (vasprintf(&message, format, args) >= 0) {
		buffer_add_printable(&line, message);
		free(message);
	}
	va_end(args);
	if (hold(buffer_string(&line)))
		return;
	progress_wipe();
	fprintf(stderr, "xperf: %s\n", line.size ? buffer_string(&line) : error_no_memory.message);
}

void print_log(enum log_level level, const char *message)
{
	if (verbosity >= (level == LOG_LEVEL_VERBOSE))
		print_message("%s", message);
}

void messages_init(void)
{
	log_set_handler(print_log);
}

int exit_status(struct error *err)
{
	int status;

	if (!err)
		return EXIT_SUCCESS;
	print_message("%s", err->message);
	status = err->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
	error_destroy(err);
	return status;
}
