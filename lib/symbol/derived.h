/* Unwind rules from a function's own instructions, and the test of a return address. */
#pragma once

#include "lib/symbol/cfi.h"

/*
 * The rule that the code at @spot shows. Failing that, UNWIND_NONE if a frame pointer is worth
 * a try, else UNWIND_LOST. These functions take the binary's lock.
 */
const struct unwind_rule *derived_rule(struct binary_location *spot, const struct abi *abi);

/* The rule to unwind by: the binary's own, unless that is missing, or bare and wrong. */
const struct unwind_rule *derived_best_rule(struct binary_location *spot, const struct abi *abi);

/*
 * False if the code shows that no call ends with the byte at @caller, or that this call
 * cannot lead to @callee.
 */
bool derived_may_call(const struct location *caller, const struct location *callee,
		      const struct abi *abi);
