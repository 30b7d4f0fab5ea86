#include "lib/data/read_stats.h"

#include <inttypes.h>

#include "lib/base/log.h"
#include "lib/data/gaps.h"
#include "lib/data/header_parse.h"
#include "lib/perf/item.h"

/* In a PERF_RECORD_LOST_SAMPLES: dropped on purpose, by the user's filter. */
#define LOST_TO_FILTER BIT(15)

static void add_notes(struct read_stats *stats, struct recording_totals *totals,
		      const struct record_header *record)
{
	struct cursor items = note_items(record), payload;
	u32 tag;

	while (item_next(&items, &tag, &payload)) {
		if (tag == NOTE_GAPS)
			memcpy(&totals->gaps, payload.at,
			       min(cursor_left(&payload), sizeof(totals->gaps)));
		if (tag != NOTE_END)
			continue;
		stats->has_end_note = true;
		totals->capture_paths = cursor_u32(&payload);
		totals->timer_rate = cursor_u32(&payload);
		totals->lost_states = cursor_u64(&payload);
	}
}

bool read_stats_add(struct read_stats *stats, struct recording_totals *totals,
		    const struct record *record)
{
	const struct record_header *header = record->header;
	u32 type = header->type;

	if (type == PERF_RECORD_LOST) {
		stats->lost_in_rings += record_word(header, 2 * sizeof(u64));
	} else if (type == PERF_RECORD_LOST_SAMPLES && !(header->misc & LOST_TO_FILTER)) {
		/* The kernel's have a time; those that perf adds at the end do not. */
		*(record->time ? &stats->lost_in_pmu : &stats->lost_in_all_rings) +=
			record_word(header, sizeof(u64));
	} else if (type == RECORD_AUXTRACE) {
		stats->has_hardware_trace = true;
	} else if (record_is_note(header)) {
		add_notes(stats, totals, header);
	} else if (type >
		   (type < RECORD_USER_START ? RECORD_CALLCHAIN_DEFERRED : RECORD_LAST_KNOWN)) {
		if (!stats->unknown_records.count)
			stats->first_unknown_type = type;
		oddity_add_record(&stats->unknown_records, record);
		return false;
	}
	totals->lost = max(stats->lost_in_rings, stats->lost_in_all_rings) + stats->lost_in_pmu;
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

void read_stats_warn(const struct read_stats *stats, const struct recording *recording)
{
	const struct recording_totals *totals = &recording->totals;
	struct gap_texts gaps = gaps_describe(&totals->gaps);
	char unknown[sizeof("of unknown type, such as 4294967295")];

	if (stats->has_hardware_trace)
		log_warning("'%s': skipped its hardware trace, which only perf decodes",
			    recording->name);
	sprintf(unknown, "of unknown type%s %u",
		stats->unknown_records.count > 1 ? ", such as" : "", stats->first_unknown_type);
	warn_skipped(recording, stats->unknown_records, "record", unknown);
	warn_skipped(recording, stats->late_events, "event", "declared after the first sample");
	warn_skipped(recording, stats->orphans, "sample", "of no event in the header");
	warn_skipped(recording, stats->malformed, "damaged record", "with fields that do not fit");
	if (stats->nr_late)
		log_warning("'%s': samples out of time order: %" PRIu64, recording->name,
			    stats->nr_late);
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
