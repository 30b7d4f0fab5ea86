#include "lib/data/tally.h"

#include <inttypes.h>

#include "lib/base/log.h"
#include "lib/data/facts.h"
#include "lib/data/gaps.h"
#include "lib/data/item.h"

/* In a PERF_RECORD_LOST_SAMPLES: dropped on purpose, by the user's filter. */
#define LOST_TO_FILTER BIT(15)

static void tally_notes(struct tally *tally, struct recording_totals *totals,
			const struct record_header *record)
{
	struct cursor items = note_items(record), payload;
	u32 tag;

	while (item_next(&items, &tag, &payload)) {
		if (tag == NOTE_GAPS && cursor_left(&payload) >= sizeof(totals->gaps))
			memcpy(&totals->gaps, payload.at, sizeof(totals->gaps));
		if (tag != NOTE_END)
			continue;
		tally->has_end_note = true;
		totals->capture_paths = cursor_u32(&payload);
		totals->timer_rate = cursor_u32(&payload);
		totals->lost_states = cursor_u64(&payload);
	}
}

bool tally_record(struct tally *tally, struct recording_totals *totals, const struct record *record)
{
	const struct record_header *header = record->header;
	u32 type = header->type;

	if (type == PERF_RECORD_LOST) {
		tally->lost_in_rings += record_word(header, 2 * sizeof(u64));
	} else if (type == PERF_RECORD_LOST_SAMPLES && !(header->misc & LOST_TO_FILTER)) {
		/* The kernel's have a time; those that perf adds at the end do not. */
		*(record->time ? &tally->lost_in_pmu : &tally->lost_in_all_rings) +=
			record_word(header, sizeof(u64));
	} else if (type == RECORD_AUXTRACE) {
		tally->has_hardware_trace = true;
	} else if (type == RECORD_FINISHED_ROUND) {
		tally_notes(tally, totals, header);
	} else if (type >
		   (type < RECORD_USER_START ? PERF_RECORD_AUX_OUTPUT_HW_ID : RECORD_LAST_KNOWN)) {
		if (!tally->unknown_records.count)
			tally->first_unknown_type = type;
		oddity_add_record(&tally->unknown_records, record);
		return false;
	}
	totals->lost = max(tally->lost_in_rings, tally->lost_in_all_rings) + tally->lost_in_pmu;
	return true;
}

static void warn_skipped(const struct recording *recording, struct oddity oddity, const char *noun,
			 const char *what)
{
	if (oddity.count)
		log_warning("'%s': skipped %" PRIu64 " %s%s %s, %s offset %" PRIu64,
			    recording->name, oddity.count, noun, oddity.count > 1 ? "s" : "", what,
			    oddity.count > 1 ? "the first at" : "at", oddity.first_offset);
}

void tally_warn(const struct tally *tally, const struct recording *recording)
{
	const struct recording_totals *totals = &recording->totals;
	struct gap_texts gaps = gaps_describe(&totals->gaps);
	char unknown[sizeof("of unknown type, such as 4294967295")];

	if (tally->has_hardware_trace)
		log_warning("'%s': skipped its hardware trace, which only perf decodes",
			    recording->name);
	sprintf(unknown, "of unknown type%s %u",
		tally->unknown_records.count > 1 ? ", such as" : "", tally->first_unknown_type);
	warn_skipped(recording, tally->unknown_records, "record", unknown);
	warn_skipped(recording, tally->late_events, "event", "declared after the first sample");
	warn_skipped(recording, tally->orphans, "sample", "of no event in the header");
	warn_skipped(recording, tally->malformed, "damaged record", "with fields that do not fit");
	if (tally->nr_late)
		log_warning("'%s': samples out of time order: %" PRIu64, recording->name,
			    tally->nr_late);
	if (totals->lost)
		log_warning("'%s': lost %" PRIu64
			    " sample%s while recording; a lower -F%s avoids that",
			    recording->name, totals->lost, totals->lost > 1 ? "s" : "",
			    recording->format_version ? "" : " or a larger -m");
	if (totals->lost_states)
		log_warning("'%s': lost the vector state of %" PRIu64
			    " sample%s while recording; a lower -F avoids that",
			    recording->name, totals->lost_states,
			    totals->lost_states > 1 ? "s" : "");
	for (size_t i = 0; i < gaps.nr; i++)
		log_warning("'%s': %s", recording->name, gaps.items[i]);
}
