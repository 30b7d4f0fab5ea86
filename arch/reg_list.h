/* A set of registers as text, in an architecture's names. */
#pragma once

#include "arch/arch.h"
#include "lib/base/buffer.h"

/*
 * Parses a comma-separated list in any letter case: AX, RAX, R8-15, XMM3,
 * ymm0-ymm7, zmm, K1, OPMASK0-7, MXCSR. Whether a CPU has them is not its concern.
 */
__must_check struct error *reg_set_parse(const struct arch *arch, const char *text,
					 struct reg_set *ret);

enum reg_list_style {
	REG_LIST_OPTION, /* as reg_set_parse() takes it: AX,R8-15,YMM0-15 */
	REG_LIST_PERF,	 /* as perf record -I? prints it: AX R8 R9 ... YMM0-15 */
};

void reg_set_format(const struct arch *arch, const struct reg_set *set, enum reg_list_style style,
		    struct buffer *out);
