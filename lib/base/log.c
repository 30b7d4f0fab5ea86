#include "lib/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static log_handler_fn *log_handler;

void log_set_handler(log_handler_fn *handler)
{
	log_handler = handler;
}

void log_message(enum log_level level, const char *format, ...)
{
	va_list args;
	char *message;

	if (!log_handler)
		return;
	va_start(args, format);
	if (vasprintf(&message, format, args) >= 0) {
		log_handler(level, message);
		free(message);
	}
	va_end(args);
}

void log_error(enum log_level level, struct error *err)
{
	if (err)
		log_message(level, "%s", err->message);
	error_destroy(err);
}
