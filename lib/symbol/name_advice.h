/* How to get the names that a binary lacks. */
#pragma once

#include "lib/symbol/location.h"

/* If @file is part of a JIT compiler that xperf knows: what has that name its code. Else NULL. */
const char *jit_naming_option(const struct dso *file);

/* Appends a clause such as "install libfoo1-dbgsym, or use --debuginfod". */
void name_advice_add(struct buffer *out, const struct dso *dso);
