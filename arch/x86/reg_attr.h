/* How the kernel is asked for x86 registers. */
#pragma once

#include "lib/perf/attr.h"
#include "lib/perf/reg_set.h"

/* What each of a sample's two register blocks should hold. */
struct reg_choice {
	struct reg_set intr;
	struct reg_set user;
};

enum reg_interface {
	REGS_LEGACY, /* the basic general registers, and XMM0-15 as bits of the same mask */
	REGS_SIMD,   /* Linux 7.4: whole classes, of one width for both blocks */
};

/* Registers that a CPU or a kernel has or lacks together. */
struct reg_family {
	struct reg_set regs;
	const char *cpu_feature; /* NULL if every x86-64 CPU has them */
};

enum reg_family_id {
	FAMILY_GENERAL,
	FAMILY_XMM,
	FAMILY_YMM,
	FAMILY_ZMM, /* with XMM16-31 and YMM16-31 */
	FAMILY_OPMASK,
	FAMILY_APX,
	FAMILY_SSP,
	FAMILY_MXCSR,
	NR_REG_FAMILIES
};

extern const struct reg_family reg_families[NR_REG_FAMILIES];

struct reg_set reg_choice_union(const struct reg_choice *regs);

/* Whether they are only those that every kernel dumps for every event. */
bool reg_choice_is_basic(const struct reg_choice *regs);

/* Whether @interface can express @regs at all; neither can MXCSR. */
bool reg_interface_covers(enum reg_interface interface, const struct reg_choice *regs);

/* Replaces the registers of @attr, leaving out MXCSR. A user stack brings its own. */
void attr_set_regs(struct event_attr *attr, const struct reg_choice *regs,
		   enum reg_interface interface);
