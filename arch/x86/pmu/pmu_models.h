/*
 * arch/x86/pmu: x86 for perf events: how the kernel is asked for registers, and why it refuses.
 *
 * The core PMUs that need explaining.
 */
#pragma once

#include "lib/event/pmu_model.h"

extern const struct pmu_model tremont_model, p4_model;
