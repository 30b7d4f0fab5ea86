/* The times that script shows: by the recording's clock, since an earlier line, or of the day. */
#pragma once

#include "lib/data/recording.h"

enum time_base {
	TIME_OF_CLOCK,
	TIME_SINCE_FIRST,
	TIME_SINCE_LAST,
};

/* But for TIME_OF_CLOCK, one thread must make all the lines, in their order. */
struct script_clock {
	enum time_base base;
	u64 origin;	/* 0 until a line has had a time */
	u64 day_offset; /* from the recording's clock to the epoch */
};

/* Fails if the recording does not tie its clock to the time of day. */
__must_check struct error *script_clock_find_day(struct script_clock *clock,
						 const struct recording *recording);

/* These append seconds with 6 or 9 @decimals; the first in at least @width columns. */
void script_clock_add_time(struct buffer *out, struct script_clock *clock, u64 time,
			   unsigned int decimals, int width);
void script_clock_add_day(struct buffer *out, const struct script_clock *clock, u64 time,
			  unsigned int decimals);
