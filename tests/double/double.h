/*
 * A stand-in for lib/event/kernel_calls.c that acts as the machine named by
 * $XPERF_DOUBLE. It validates each attr as that machine's kernel would, serves
 * a hardware event from a real cpu-clock, and rewrites the samples into the
 * layout that was asked for, with register values that a test can predict.
 */
#pragma once

#include <linux/perf_event.h>

#include "lib/base/util.h"

/* The kernel's attr, spelled out here so that a slip in lib/perf/attr.h cannot hide. */
struct wire_attr {
	union {
		struct perf_event_attr perf;
		u8 up_to_simd[144];
	};
	u16 simd_enabled;
	u16 pred_qwords;
	u16 vec_qwords;
	u16 reserved;
	u32 pred_intr;
	u32 pred_user;
	u64 vec_intr;
	u64 vec_user;
};

#define BASIC_GPRS UINT64_C(0xff0fff)
#define LEGACY_XMM_BITS UINT64_C(0xffffffff00000000)
#define EGPR_BITS UINT64_C(0xffff000000)
#define SSP_BIT BIT(40)

enum {
	ATOM_TYPE = 10
};

enum feature {
	HAS_PMU = 1 << 0,
	HAS_IBS = 1 << 1,
	HAS_ADAPTIVE_PEBS = 1 << 2,
	HAS_ARCH_PEBS = 1 << 3,
	HAS_SIMD_CAP = 1 << 4, /* the Intel driver of Linux 7.4 */
	HAS_AVX = 1 << 5,
	HAS_AVX512 = 1 << 6,
	HAS_APX = 1 << 7,
	HAS_SHADOW_STACK = 1 << 8,
	IS_HYBRID = 1 << 9, /* CPU 0 is a big core, the rest are Atoms */
	IS_P4 = 1 << 10,
	DUMPS_ONLY_XMM = 1 << 11, /* whatever width was asked for, as the ABI allows */
	SIGNALS_ONCE = 1 << 12,	  /* a clock stops at its first SIGTRAP */
};

struct machine {
	const char *name;
	u32 attr_size;
	enum feature features;
	unsigned int max_precise;
	unsigned int nr_counters;
	const char *pmu_name;
};

const struct machine *double_machine(void);

/* The hardware events that a group has so far. */
struct group {
	unsigned int nr_events;
	unsigned int nr_on_counter_0;
	u32 pmu_type;
};

bool is_hardware(const struct wire_attr *attr);

/* 0 or an errno. A hardware event that passes is added to @group. */
int validate(const struct wire_attr *attr, int cpu, struct group *group);

/* From now on, samples with this id get the registers of @attr. */
void ring_rewrite_event(u64 id, const struct wire_attr *attr);

/* A ring that receives the records of @real, rewritten. */
struct perf_event_mmap_page *ring_shadow(struct perf_event_mmap_page *real, size_t size);

/* Ends a shadow and returns its real ring; returns any other ring as it is. */
struct perf_event_mmap_page *ring_unshadow(struct perf_event_mmap_page *ring);

/* Brings every shadow up to date now, rather than in a millisecond. */
void ring_flush(void);
