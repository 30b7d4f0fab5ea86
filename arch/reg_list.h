/* A set of registers as text, in an architecture's names. */
#pragma once

#include "arch/arch.h"
#include "lib/base/buffer.h"

/*
 * Parses a comma-separated list, in any letter case, of names, ranges (r8-15 or r8-r15)
 * and whole classes. Whether a CPU has them is not its concern.
 */
__must_check struct error *reg_set_parse(const struct arch *arch, const char *text,
					 struct reg_set *ret);

enum reg_list_style {
	REG_LIST_OPTION, /* as reg_set_parse() takes it: commas, and ranges where possible */
	REG_LIST_PERF, /* as perf record -I? prints it: spaces, and general registers one by one */
};

void reg_set_format(const struct arch *arch, const struct reg_set *set, enum reg_list_style style,
		    struct buffer *out);
