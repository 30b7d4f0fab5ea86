/* What could not be judged, and why. A report that finds nothing must not hide these. */
#pragma once

#include "lib/analysis/findings/collect.h"

/* Something that a few samples in a function point to. */
struct suspicion {
	u64 samples;
	u64 began;
	enum finding_kind kind;
	const struct location *location;
};

/* Keeps the better supported of the two. */
void suspicion_raise(struct suspicion *best, struct suspicion other);

struct blind_spots {
	struct sample_counts counts; /* of all events */
	u64 without_code;
	/* Samples in hot code. */
	u64 unsurveyed; /* whose function is not known, or whose loop is too large */
	u64 in_opaque_loops;
	u64 without_addresses;
	bool knows_cpu;
	struct suspicion too_rare; /* it would be a finding, but for its few samples */
	struct suspicion unread;   /* one could hide in memory operands that were not read */
	u64 nr_unread_functions;
};

/* Call when @findings has all of its findings. */
__must_check struct error *findings_add_limits(struct findings *findings, const struct arch *arch,
					       const struct blind_spots *blind);
