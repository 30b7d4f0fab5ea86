/* What becomes of a reading command when a file that it has mapped changes under it. */
#pragma once

#include "lib/base/error.h"

/*
 * From now on, what a mapped file loses reads as zeros. Should its new contents
 * crash the process, that ends with a message, @last_step and EXIT_FAILURE.
 */
void changed_files_guard(void (*last_step)(void));

/* Names the first file that changed; NULL if none has. */
__must_check struct error *changed_files_error(void);
