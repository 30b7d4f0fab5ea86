/* The lanes in which an instruction turns good numbers into bad ones. */
#pragma once

#include "lib/analysis/code/insn_window.h"

/*
 * Where @nearby has made a result of @class: a NaN from numbers, or an infinity from finite
 * ones. Empty unless it has run, and @sample holds what shows that.
 */
struct lane_set lanes_made(const struct arch *arch, const struct nearby_insn *nearby,
			   const struct sample *sample, enum lane_class class);

/* Where the instruction of a trap raises its exceptions. Empty if that cannot be told. */
struct lane_set lanes_trapped(const struct arch *arch, const struct nearby_insn *nearby,
			      const struct sample *sample);
