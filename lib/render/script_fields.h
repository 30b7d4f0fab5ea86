/* Which fields script shows for which event: perf's -F. */
#pragma once

#include "lib/data/recording.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TIME = 1 << 5,
	FIELD_PERIOD = 1 << 6,
	FIELD_EVENT = 1 << 7,
	FIELD_TRACE = 1 << 8,
	FIELD_ADDR = 1 << 9,
	FIELD_DATA_SRC = 1 << 10,
	FIELD_WEIGHT = 1 << 11,
	FIELD_INS_LAT = 1 << 12,
	FIELD_IP = 1 << 13,
	FIELD_SYM = 1 << 14,
	FIELD_SYMOFF = 1 << 15,
	FIELD_DSO = 1 << 16,
	FIELD_SRCLINE = 1 << 17,
	FIELD_IREGS = 1 << 18,
	FIELD_UREGS = 1 << 19,
	FIELD_BRSTACK = 1 << 20,
	FIELD_BRSTACKSYM = 1 << 21,
	FIELD_INSNLEN = 1 << 22,
	FIELD_INSN = 1 << 23,
	FIELD_PHYS_ADDR = 1 << 24,
	FIELD_DATA_PAGE_SIZE = 1 << 25,
	FIELD_CODE_PAGE_SIZE = 1 << 26,
	FIELD_EXACT = 1 << 27,
	FIELD_DECODED = 1 << 28,
	FIELD_PYLINE = 1 << 29,
	FIELD_PYFUNC = 1 << 30,

	/* What is said of a place in the code. */
	FIELDS_OF_LOCATION = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_SRCLINE,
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
		u32 added;
		u32 removed;
	} classes[NR_EVENT_CLASSES];
};

/* Applies one -F: "[CLASS:]FIELD,..." or "[CLASS:]+FIELD,-FIELD,...". */
__must_check struct error *field_choice_parse(struct field_choice *choice, const char *text);

/*
 * Sets the fields of each event in @ret, to which @more adds defaults. A field
 * that an event lacks is left out, but one that was named and that all lack is an error.
 */
__must_check struct error *field_choice_resolve(const struct field_choice *choice,
						const struct recording *recording, u32 more,
						u32 *ret);

static inline bool event_has_stacks(const struct recorded_event *event)
{
	return event->attr.perf.sample_type & PERF_SAMPLE_CALLCHAIN;
}
