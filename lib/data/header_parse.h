/* Fills a struct recording from features, notes and the records that stand in for a header. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/data/event_index.h"

struct header_parser {
	struct recording *recording;
	struct event_index *index;
	bool is_directory;
	u64 damaged_features; /* a bit for each */
	u64 nr_unknown_features;
	u64 first_unknown_feature;
};

/* False for a feature that need not be read. Counts it if it is unknown. */
bool header_parser_want_feature(struct header_parser *parser, u64 feature);

/* A feature that is too short gives what it has. */
__must_check struct error *header_parser_add_feature(struct header_parser *parser,
						     enum feature feature, struct cursor payload);

/* Takes RECORD_ATTR, _FEATURE, _EVENT_UPDATE and notes, and ignores the rest. */
__must_check struct error *header_parser_add_record(struct header_parser *parser,
						    const struct record_header *record);

/* Gives every event a name, and warns of features that were unknown or damaged. */
__must_check struct error *header_parser_finish(struct header_parser *parser);

/* The items of a note; none for any other record. */
struct cursor note_items(const struct record_header *record);

static inline bool record_is_note(const struct record_header *record)
{
	struct cursor items = note_items(record);

	return cursor_left(&items);
}
