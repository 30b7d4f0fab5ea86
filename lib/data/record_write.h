/* Building records in a buffer. Each begin returns what the matching end takes. */
#pragma once

#include "lib/perf/item.h"

/* Over whole records that follow one another. */
#define records_for_each(record, buffer)                                                      \
	for (struct record_header *record = (buffer)->failed ? NULL : (void *)(buffer)->data; \
	     record && (char *)record < (buffer)->data + (buffer)->size;                      \
	     record = (void *)((char *)record + record->size))

static inline size_t record_begin(struct buffer *out, u32 type, u16 misc)
{
	size_t start = out->size;

	buffer_add(out, &(struct record_header){ type, misc, 0 }, sizeof(struct record_header));
	return start;
}

static inline void record_end_unpadded(struct buffer *out, size_t start)
{
	if (!out->failed)
		((struct record_header *)(out->data + start))->size = out->size - start;
}

static inline void record_pad(struct buffer *out, size_t start)
{
	buffer_add_repeated(out, 0, (start - out->size) % 8);
}

static inline void record_end(struct buffer *out, size_t start)
{
	record_pad(out, start);
	record_end_unpadded(out, start);
}

/* A string in a feature has a length, which includes a NUL and padding. */
static inline void feature_add_string(struct buffer *out, const char *string)
{
	size_t length = strlen(string), padded = ALIGN(sizeof(u32) + length + 1, 8) - sizeof(u32);

	buffer_add_u32(out, padded);
	buffer_add(out, string, length);
	buffer_add_repeated(out, 0, padded - length);
}

#define NOTE_SIZE_MAX (UINT16_MAX - 64)

/* A record that holds one note: @head, then @text with its NUL unless that is NULL. */
static inline void record_add_note(struct buffer *out, enum note_tag tag, const void *head,
				   size_t size, const char *text)
{
	size_t start = record_begin(out, RECORD_ID_INDEX, 0), payload_at;

	buffer_add_u64(out, 0);
	buffer_add_string(out, NOTE_MAGIC);
	payload_at = item_begin(out, tag);
	buffer_add(out, head, size);
	if (text)
		buffer_add(out, text, strlen(text) + 1);
	item_end(out, payload_at);
	record_end(out, start);
}
