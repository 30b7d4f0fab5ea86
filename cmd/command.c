#include "cmd/command.h"

#include <stdarg.h>

#include "cmd/progress.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

int verbosity;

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
