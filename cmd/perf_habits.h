/* perf's commands and options that xperf does not have, and what to say to one who types them. */
#pragma once

#include "lib/base/error.h"

struct habit {
	const char *commands;
	const char *options; /* short and long, with their dashes */
	const char *nearest; /* NULL if xperf does that anyway; such an option takes no value */
};

/* The one row that has @option, or with @by_prefix an option that starts so; or NULL. */
const struct habit *habit_find(const char *command, const char *option, bool by_prefix);

/* What to use in place of perf's @command, or NULL if perf has none either. */
const char *habit_nearest_command(const char *command);
