/*
 * A function that can fail returns a struct error, NULL for success, and its
 * results through last parameters named ret. The caller owns the error.
 *
 * Messages start in lower case, lead with what failed, quote their subject and
 * say what to do about it.
 */
#pragma once

#include "lib/base/util.h"

enum error_kind {
	ERROR_OTHER,
	ERROR_USAGE,  /* the command line is wrong on any machine */
	ERROR_SYSTEM, /* a system call failed with errnum */
	ERROR_FORMAT, /* a file is not what it should be */
};

struct error {
	enum error_kind kind;
	int errnum;
	const char *message;
};

extern struct error error_no_memory;

/* These never return NULL. */
#define __error_constructor __must_check __attribute__((returns_nonnull))

__error_constructor __printf(2, 3) struct error *error_new(enum error_kind kind, const char *format,
							   ...);

/* "MESSAGE: strerror(errnum)" */
__error_constructor __printf(2, 3) struct error *error_system(int errnum, const char *format, ...);

/* "MESSAGE: what @err said". Consumes @err. */
__error_constructor __printf(2, 3) struct error *error_wrap(struct error *err, const char *format,
							    ...);

/* "what @err said; MESSAGE". Consumes @err. */
__error_constructor __printf(2, 3) struct error *error_advise(struct error *err, const char *format,
							      ...);

void error_destroy(struct error *err);

/* Returns from the calling function if @call fails. */
#define TRY(call)                               \
	do {                                    \
		struct error *failed_ = (call); \
		if (failed_)                    \
			return failed_;         \
	} while (0)
