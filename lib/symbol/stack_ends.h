/* Why stacks were cut short, and what to do about it. */
#pragma once

#include "lib/symbol/resolver.h"

/* @counts has the stacks that ended in each way. */
void stack_ends_warn(const _Atomic u64 counts[NR_STACK_ENDS]);
