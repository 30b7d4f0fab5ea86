#include "lib/render/pprof/report_pprof.h"

#include <libdeflate.h>

#include "lib/analysis/profile/sort_key.h"
#include "lib/base/text.h"
#include "lib/render/pprof/protobuf.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,

	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,

	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINES = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

/*
 * The fields of a message may come in any order, so each string, function,
 * mapping and location goes out when it is first needed. A failure is left in
 * out.failed, like that of any append.
 */
struct encoder {
	const struct profile *profile;
	struct buffer out;
	struct intern_table strings;
	struct intern_table mappings;
	struct intern_table functions;
	struct intern_table locations;
};

static void encoder_deinit(struct encoder *encoder)
{
	buffer_deinit(&encoder->out);
	intern_table_deinit(&encoder->strings);
	intern_table_deinit(&encoder->mappings);
	intern_table_deinit(&encoder->functions);
	intern_table_deinit(&encoder->locations);
}

/* Gives the number of @bytes in @table, from 1, and whether they are new. */
static bool is_new(struct encoder *encoder, struct intern_table *table, const void *bytes,
		   size_t size, u32 *ret)
{
	size_t nr = table->nr;

	*ret = 0;
	encoder->out.failed |= intern(table, bytes, size, ret) != NULL;
	++*ret;
	return table->nr > nr;
}

static u32 string_index(struct encoder *encoder, const char *text)
{
	__cleanup_buffer struct buffer printable = {};
	u32 id;

	if (is_new(encoder, &encoder->strings, text, strlen(text), &id)) {
		buffer_add_printable(&printable, text);
		protobuf_nest(&encoder->out, PROFILE_STRING, &printable);
	}
	return id - 1;
}

static u32 mapping_id(struct encoder *encoder, const struct dso *dso)
{
	__cleanup_buffer struct buffer mapping = {};
	u32 id;

	if (!is_new(encoder, &encoder->mappings, dso->path, strlen(dso->path), &id))
		return id;
	protobuf_number(&mapping, MAPPING_ID, id);
	/* Addresses are those in the binary, wherever it was loaded. */
	protobuf_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
	protobuf_number(&mapping, MAPPING_FILE, string_index(encoder, dso->path));
	/* These tell pprof that there is nothing left to look up. */
	for (unsigned int has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINES; has++)
		protobuf_number(&mapping, has, true);
	protobuf_nest(&encoder->out, PROFILE_MAPPING, &mapping);
	return id;
}

static u32 function_id(struct encoder *encoder, const char *name, const char *file)
{
	__cleanup_buffer struct buffer function = {};
	u32 strings[2], id;

	strings[0] = string_index(encoder, name);
	strings[1] = string_index(encoder, file ?: "");
	if (!is_new(encoder, &encoder->functions, strings, sizeof(strings), &id))
		return id;
	protobuf_number(&function, FUNCTION_ID, id);
	protobuf_number(&function, FUNCTION_NAME, strings[0]);
	protobuf_number(&function, FUNCTION_FILE, strings[1]);
	protobuf_nest(&encoder->out, PROFILE_FUNCTION, &function);
	return id;
}

static void add_line(struct encoder *encoder, struct buffer *location, const char *name,
		     const struct source_line *source)
{
	__cleanup_buffer struct buffer line = {};

	protobuf_number(&line, LINE_FUNCTION, function_id(encoder, name, source->path));
	protobuf_number(&line, LINE_NUMBER, source->line);
	protobuf_nest(location, LOCATION_LINE, &line);
}

/* @place is in a function that was not inlined. */
static u32 location_id(struct encoder *encoder, const struct place *place)
{
	const struct profile *profile = encoder->profile;
	const struct function *function = &profile->functions.items[place->function];
	const struct location *where = place->location;
	const struct source_line *line;
	__cleanup_buffer struct buffer location = {};
	u32 id;

	if (!is_new(encoder, &encoder->locations, &where, sizeof(where), &id))
		return id;
	protobuf_number(&location, LOCATION_ID, id);
	if (where) {
		protobuf_number(&location, LOCATION_MAPPING, mapping_id(encoder, where->dso));
		protobuf_number(&location, LOCATION_ADDRESS, where->address);
	}
	if (where && profile->details & DETAIL_INLINES) {
		const struct source_frames *frames = location_frames(where);
		const struct source_frame *frame = frames->items;

		for (; frame < frames->items + frames->nr - 1; frame++)
			add_line(encoder, &location,
				 frame->symbol ? frame->symbol->name : "[unknown]", &frame->line);
		line = &frame->line;
	} else {
		line = place_line(place);
	}
	add_line(encoder, &location, profile_label(profile, function), line);
	protobuf_nest(&encoder->out, PROFILE_LOCATION, &location);
	return id;
}

static void add_label(struct encoder *encoder, struct buffer *sample, const char *key,
		      const char *text)
{
	__cleanup_buffer struct buffer label = {};

	protobuf_number(&label, LABEL_KEY, string_index(encoder, key));
	protobuf_number(&label, LABEL_TEXT, string_index(encoder, text));
	protobuf_nest(sample, SAMPLE_LABEL, &label);
}

static void add_labels(struct encoder *encoder, struct buffer *sample,
		       const struct profile_entry *entry)
{
	static const enum sort_key_id keys[] = { SORT_WIDTH, SORT_LANES,  SORT_COMM,  SORT_RANK,
						 SORT_HOST,  SORT_PYLINE, SORT_PYFUNC };
	const struct profile *profile = encoder->profile;
	__cleanup_buffer struct buffer cell = {};

	array_for_each(id, keys) {
		const struct sort_key *key = &sort_keys[*id];

		cell.size = 0;
		key->format(&cell, &(struct cell_source){ profile, entry, entry->of.place, 0 });
		if (cell.size && strcmp(buffer_string(&cell), "-"))
			add_label(encoder, sample, key->name, buffer_string(&cell));
	}
	for_each_bit(kind, entry->of.kinds & profile->places.items[entry->of.place].findings)
		add_label(encoder, sample, "finding", finding_kind_name(kind));
}

static void add_sample(struct encoder *encoder, const struct profile_entry *entry)
{
	const struct profile *profile = encoder->profile;
	__cleanup_buffer struct buffer sample = {}, list = {};
	u32 nr;
	const u32 *places = profile_stack(profile, entry, &nr);

	for (u32 i = 0; i < nr; i++) {
		if (!function_is_inlined(profile_function(profile, places[i])))
			protobuf_varint(&list,
					location_id(encoder, &profile->places.items[places[i]]));
	}
	protobuf_nest(&sample, SAMPLE_LOCATIONS, &list);

	protobuf_varint(&list, entry->weight.samples);
	for (u32 event = 0; event < profile->events.nr; event++) {
		if (profile_shows_event(profile, event))
			protobuf_varint(&list, event == entry->of.event ? entry->weight.period : 0);
	}
	protobuf_nest(&sample, SAMPLE_VALUES, &list);
	add_labels(encoder, &sample, entry);
	protobuf_nest(&encoder->out, PROFILE_SAMPLE, &sample);
}

static void add_value_type(struct encoder *encoder, unsigned int field, const char *name,
			   bool is_time)
{
	__cleanup_buffer struct buffer type = {};

	protobuf_number(&type, VALUE_TYPE_NAME, string_index(encoder, name));
	protobuf_number(&type, VALUE_TYPE_UNIT,
			string_index(encoder, is_time ? "nanoseconds" : "count"));
	protobuf_nest(&encoder->out, field, &type);
}

static void add_value_types(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	const struct profile_event *main = &profile->events.items[profile_main_event(profile)];
	/* Servers know a CPU profile by this name. */
	const char *main_name = event_attr_is_clock(main->attr) ? "cpu" : main->name;

	add_value_type(encoder, PROFILE_SAMPLE_TYPE, "samples", false);
	vector_for_each(event, &profile->events) {
		if (profile_shows_event(profile, event - profile->events.items))
			add_value_type(encoder, PROFILE_SAMPLE_TYPE,
				       event == main ? main_name : event->name,
				       event_attr_is_clock(event->attr));
	}
	add_value_type(encoder, PROFILE_PERIOD_TYPE, main_name, event_attr_is_clock(main->attr));
	protobuf_number(&encoder->out, PROFILE_PERIOD, main->all.period / (main->all.samples ?: 1));
	protobuf_number(&encoder->out, PROFILE_DEFAULT_SAMPLE_TYPE,
			string_index(encoder, main_name));
}

static void add_facts(struct encoder *encoder)
{
	const struct recording *recording = encoder->profile->inputs.items[0].recording;
	u64 duration = recording_duration(recording);

	if (recording->modified)
		protobuf_number(&encoder->out, PROFILE_TIME,
				recording->modified * NSEC_PER_SEC - duration);
	protobuf_number(&encoder->out, PROFILE_DURATION, duration);
	if (recording->command_line)
		protobuf_number(&encoder->out, PROFILE_COMMENT,
				string_index(encoder, recording->command_line));
}

static struct error *add_gzipped(struct buffer *out, const struct buffer *plain)
{
	enum {
		GZIP_LEVEL = 6
	};
	struct libdeflate_compressor *compressor;
	size_t limit;

	TRY(buffer_error(plain));
	if (plain->size > INT32_MAX)
		return error_new(
			ERROR_OTHER,
			"the profile is past pprof's limit of 2 GB; narrow it with --time or another filter");
	compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
	if (!compressor)
		return &error_no_memory;
	limit = libdeflate_gzip_compress_bound(compressor, plain->size);
	if (buffer_reserve(out, limit))
		out->size += libdeflate_gzip_compress(compressor, plain->data, plain->size,
						      out->data + out->size, limit);
	libdeflate_free_compressor(compressor);
	return buffer_error(out);
}

struct error *report_make_pprof(struct buffer *out, const struct profile *profile)
{
	__cleanup(encoder_deinit) struct encoder encoder = { .profile = profile };

	string_index(&encoder, "");
	add_value_types(&encoder);
	add_facts(&encoder);
	/* pprof takes the first mapping for the program, so do not let the loader be first. */
	vector_for_each(entry, &profile->entries) {
		const struct dso *dso = profile_function(profile, entry->of.place)->dso;

		if (*entry->of.comm &&
		    !strncmp(dso->name, entry->of.comm, strlen(entry->of.comm))) {
			mapping_id(&encoder, dso);
			break;
		}
	}
	vector_for_each(entry, &profile->entries)
		add_sample(&encoder, entry);
	return add_gzipped(out, &encoder.out);
}
