#include "lib/capture/recorder/end_notes.h"

#include "lib/data/record_write.h"

static struct note_gaps gaps_since(struct note_gaps now, const struct note_gaps *then)
{
	/* The CPU time is known only for the whole run. */
	now.cpu_time = then->sampled_time ? 0 : now.cpu_time;
	now.dropped_traps -= then->dropped_traps;
	now.unread_operands -= then->unread_operands;
	now.with_python -= then->with_python;
	now.unknown_python -= then->unknown_python;
	now.unread_python -= then->unread_python;
	return now;
}

void end_notes_add_gaps(struct end_notes *notes, const struct capture_totals *totals,
			struct buffer *out)
{
	struct note_gaps gaps = gaps_since(totals->gaps, &notes->earlier_gaps);

	/* These two matter only beside another, and change in every round. */
	gaps.sampled_time = gaps.cpu_time ? gaps.sampled_time : 0;
	gaps.with_python = gaps.unread_python ? gaps.with_python : 0;
	if (!memcmp(&gaps, &notes->noted, sizeof(gaps)))
		return;
	notes->noted = gaps;
	record_add_note(out, NOTE_GAPS, &gaps, sizeof(gaps), NULL);
}

void end_notes_add_all(struct end_notes *notes, const struct capture_totals *totals,
		       struct buffer *out)
{
	const u64 lost_states = max(totals->lost_states, notes->earlier_lost_states);
	const struct note_end end = { totals->paths, capture_totals_timer_rate(totals),
				      lost_states - notes->earlier_lost_states };

	end_notes_add_gaps(notes, totals, out);
	record_add_note(out, NOTE_END, &end, sizeof(end), NULL);
	*notes = (struct end_notes){ .earlier_gaps = totals->gaps,
				     .earlier_lost_states = lost_states };
}
