/* What instructions cost on this CPU. It is measured once, and then kept in the user's cache. */
#pragma once

#include "lib/perf/cpu_costs.h"

/* @cpuinfo tells one CPU from another. All zeros if this one cannot be measured. */
struct cpu_costs calibrate(const char *cpuinfo);
