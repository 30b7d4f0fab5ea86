/*
 * arch/arm: enough of Arm to name the general registers in perf's recordings, as perf spells them.
 */
#include "arch/arch.h"

static const char *const arm_names[] = {
	"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
	"r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

const struct arch arch_arm = {
	.name = "arm",
	.machines = "arm!(64)",
	.reg_names = arm_names,
	.nr_regs = ARRAY_SIZE(arm_names),
	.list_example = "r0-3,lr",
	.range_example = "r0-3",
};

static const char *const arm64_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",	    "x10", "x11",
	"x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",	    "x22", "x23",
	"x24", "x25", "x26", "x27", "x28", "x29", "lr",	 "sp",	"pc",  [46] = "vg",
};

const struct arch arch_arm64 = {
	.name = "arm64",
	.machines = "@(aarch64*|arm64)",
	.reg_names = arm64_names,
	.nr_regs = ARRAY_SIZE(arm64_names),
	.list_example = "x0-7,lr",
	.range_example = "x0-7",
};
