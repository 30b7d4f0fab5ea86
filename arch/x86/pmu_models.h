/* The x86 core PMUs that need explaining. */
#pragma once

#include "lib/event/pmu_model.h"

extern const struct pmu_model tremont_model, p4_model;
