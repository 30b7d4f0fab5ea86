/* perf_event_attr as of Linux 7.4, whichever kernel headers are installed. */
#pragma once

#include <linux/perf_event.h>

#include "lib/base/util.h"

enum {
	ATTR_SIZE_IN_FILE = 112, /* perf refuses a file with a longer one than its own: 4.1's */
	ATTR_SIZE_PLAIN = 128,	 /* the longest that perf 6.1 knows */
	ATTR_SIZE_SIMD = 176,
};

/* Newer than the oldest kernel headers that xperf builds with. */
#define READ_FORMAT_LOST BIT(4)

/* In a register block's abi word: a SIMD block follows the general registers. */
#define REGS_ABI_SIMD 4

struct simd_attr {
	u16 enabled;
	u16 pred_qwords;
	u16 vec_qwords;
	u16 reserved;
	u32 pred_intr;
	u32 pred_user;
	u64 vec_intr;
	u64 vec_user;
};

struct event_attr {
	union {
		struct perf_event_attr perf;
		struct {
			u8 plain[ATTR_SIZE_PLAIN];
			u64 config3;
			u64 config4;
			struct simd_attr simd;
		};
	};
};

_Static_assert(offsetof(struct event_attr, simd) + sizeof(struct simd_attr) == ATTR_SIZE_SIMD,
	       "the SIMD fields end the attr");

/* The size that holds all of @attr, and no more than older kernels and tools take. */
static inline u32 event_attr_size(const struct event_attr *attr)
{
	return attr->simd.enabled || attr->config3 || attr->config4 ? ATTR_SIZE_SIMD :
								      ATTR_SIZE_PLAIN;
}

static inline bool event_attr_is_clock(const struct event_attr *attr)
{
	return attr->perf.type == PERF_TYPE_SOFTWARE &&
	       (attr->perf.config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->perf.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* What shares are taken of. A clock's samples differ in period, so their number would mislead. */
static inline u64 event_attr_amount(const struct event_attr *attr, u64 samples, u64 period)
{
	return event_attr_is_clock(attr) ? period : samples;
}

/* Its samples name the instruction that caused them, and not one that follows. */
static inline bool event_attr_is_precise(const struct event_attr *attr)
{
	return attr->perf.precise_ip > 1 && !event_attr_is_clock(attr);
}
