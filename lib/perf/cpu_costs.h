/* What instructions cost on the CPU of a recording, as the recorder measured it. */
#pragma once

#include "lib/base/util.h"

/* These numbers are in recordings, so new ones go at the end. */
enum cost_id {
	COST_ISSUE, /* of any instruction */
	COST_LOAD,
	COST_STORE,
	COST_SPLIT_LOAD, /* across two cache lines */
	COST_SPLIT_STORE,
	COST_FORWARD,	     /* a store, and a load of the same bytes */
	COST_FAILED_FORWARD, /* a store, and a load of more than it wrote */
	COST_LOGIC,	     /* and other simple work on integer lanes */
	COST_SHUFFLE,
	COST_INTEGER_MULTIPLY,
	COST_ADD,
	COST_MULTIPLY, /* fused with an addition or not */
	COST_ESTIMATE,
	COST_DIVIDE_F32,
	COST_DIVIDE_F64,
	COST_ROOT_F32,
	COST_ROOT_F64,
	COST_INTEGER_DIVIDE,
	COST_CONVERT, /* between floats and doubles */
	COST_GATHER,  /* of 32-bit lanes, as is the next */
	COST_SCATTER,
	COST_DENORMAL_ADD,
	COST_DENORMAL_MULTIPLY,
	COST_DIRTY_UPPER, /* a load and a COST_MULTIPLY, in legacy encodings, below dirty halves */
	COST_LINE_L2,	  /* for each cache line that is read in sequence from there */
	COST_LINE_L3,
	COST_LINE_MEMORY,
	COST_UPPER_SWITCH, /* from wide code to a legacy encoding, and back */
	NR_COSTS
};

enum cost_width {
	COST_SCALAR,
	COST_128,
	COST_256,
	COST_512,
	NR_COST_WIDTHS
};

enum {
	COST_UNITS_PER_CYCLE = 100,
	NR_CACHE_LEVELS = 3,
};

/* In COST_UNITS_PER_CYCLE; 0 if it was not measured. */
struct cost {
	u32 latency;  /* until its result can be used */
	u32 interval; /* between two that do not depend on each other */
} __packed;

/* All zeros where the recording has none. */
struct cpu_costs {
	u32 cycle_picoseconds;
	u32 cache_kilobytes[NR_CACHE_LEVELS];
	struct cost of[NR_COSTS][NR_COST_WIDTHS];
} __packed;

/* For a vector of @bits. */
static inline enum cost_width cost_width_of(unsigned int bits)
{
	return bits > 256 ? COST_512 : bits > 128 ? COST_256 : COST_128;
}
