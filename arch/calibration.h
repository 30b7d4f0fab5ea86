/* Short runs of code that show what instructions cost on the host. See arch/NAME/calibration. */
#pragma once

#include "lib/perf/cpu_costs.h"

enum {
	CALIBRATION_LINE = 64,	   /* bytes in a cache line */
	CALIBRATION_SCRATCH = 4096 /* bytes that a run may use; they are aligned to a line */
};

struct timed_run {
	void (*run)(u64 passes, void *scratch); /* NULL if there is none */
	unsigned int per_pass;			/* of the instructions that it is about */
};

struct cost_probe {
	enum cost_id id;
	enum cost_width width;
	struct timed_run chained;
	struct timed_run independent;
};

struct calibration {
	const struct cost_probe *probes; /* the narrowest first; none if the CPU is too old */
	size_t nr_probes;
	struct timed_run cycle; /* each of its instructions takes one */
	void (*read_lines)(const void *memory, size_t nr);
	void (*evict_lines)(const void *memory, size_t nr); /* from all caches */
};

/* Those that this CPU can run. */
struct calibration host_calibration(void);
