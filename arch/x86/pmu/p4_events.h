/* The events of the Pentium 4, by the index that Linux gives them. */
#pragma once

#include "lib/base/util.h"

enum {
	P4_NR_EVENTS = 46,
	P4_REPLAY_EVENT = 37,
	P4_NOT_BOGUS = 0x1,	 /* its mask for uops that retire */
	P4_INSTR_COMPLETED = 45, /* only on models 3, 4 and 6 */
	P4_MASK_BITS = 16,
	P4_NR_METRICS = 10,
};

struct p4_event {
	const char *name;
	bool shared;			 /* it cannot tell the two hyper-threads apart */
	const char *masks[P4_MASK_BITS]; /* NULL for a bit that is not valid */
};

extern const struct p4_event p4_events[P4_NR_EVENTS];

/* What replay tagging marks, for REPLAY_EVENT to count. */
extern const char *const p4_metrics[P4_NR_METRICS];
