/* What tells a function by its code, wherever it was linked or loaded. */
#pragma once

#include "arch/arch.h"
#include "lib/symbol/location.h"

/* Of the function that holds @location; 0 if its code is not at hand. */
u64 function_fingerprint(const struct arch *arch, const struct location *location);
