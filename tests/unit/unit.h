/* cmocka, with the headers that it expects first and assertions for struct error. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "lib/base/error.h"

#define TEST(name) static void name(void **state __maybe_unused)

#define assert_ok(call)                                   \
	do {                                              \
		struct error *failure = (call);           \
		if (failure)                              \
			fail_msg("%s", failure->message); \
	} while (0)

/* The call fails with a message that contains @text. */
#define assert_error(call, text)                                                    \
	do {                                                                        \
		struct error *failure = (call);                                     \
		if (!failure)                                                       \
			fail_msg("no error, expected '%s'", text);                  \
		else if (!strstr(failure->message, text))                           \
			fail_msg("'%s' does not say '%s'", failure->message, text); \
		error_destroy(failure);                                             \
	} while (0)
