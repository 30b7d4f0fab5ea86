#include "lib/capture/live/recent.h"

#include <errno.h>
#include <sys/mman.h>

#include "lib/base/file.h"
#include "lib/data/record_write.h"

void recent_deinit(struct recent *recent)
{
	vector_for_each(stretch, &recent->stretches)
		free(stretch->records);
	vector_deinit(&recent->stretches);
	baseline_deinit(&recent->baseline);
	buffer_deinit(&recent->incoming);
}

/* With the data that follows it; 0 unless all of that is among the @left bytes. */
static size_t whole_size(const struct record_header *record, size_t left)
{
	size_t size;

	if (left < sizeof(*record) || left < record->size)
		return 0;
	size = record->size;
	if (record->type == RECORD_TRACING_DATA)
		size += (u32)record_word(record, sizeof(*record));
	return size <= left ? size : 0;
}

static void note_progress(struct recent *recent, const struct record_header *record)
{
	struct cursor items = note_items(record), payload;
	u32 tag;

	if (item_next(&items, &tag, &payload))
		recent->has_finished |= tag == NOTE_END;
	else
		recent->has_begun |= record->type == RECORD_FINISHED_ROUND;
}

static void drop_front(struct buffer *buffer, size_t size)
{
	buffer->size -= size;
	memmove(buffer->data, buffer->data + size, buffer->size);
}

struct error *recent_add(struct recent *recent, struct byte_span bytes, u64 now)
{
	struct buffer *incoming = &recent->incoming;
	struct stretch *stretch;
	size_t end = 0;

	buffer_add(incoming, bytes.data, bytes.size);
	TRY(buffer_error(incoming));
	if (!recent->is_past_magic) {
		if (incoming->size < sizeof(struct pipe_header))
			return NULL;
		drop_front(incoming, sizeof(struct pipe_header));
		recent->is_past_magic = true;
	}
	for (size_t size; (size = whole_size((void *)(incoming->data + end), incoming->size - end));
	     end += size)
		note_progress(recent, (void *)(incoming->data + end));
	if (!end)
		return NULL;

	TRY(vector_append(&recent->stretches, (struct stretch){ .time = now }));
	stretch = vector_last(&recent->stretches);
	stretch->records = malloc(end);
	if (!stretch->records)
		return &error_no_memory;
	memcpy(stretch->records, incoming->data, end);
	recent->size += stretch->size = end;
	drop_front(incoming, end);
	return recent_expire(recent, now);
}

static struct error *drop_oldest(struct recent *recent)
{
	const struct stretch oldest = recent->stretches.items[0];
	__cleanup_free u8 *records = oldest.records;

	recent->size -= oldest.size;
	memmove(recent->stretches.items, recent->stretches.items + 1,
		--recent->stretches.nr * sizeof(oldest));
	for (size_t at = 0, size; at < oldest.size; at += size) {
		size = whole_size((void *)(records + at), oldest.size - at);
		TRY(baseline_add(&recent->baseline, (void *)(records + at), size));
	}
	return NULL;
}

struct error *recent_expire(struct recent *recent, u64 now)
{
	const u64 limit = recent->has_finished ? 0 : now - min(now, recent->span);

	while (recent->stretches.nr &&
	       (recent->stretches.items->time < limit || recent->size > recent->max_size))
		TRY(drop_oldest(recent));
	return baseline_sweep(&recent->baseline, now, limit);
}

struct error *recent_write(const struct recent *recent, int *ret_fd)
{
	__cleanup_close int fd = memfd_create("xperf-top", MFD_CLOEXEC);
	__cleanup_buffer struct buffer start = {}, end = {};
	int errnum = fd < 0 ? errno : 0;

	baseline_write(&recent->baseline, &start);
	if (!recent->has_finished)
		record_add_note(&end, NOTE_END, &(struct note_end){}, sizeof(struct note_end),
				NULL);
	TRY(buffer_error(&start) ?: buffer_error(&end));
	errnum = errnum ?: file_write_all(fd, start.data, start.size);
	vector_for_each(stretch, &recent->stretches)
		errnum = errnum ?: file_write_all(fd, stretch->records, stretch->size);
	errnum = errnum ?: file_write_all(fd, end.data, end.size);
	if (errnum)
		return error_system(errnum, "cannot keep the samples in memory");
	*ret_fd = take_fd(&fd);
	return NULL;
}
