/* Steps from frame to frame through the registers and the stack dump of a sample. */
#pragma once

#include "lib/symbol/cfi.h"

struct unwinder {
	const struct abi *abi;
	struct byte_span dump;
	u64 dump_start;
	u64 regs[ABI_MAX_REGS]; /* by DWARF number */
	u32 known;		/* a bit for each */
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_OFF_THE_DUMP,
	UNWIND_FAILED,
};

/* False if the sample lacks the registers, or is of a machine that xperf cannot unwind. */
bool unwinder_init(struct unwinder *unwinder, const struct arch *arch, const struct sample *sample);

/* For a rule that is UNWIND_CALL or UNWIND_SIGNAL. */
enum unwind_result unwinder_step(struct unwinder *unwinder, const struct unwind_rule *rule);

/* For code without a rule: that which has not touched the stack yet, or keeps a frame pointer. */
enum unwind_result unwinder_step_from_entry(struct unwinder *unwinder);
enum unwind_result unwinder_step_by_frame_pointer(struct unwinder *unwinder);
