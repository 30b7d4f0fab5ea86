/* What a file says of its own completeness. Each counts only what happened while it was written. */
#pragma once

#include "lib/capture/recorder/record_merge.h"

struct end_notes {
	struct note_gaps noted; /* last, in this file */
	struct note_gaps earlier_gaps;
	u64 earlier_lost_states;
};

/* If they have grown, so that a recording that is cut off has them too. */
void end_notes_add_gaps(struct end_notes *notes, const struct capture_totals *totals,
			struct buffer *out);

/* The notes that end a file. What follows counts for the next. */
void end_notes_add_all(struct end_notes *notes, const struct capture_totals *totals,
		       struct buffer *out);
