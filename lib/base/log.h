/* What lib/ has to say short of failing. The program decides whether and how to show it. */
#pragma once

#include "lib/base/error.h"

enum log_level {
	LOG_LEVEL_WARNING, /* the result is not what the user would assume */
	LOG_LEVEL_VERBOSE, /* for -v */
};

/* Gets one line without its newline. May be called from any thread. */
typedef void log_handler_fn(enum log_level level, const char *message);

void log_set_handler(log_handler_fn *handler);
__printf(2, 3) void log_message(enum log_level level, const char *format, ...);

#define log_warning(...) log_message(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_verbose(...) log_message(LOG_LEVEL_VERBOSE, __VA_ARGS__)

/* Turns an error that can be survived into a message. Consumes @err; accepts NULL. */
void log_error(enum log_level level, struct error *err);
