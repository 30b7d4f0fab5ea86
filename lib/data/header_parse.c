#include "lib/data/header_parse.h"

#include <inttypes.h>

#include "lib/base/log.h"
#include "lib/data/limits.h"
#include "lib/perf/attr_name.h"
#include "lib/perf/item.h"

enum {
	DIR_FORMAT_VERSION = 1,
};

/* Takes all of @text up to a NUL, if that is not empty. */
static struct error *set_string(char **string, struct cursor text)
{
	if (!cursor_left(&text) || !*text.at)
		return NULL;
	free(*string);
	*string = strndup((const char *)text.at, cursor_left(&text));
	return *string ? NULL : &error_no_memory;
}

/* perf's strings have a length, which includes a NUL and padding. */
static struct cursor take_string(struct cursor *in)
{
	u32 size = cursor_u32(in);
	const char *text = cursor_bytes(in, size);

	return text ? cursor_over(text, strnlen(text, size)) : cursor_over("", 0);
}

static struct error *parse_command_line(struct recording *recording, struct cursor *in)
{
	__cleanup_buffer struct buffer line = {};

	for (u32 left = cursor_u32(in); left && !in->overrun; left--) {
		struct cursor word = take_string(in);

		buffer_add(&line, word.at, cursor_left(&word));
		buffer_add_char(&line, left > 1 ? ' ' : '\0');
	}
	return buffer_error(&line) ?:
				     set_string(&recording->command_line,
						cursor_over(buffer_string(&line), line.size));
}

static struct error *parse_build_ids(struct recording *recording, struct cursor *in)
{
	while (cursor_left(in) >= sizeof(struct build_id_record)) {
		const struct record_header *entry = (const struct record_header *)in->at;

		in->overrun |= entry->size < sizeof(struct build_id_record);
		if (in->overrun || !cursor_bytes(in, entry->size))
			break;
		buffer_add(&recording->build_ids, entry, entry->size);
	}
	return buffer_error(&recording->build_ids);
}

static struct error *parse_compression(struct recording *recording, struct cursor *in)
{
	u32 type;

	cursor_u32(in);
	type = cursor_u32(in);
	recording->compression_level = cursor_u32(in);
	cursor_u32(in);
	recording->ring_size = cursor_u32(in);
	recording->compressed = type;
	if (type > RECORDS_IN_ZSTD)
		return error_new(ERROR_FORMAT, "compression of type %u is unknown", type);
	return NULL;
}

static struct error *parse_feature(struct header_parser *parser, enum feature feature,
				   struct cursor *in)
{
	struct recording *recording = parser->recording;

	switch (feature) {
	case FEATURE_BUILD_ID:
		return parse_build_ids(recording, in);
	case FEATURE_HOSTNAME:
		return set_string(&recording->hostname, take_string(in));
	case FEATURE_OSRELEASE:
		return set_string(&recording->os_release, take_string(in));
	case FEATURE_VERSION:
		return set_string(&recording->tool_version, take_string(in));
	case FEATURE_ARCH:
		return set_string(&recording->arch_name, take_string(in));
	case FEATURE_NRCPUS:
		recording->nr_cpus_available = cursor_u32(in);
		recording->nr_cpus_online = cursor_u32(in);
		return NULL;
	case FEATURE_CPUDESC:
		return set_string(&recording->cpu_description, take_string(in));
	case FEATURE_CPUID:
		return set_string(&recording->cpu_id, take_string(in));
	case FEATURE_TOTAL_MEM:
		recording->total_memory = cursor_u64(in);
		return NULL;
	case FEATURE_CMDLINE:
		return parse_command_line(recording, in);
	case FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor_u64(in);
		recording->last_sample_time = cursor_u64(in);
		return NULL;
	case FEATURE_DIR_FORMAT:
		parser->is_directory = true;
		if (cursor_u64(in) > DIR_FORMAT_VERSION)
			return error_new(ERROR_FORMAT,
					 "its directory layout is of a newer version");
		return NULL;
	case FEATURE_COMPRESSED:
		return parse_compression(recording, in);
	default:
		return NULL;
	}
}

bool header_parser_want_feature(struct header_parser *parser, u64 feature)
{
	if (feature > FEATURE_LAST_KNOWN && !parser->nr_unknown_features++)
		parser->first_unknown_feature = feature;
	return (feature >= FEATURE_TRACING_DATA && feature <= FEATURE_EVENT_DESC) ||
	       feature == FEATURE_SAMPLE_TIME || feature == FEATURE_DIR_FORMAT ||
	       feature == FEATURE_CLOCKID || feature == FEATURE_CLOCK_DATA ||
	       feature == FEATURE_COMPRESSED;
}

struct error *header_parser_add_feature(struct header_parser *parser, enum feature feature,
					struct cursor payload)
{
	struct buffer *kept = &parser->recording->features.items[feature];

	/* perf writes an empty section for what it failed to find out. */
	if (!cursor_left(&payload))
		return NULL;
	kept->size = 0;
	buffer_add(kept, payload.at, cursor_left(&payload));
	TRY(buffer_error(kept));
	TRY(parse_feature(parser, feature, &payload));
	if (payload.overrun)
		parser->damaged_features |= BIT(feature);
	return NULL;
}

static struct error *parse_attr(struct header_parser *parser, struct cursor *in)
{
	struct cursor head = *in;
	const u8 *attr;
	u32 size;

	cursor_u32(&head);
	size = cursor_u32(&head) ?: PERF_ATTR_SIZE_VER0;
	attr = cursor_bytes(in, size);
	if (!attr || size < PERF_ATTR_SIZE_VER0 || size > LIMIT_ATTR_SIZE)
		return error_new(ERROR_FORMAT, "an event's attr cannot have %u bytes", size);
	return event_index_add(parser->index, parser->recording, (struct byte_span){ attr, size },
			       (struct byte_span){ in->at, cursor_left(in) });
}

/* The event with @id or, failing that, the one at @index, if any. */
static struct recorded_event *find_event(const struct header_parser *parser, u64 id, size_t index)
{
	const u32 *found = id_map_find(&parser->index->ids, id);

	index = found ? *found : index;
	return index < parser->recording->events.nr ? &parser->recording->events.items[index] :
						      NULL;
}

static struct error *parse_event_update(struct header_parser *parser, struct cursor *in)
{
	u64 type = cursor_u64(in);
	struct recorded_event *event = find_event(parser, cursor_u64(in), SIZE_MAX);

	return event && type == EVENT_UPDATE_NAME ? set_string(&event->name, *in) : NULL;
}

static struct reg_set parse_reg_set(struct cursor *in)
{
	const struct note_reg_set *note = cursor_bytes(in, sizeof(*note));
	struct reg_set set = {};

	if (note) {
		set.gprs = note->gprs;
		memcpy(set.vectors, note->vectors, sizeof(set.vectors));
		set.preds = note->preds;
		set.fp_control = note->fp_control;
	}
	return set;
}

static struct error *parse_note(struct recording *recording, u32 tag, struct cursor *in)
{
	switch (tag) {
	case NOTE_VERSION:
		recording->format_version = cursor_u32(in);
		if (recording->format_version > XPERF_FORMAT_VERSION)
			return error_new(
				ERROR_FORMAT,
				"its format is version %u, and this xperf reads up to %d; use a newer xperf",
				recording->format_version, XPERF_FORMAT_VERSION);
		break;
	case NOTE_CAPTURE:
		recording->capture = cursor_u32(in);
		break;
	case NOTE_CPU_FLAGS:
		return set_string(&recording->cpu_flags, *in);
	case NOTE_SHOWN_REGS:
		recording->shown_intr_regs = parse_reg_set(in);
		recording->shown_user_regs = parse_reg_set(in);
		recording->has_shown_regs = !in->overrun;
		break;
	case NOTE_CPU_COSTS:
		memcpy(&recording->costs, in->at, min(cursor_left(in), sizeof(recording->costs)));
		break;
	case NOTE_FP_SETUP:
		recording->fp_setup.traps = cursor_u32(in);
		recording->fp_setup.forced_mode = cursor_u32(in);
		break;
	case NOTE_RANK:
		recording->rank = (s32)cursor_u32(in);
		break;
	}
	return NULL;
}

struct cursor note_items(const struct record_header *record)
{
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record));
	bool may_be_note = record->type == RECORD_ID_INDEX ? !cursor_u64(&in) :
							     record->type == RECORD_FINISHED_ROUND;
	const char *magic = cursor_bytes(&in, strlen(NOTE_MAGIC));

	if (!may_be_note || !magic || memcmp(magic, NOTE_MAGIC, strlen(NOTE_MAGIC)))
		in.at = in.end;
	return in;
}

struct error *header_parser_add_record(struct header_parser *parser,
				       const struct record_header *record)
{
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record)), payload;
	u64 feature;
	u32 tag;

	switch (record->type) {
	case RECORD_ATTR:
		return parse_attr(parser, &in);
	case RECORD_FEATURE:
		feature = cursor_u64(&in);
		/* The list ends with an empty one, whose number depends on perf's version. */
		if (!cursor_left(&in) || !header_parser_want_feature(parser, feature))
			return NULL;
		return header_parser_add_feature(parser, feature, in);
	case RECORD_EVENT_UPDATE:
		return parse_event_update(parser, &in);
	default:
		in = note_items(record);
		while (item_next(&in, &tag, &payload))
			TRY(parse_note(parser->recording, tag, &payload));
		return NULL;
	}
}

/* They may come before the events. */
static struct error *apply_descriptions(struct header_parser *parser)
{
	struct buffer *descriptions = &parser->recording->features.items[FEATURE_EVENT_DESC];
	struct cursor in = cursor_over(buffer_string(descriptions), descriptions->size);
	u32 count = cursor_u32(&in), attr_size = cursor_u32(&in);

	for (u32 i = 0; i < count && cursor_bytes(&in, attr_size); i++) {
		u32 nr_ids = cursor_u32(&in);
		struct cursor name = take_string(&in);
		const unaligned_u64 *ids = cursor_array(&in, nr_ids, sizeof(u64));
		struct recorded_event *event = find_event(parser, ids && nr_ids ? ids[0] : 0, i);

		if (in.overrun)
			break;
		if (event && !event->name)
			TRY(set_string(&event->name, name));
	}
	if (in.overrun && descriptions->size)
		parser->damaged_features |= BIT(FEATURE_EVENT_DESC);
	return NULL;
}

struct error *header_parser_finish(struct header_parser *parser)
{
	struct note_fp_setup *fp_setup = &parser->recording->fp_setup;
	const char *file_name = parser->recording->name;

	TRY(apply_descriptions(parser));
	vector_for_each(event, &parser->recording->events) {
		__cleanup_buffer struct buffer name = {};

		/* Older recordings do not say which exceptions they trapped. */
		if (event->name && !strcmp(event->name, TRAP_EVENT_NAME) && !fp_setup->traps)
			fp_setup->traps = UINT32_MAX;
		if (event->name)
			continue;
		attr_name(&event->attr, &name);
		TRY(buffer_error(&name));
		TRY(set_string(&event->name, cursor_over(name.data, name.size)));
	}
	if (parser->nr_unknown_features)
		log_warning(
			"'%s': skipped %" PRIu64 " unknown header feature%s, number %" PRIu64 "%s",
			file_name, parser->nr_unknown_features,
			parser->nr_unknown_features > 1 ? "s" : "", parser->first_unknown_feature,
			parser->nr_unknown_features > 1 ? " first" : "");
	for_each_bit(feature, parser->damaged_features)
		log_warning("'%s': header feature %u is damaged", file_name, feature);
	return NULL;
}
