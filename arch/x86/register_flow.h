/* The member of arch_x86 that tells where instructions take values from and put them. */
#pragma once

#include "arch/effects.h"

extern const struct register_flow x86_register_flow;
