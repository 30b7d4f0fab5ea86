/*
 * Registers out of an XSAVE image in the standard (uncompacted) form, which is
 * what both ptrace and signal frames hold. Async-signal-safe: the agent uses it.
 */
#pragma once

#include "arch/x86/registers.h"
#include "lib/perf/reg_set.h"

enum xsave_component {
	XSAVE_SSE = 1,
	XSAVE_YMM_HIGH = 2,
	XSAVE_OPMASK = 5,
	XSAVE_ZMM_HIGH = 6, /* bits 256-511 of ZMM0-15 */
	XSAVE_ZMM_16 = 7,   /* all of ZMM16-31 */
	XSAVE_APX = 19,
	NR_XSAVE_COMPONENTS
};

enum {
	XSAVE_MXCSR_OFFSET = 24,
	XSAVE_XMM_OFFSET = 160,
	XSAVE_LEGACY_SIZE = 512, /* an FXSAVE image; the in-use bits follow it */
	XSAVE_HEADER_SIZE = 64,
	X86_NR_EGPRS = 16,
};

/* Vendors place the components differently. */
struct xsave_layout {
	u64 enabled; /* XCR0 */
	u32 offsets[NR_XSAVE_COMPONENTS];
	u32 size; /* enough for every component above */
};

struct vector_state {
	u64 in_use; /* XSTATE_BV */
	u32 mxcsr;
	u8 nr_vectors;
	u8 vector_qwords;
	u8 nr_opmasks;
	u8 nr_egprs;
	u64 opmasks[X86_NR_OPMASKS];
	u64 egprs[X86_NR_EGPRS];
	u64 vectors[X86_MAX_VECTORS * X86_MAX_VECTOR_QWORDS]; /* packed at vector_qwords each */
};

void xsave_layout_of_host(struct xsave_layout *ret);

/* Every register that a user-space path can deliver on a CPU with @layout. */
struct reg_set xsave_layout_regs(const struct xsave_layout *layout);

/*
 * Takes vectors of up to @max_qwords from the @size bytes at @image. The counts
 * in @ret cover only what the image holds. False if it holds nothing.
 */
bool xsave_extract(const struct xsave_layout *layout, const void *image, size_t size,
		   unsigned int max_qwords, struct vector_state *ret);
