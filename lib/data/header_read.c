#include "lib/data/header_read.h"

#include <inttypes.h>

#include "lib/base/log.h"
#include "lib/data/limits.h"

#define SWAPPED_MAGIC "2ELIFREP"
#define OLD_MAGIC "PERFFILE" /* up to perf 3.3 */

static struct error *read_section(const struct input *input, struct file_section section,
				  const char *what, struct buffer *out)
{
	struct error *err;

	if (section.size > LIMIT_SECTION_SIZE)
		return error_new(ERROR_FORMAT,
				 "%s: %" PRIu64 " bytes at offset %" PRIu64
				 " are more than the limit of %" PRIu64 " MiB",
				 what, section.size, section.offset, LIMIT_SECTION_SIZE / MIB);
	err = input_read_at(input, section.offset, section.size, out);
	return err ? error_wrap(err, "%s", what) : NULL;
}

static struct byte_span span_of(const struct buffer *buffer)
{
	return (struct byte_span){ (const u8 *)buffer->data, buffer->size };
}

static struct error *read_events(const struct input *input, const struct file_header *header,
				 struct header_parser *parser)
{
	__cleanup_buffer struct buffer entries = {};
	__cleanup_buffer struct buffer ids = {};
	u64 entry_size = header->attr_entry_size;
	u64 attr_size = entry_size - min(entry_size, sizeof(struct file_section));

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > LIMIT_ATTR_SIZE)
		return error_new(ERROR_FORMAT,
				 "the size of an event at offset %zu is %" PRIu64
				 ", outside the limits of %d to %d",
				 offsetof(struct file_header, attr_entry_size), attr_size,
				 PERF_ATTR_SIZE_VER0, LIMIT_ATTR_SIZE);
	TRY(read_section(input, header->attrs, "the events", &entries));
	for (size_t at = 0; at + entry_size <= entries.size; at += entry_size) {
		struct byte_span attr = { (const u8 *)entries.data + at, attr_size };
		struct error *err;

		TRY(read_section(input, *(const struct file_section *)(attr.data + attr.size),
				 "an event's ids", &ids));
		err = event_index_add(parser->index, parser->recording, attr, span_of(&ids));
		if (err)
			return error_wrap(err, "at offset %" PRIu64, header->attrs.offset + at);
	}
	return NULL;
}

/* Samples make sense without features, so one that cannot be read is only a warning. */
static struct error *read_features(const struct input *input, const struct file_header *header,
				   struct header_parser *parser)
{
	__cleanup_buffer struct buffer bytes = {};
	u64 entry_at = header->data.offset + header->data.size;

	for (unsigned int feature = 0; feature < 8 * sizeof(header->features); feature++) {
		struct file_section section = { entry_at, sizeof(section) };
		struct error *err;

		if (!(header->features[feature / 64] & BIT(feature % 64)))
			continue;
		entry_at += sizeof(section);
		if (!header_parser_want_feature(parser, feature))
			continue;
		err = read_section(input, section, "its table entry", &bytes) ?:
			      read_section(input, *(struct file_section *)bytes.data, "its data",
					   &bytes);
		if (!err) {
			TRY(header_parser_add_feature(parser, feature,
						      cursor_over(bytes.data, bytes.size)));
		} else if (!parser->recording->totals.cut_off) {
			parser->recording->totals.cut_off = true;
			log_error(LOG_LEVEL_WARNING,
				  error_wrap(err, "'%s': cannot read header feature %u",
					     input->name, feature));
		} else {
			error_destroy(err);
		}
	}
	return NULL;
}

static struct error *read_file_layout(struct input *input, u64 header_size,
				      struct header_parser *parser)
{
	struct recording *recording = parser->recording;
	__cleanup_buffer struct buffer bytes = {};
	struct file_header header = {};

	if (!input->seekable)
		TRY(input_spool(input));
	TRY(read_section(input, (struct file_section){ 0, min(header_size, sizeof(header)) },
			 "the header", &bytes));
	memcpy(&header, bytes.data, bytes.size);
	TRY(read_events(input, &header, parser));
	if (header.data.offset < bytes.size || header.data.offset > input->size)
		return error_new(ERROR_FORMAT, "the records cannot start at offset %" PRIu64,
				 header.data.offset);

	recording->data_offset = header.data.offset;
	recording->data_size = header.data.size;
	/* perf writes the size last of all. */
	if (!header.data.size || header.data.size > input->size - header.data.offset) {
		recording->totals.cut_off = true;
		input_select(input, header.data.offset, input->size);
		return NULL;
	}
	input_select(input, header.data.offset, header.data.offset + header.data.size);
	return read_features(input, &header, parser);
}

static bool has_magic(const struct window *window, const char *magic)
{
	return !memcmp(window->at, magic, min(window_size(window), strlen(magic)));
}

/* In either layout, xperf's records are a stream that needs no more of the header than its end. */
static bool enter_own_stream(struct input *input, struct recording *recording)
{
	const struct own_header *own = (const void *)input->window.at;
	struct file_header header;

	if (window_size(&input->window) < sizeof(*own) ||
	    memcmp(own->magic, NOTE_MAGIC, sizeof(own->magic)))
		return false;
	header = own->file;
	input->window.at += sizeof(*own);
	if (header.start.size == sizeof(struct pipe_header))
		return true;
	input_stop_at(input, header.data.offset + header.data.size);
	recording->totals.cut_off =
		input->seekable && input->size < header.attrs.offset + header.attrs.size;
	return true;
}

struct error *header_read(struct input *input, struct header_parser *parser)
{
	struct window *window = &input->window;
	u64 size;

	parser->recording->modified = input->modified;
	TRY(input_need(input, sizeof(struct own_header)));
	if (!window_size(window))
		return error_new(ERROR_FORMAT, "it is empty");
	if (has_magic(window, SWAPPED_MAGIC))
		return error_new(
			ERROR_FORMAT,
			"it is byte-swapped: a big-endian machine wrote it, and xperf reads only little-endian recordings; use perf");
	if (!has_magic(window, PERF_MAGIC) && !has_magic(window, OLD_MAGIC))
		return error_new(ERROR_FORMAT, "it is not a perf.data file");
	if (window_size(window) < sizeof(struct pipe_header))
		return error_new(ERROR_FORMAT, "it is cut off in its header, at offset %zu",
				 window_size(window));

	if (enter_own_stream(input, parser->recording))
		return NULL;
	size = ((const struct pipe_header *)window->at)->size;
	if (size == sizeof(struct pipe_header)) {
		window->at += size;
		return NULL;
	}
	if (size < offsetof(struct file_header, features) || size > LIMIT_ATTR_SIZE)
		return error_new(ERROR_FORMAT, "the header's size at offset 8 cannot be %" PRIu64,
				 size);
	return read_file_layout(input, size, parser);
}
