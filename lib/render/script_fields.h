/* Which fields script shows for which event: perf's -F. */
#pragma once

#include "lib/data/recording.h"

enum script_field {
	FIELD_COMM = BIT(0),
	FIELD_PID = BIT(1),
	FIELD_TID = BIT(2),
	FIELD_CPU = BIT(3),
	FIELD_MISC = BIT(4),
	FIELD_TOD = BIT(5),
	FIELD_TIME = BIT(6),
	FIELD_PERIOD = BIT(7),
	FIELD_EVENT = BIT(8),
	FIELD_TRACE = BIT(9),
	FIELD_ADDR = BIT(10),
	FIELD_DATA_SRC = BIT(11),
	FIELD_WEIGHT = BIT(12),
	FIELD_INS_LAT = BIT(13),
	FIELD_IP = BIT(14),
	FIELD_SYM = BIT(15),
	FIELD_SYMOFF = BIT(16),
	FIELD_DSO = BIT(17),
	FIELD_DSOFF = BIT(18),
	FIELD_SRCLINE = BIT(19),
	FIELD_IREGS = BIT(20),
	FIELD_UREGS = BIT(21),
	FIELD_BRSTACK = BIT(22),
	FIELD_BRSTACKSYM = BIT(23),
	FIELD_INSNLEN = BIT(24),
	FIELD_INSN = BIT(25),
	FIELD_DISASM = BIT(26),
	FIELD_PHYS_ADDR = BIT(27),
	FIELD_DATA_PAGE_SIZE = BIT(28),
	FIELD_CODE_PAGE_SIZE = BIT(29),
	FIELD_EXACT = BIT(30),
	FIELD_DECODED = BIT(31),
	FIELD_PYLINE = BIT(32),
	FIELD_PYFUNC = BIT(33),

	/* What is said of a place in the code. */
	FIELDS_OF_LOCATION = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF | FIELD_SRCLINE,
};

enum event_class {
	EVENT_CLASS_HW,
	EVENT_CLASS_SW,
	EVENT_CLASS_TRACE,
	EVENT_CLASS_RAW,
	EVENT_CLASS_BREAK,
	NR_EVENT_CLASSES
};

/* All zeros gives the defaults. */
struct field_choice {
	struct field_edit {
		bool replaces; /* the defaults */
		u64 added;
		u64 removed;
	} classes[NR_EVENT_CLASSES];
};

/* Applies one -F: "[CLASS:]FIELD,..." or "[CLASS:]+FIELD,-FIELD,...". */
__must_check struct error *field_choice_parse(struct field_choice *choice, const char *text);

/*
 * Sets the fields of each event in @ret, to which @more adds defaults. A field
 * that an event lacks is left out, but one that was named and that all lack is an error.
 */
__must_check struct error *field_choice_resolve(const struct field_choice *choice,
						const struct recording *recording, u64 more,
						u64 *ret);

static inline bool event_has_stacks(const struct recorded_event *event)
{
	return event->attr.perf.sample_type & PERF_SAMPLE_CALLCHAIN;
}
