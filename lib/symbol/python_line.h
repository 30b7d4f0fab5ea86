/* The lines of Python that samples ran under. */
#pragma once

#include "lib/perf/python_frames.h"
#include "lib/symbol/location.h"

/* Each exists once in its store. */
struct python_line {
	const char *label; /* "slow.py:8" */
	const char *function;
	struct source_line source;
	enum python_owner owner;
	/* What stands for it in a stack. Its symbol is "likelihood (slow.py:8)". */
	const struct location *location;
};

/* Of one sample. Both are NULL if it has no Python frames. */
struct python_place {
	const struct python_line *line;	     /* the innermost of the user's own; or else the next */
	const struct python_line *innermost; /* which may be in a package */
};

/* Appends "slow.py:5 in smooth, through _signaltools.py:4335 in sosfilt". */
static inline void python_place_add(struct buffer *out, struct python_place place)
{
	buffer_printf(out, "%s in %s", place.line->label, place.line->function);
	if (place.innermost != place.line)
		buffer_printf(out, ", through %s in %s", place.innermost->label,
			      place.innermost->function);
}
