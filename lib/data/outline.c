#include "lib/data/outline.h"

#include "lib/data/record_write.h"

struct event_attr outline_sample_attr(const struct outline *outline, size_t index)
{
	struct event_attr attr = outline->events[index].attr;

	if (outline->layout == LAYOUT_FILE)
		attr.simd = (struct simd_attr){};
	return attr;
}

static void add_attr(const struct outline *outline, size_t index, u32 size, struct buffer *out)
{
	struct event_attr attr = outline->events[index].attr;

	attr.perf.size = size;
	buffer_add(out, &attr, size);
}

static void add_event_descriptions(const struct outline *outline, struct buffer *out)
{
	buffer_add_u32(out, outline->nr_events);
	buffer_add_u32(out, ATTR_SIZE_IN_FILE);
	for (size_t i = 0; i < outline->nr_events; i++) {
		add_attr(outline, i, ATTR_SIZE_IN_FILE, out);
		buffer_add_u32(out, 1);
		feature_add_string(out, outline->events[i].name);
		buffer_add_u64(out, file_event_id(i));
	}
}

static void add_compression(const struct outline *outline, const struct outline_end *end,
			    struct buffer *out)
{
	const u32 version = 0, ratio = end->compressed_from / (end->compressed_to ?: 1);
	const u32 fields[] = { version, RECORDS_IN_ZSTD, outline->compression_level, ratio,
			       ALIGN(COMPRESSED_CHUNK_SIZE, 4096) };

	buffer_add(out, fields, sizeof(fields));
}

static bool has_feature(const struct outline *outline, enum feature feature)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
	case FEATURE_SAMPLE_TIME:
	case FEATURE_EVENT_DESC:
		return true;
	case FEATURE_COMPRESSED:
		return outline->compression_level;
	default:
		return outline->features->items[feature].size;
	}
}

static void add_feature(const struct outline *outline, const struct outline_end *end,
			enum feature feature, struct buffer *out)
{
	const struct buffer *given = &outline->features->items[feature];

	switch (feature) {
	case FEATURE_SAMPLE_TIME:
		buffer_add_u64(out, end->first_sample_time);
		buffer_add_u64(out, end->last_sample_time);
		return;
	case FEATURE_EVENT_DESC:
		add_event_descriptions(outline, out);
		return;
	case FEATURE_COMPRESSED:
		add_compression(outline, end, out);
		return;
	case FEATURE_BUILD_ID:
		given = &end->build_ids;
		break;
	default:
		break;
	}
	out->failed |= given->failed;
	buffer_add(out, given->data, given->size);
}

static u64 feature_bits(const struct outline *outline)
{
	u64 bits = 0;

	for (enum feature feature = 0; feature <= FEATURE_LAST_KNOWN; feature++)
		bits |= has_feature(outline, feature) ? BIT(feature) : 0;
	return bits;
}

/* One that does not fit a record is left out. */
static void add_feature_record(const struct outline *outline, enum feature feature,
			       struct buffer *out)
{
	size_t start = record_begin(out, RECORD_FEATURE, 0);

	buffer_add_u64(out, feature);
	add_feature(outline, &(struct outline_end){}, feature, out);
	record_end(out, start);
	if (out->size - start > UINT16_MAX)
		out->size = start;
}

/* The data follows its record, and may be longer than one. */
static void add_tracing_record(const struct buffer *data, struct buffer *out)
{
	size_t start = record_begin(out, RECORD_TRACING_DATA, 0);

	buffer_add_u32(out, ALIGN(data->size, 8));
	record_end(out, start);
	buffer_add(out, data->data, data->size);
	record_pad(out, start);
}

static void add_pipe_header(const struct outline *outline, struct buffer *out)
{
	const struct pipe_header header = { PERF_MAGIC, sizeof(header) };
	size_t start;

	buffer_add(out, &header, sizeof(header));
	if (outline->layout == LAYOUT_PIPE)
		return;
	start = record_begin(out, RECORD_ID_INDEX, 0);
	buffer_add_repeated(out, 0, sizeof(struct file_header) - out->size);
	buffer_add_string(out, NOTE_MAGIC);
	record_end(out, start);
}

u64 outline_write_start(const struct outline *outline, struct buffer *out)
{
	const u64 not_records =
		BIT(FEATURE_TRACING_DATA) | BIT(FEATURE_BUILD_ID) | BIT(FEATURE_SAMPLE_TIME);
	const u32 version = XPERF_FORMAT_VERSION;
	size_t start;

	add_pipe_header(outline, out);
	for (size_t i = 0; i < outline->nr_events; i++) {
		start = record_begin(out, RECORD_ATTR, 0);
		add_attr(outline, i, event_attr_size(&outline->events[i].attr), out);
		buffer_add_u64(out, file_event_id(i));
		record_end(out, start);
	}
	for_each_bit(feature, feature_bits(outline) & ~not_records)
		add_feature_record(outline, feature, out);
	for (size_t i = 0; i < outline->nr_events; i++) {
		start = record_begin(out, RECORD_EVENT_UPDATE, 0);
		buffer_add_u64(out, EVENT_UPDATE_NAME);
		buffer_add_u64(out, file_event_id(i));
		buffer_add(out, outline->events[i].name, strlen(outline->events[i].name) + 1);
		record_end(out, start);
	}
	if (has_feature(outline, FEATURE_TRACING_DATA))
		add_tracing_record(&outline->features->items[FEATURE_TRACING_DATA], out);
	start = out->size;
	record_add_note(out, NOTE_VERSION, &version, sizeof(version), NULL);
	return start;
}

/* A table of sections, and the sections. @out will lie at @base in the file. */
static void add_feature_table(const struct outline *outline, const struct outline_end *end,
			      u64 base, struct buffer *out)
{
	const u64 bits = feature_bits(outline);
	size_t entry = 0;

	buffer_add_repeated(out, 0, count_bits(bits) * sizeof(struct file_section));
	for_each_bit(feature, bits) {
		size_t start = out->size;

		add_feature(outline, end, feature, out);
		if (!out->failed)
			((struct file_section *)out->data)[entry++] =
				(struct file_section){ base + start, out->size - start };
	}
}

struct file_header outline_write_end(const struct outline *outline, const struct outline_end *end,
				     struct buffer *out)
{
	const u64 base = end->data.offset + end->data.size;
	struct file_header header = {
		.start = { PERF_MAGIC, sizeof(header) },
		.attr_entry_size = ATTR_SIZE_IN_FILE + sizeof(struct file_section),
		.data = end->data,
		.features = { feature_bits(outline) },
	};
	struct file_section id = { .size = sizeof(u64) };

	add_feature_table(outline, end, base, out);
	id.offset = base + out->size;
	for (size_t i = 0; i < outline->nr_events; i++)
		buffer_add_u64(out, file_event_id(i));
	header.attrs = (struct file_section){ base + out->size,
					      outline->nr_events * header.attr_entry_size };
	for (size_t i = 0; i < outline->nr_events; i++, id.offset += id.size) {
		add_attr(outline, i, ATTR_SIZE_IN_FILE, out);
		buffer_add(out, &id, sizeof(id));
	}
	return header;
}
