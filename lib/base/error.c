#include "lib/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "lib/base/cleanup.h"

struct error error_no_memory = { ERROR_SYSTEM, ENOMEM, "out of memory" };

/* Declares @text and formats the caller's variable arguments into it; NULL without memory. */
#define FORMAT_ARGUMENTS(text, format)                  \
	__cleanup_free char *text = NULL;               \
	do {                                            \
		va_list args;                           \
		va_start(args, format);                 \
		if (vasprintf(&text, format, args) < 0) \
			text = NULL;                    \
		va_end(args);                           \
	} while (0)

static struct error *error_join(enum error_kind kind, int errnum, const char *first,
				const char *separator, const char *second)
{
	struct error *err;
	char *message;

	if (!first || !second)
		return &error_no_memory;
	err = malloc(sizeof(*err) + strlen(first) + strlen(separator) + strlen(second) + 1);
	if (!err)
		return &error_no_memory;
	message = (char *)(err + 1);
	stpcpy(stpcpy(stpcpy(message, first), separator), second);
	*err = (struct error){ kind, errnum, message };
	return err;
}

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);
	return error_join(kind, 0, text, "", "");
}

struct error *error_system(int errnum, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);
	return error_join(ERROR_SYSTEM, errnum, text, ": ", strerror(errnum));
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);
	struct error *wrapped = error_join(err->kind, err->errnum, text, ": ", err->message);

	error_destroy(err);
	return wrapped;
}

struct error *error_advise(struct error *err, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);
	struct error *advised = error_join(err->kind, err->errnum, err->message, "; ", text);

	error_destroy(err);
	return advised;
}

void error_destroy(struct error *err)
{
	if (err != &error_no_memory)
		free(err);
}
