#include "lib/capture/recorder/file_series.h"

#include <errno.h>

#include "lib/base/clock.h"
#include "lib/base/log.h"
#include "lib/data/record_write.h"

void file_series_deinit(struct file_series *series)
{
	writer_destroy(series->writer);
	baseline_deinit(&series->baseline);
	feature_set_deinit(&series->features);
	error_destroy(series->failure);
	vector_for_each(path, &series->finished)
		free(*path);
	vector_deinit(&series->finished);
}

static struct error *open_writer(struct file_series *series)
{
	series->began = clock_now();
	return writer_create(series->output->fd, series->output->name, &series->outline,
			     &series->writer);
}

struct error *file_series_start(struct file_series *series, const struct event_list *events,
				const struct buffer *notes)
{
	struct recording *recording = &series->baseline.recording;

	vector_for_each(event, events) {
		const u64 id = file_event_id(event - events->items);

		TRY(event_index_add(
			&series->baseline.index, recording,
			(struct byte_span){ (const u8 *)&event->attr, sizeof(event->attr) },
			(struct byte_span){ (const u8 *)&id, sizeof(id) }));
		if (!(vector_last(&recording->events)->name = strdup(event->name)))
			return &error_no_memory;
	}
	series->outline =
		(struct outline){ output_file_layout(series->output, series->options.layout),
				  series->options.compression_level, recording->events.items,
				  recording->events.nr, &series->features };
	TRY(open_writer(series));
	file_series_add_plain(series, notes);
	return writer_flush(series->writer);
}

static void remember(struct file_series *series, const struct buffer *records)
{
	if (!series_options_switch(&series->options))
		return;
	records_for_each(record, records) {
		if (!series->failure)
			series->failure = baseline_add(&series->baseline, record, record->size);
	}
}

void file_series_add(struct file_series *series, const struct buffer *record)
{
	remember(series, record);
	writer_add(series->writer, record);
}

void file_series_add_plain(struct file_series *series, const struct buffer *records)
{
	remember(series, records);
	writer_add_plain(series->writer, records);
}

struct error *file_series_flush(struct file_series *series, u64 now)
{
	TRY(take(series->failure));
	TRY(baseline_sweep(&series->baseline, now, now));
	return writer_flush(series->writer);
}

bool file_series_is_due(const struct file_series *series, u64 now)
{
	const struct series_options *options = &series->options;

	return (options->switch_size && writer_file_size(series->writer) >= options->switch_size) ||
	       (options->switch_interval && now >= series->began + options->switch_interval);
}

/* As in perf: the local time, to the hundredth of a second. */
static void add_stamp(struct buffer *out, u64 hundredths)
{
	const time_t seconds = hundredths / 100;
	char text[32] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%Y%m%d%H%M%S", &local);
	buffer_printf(out, ".%s%02u", text, (unsigned int)(hundredths % 100));
}

static struct error *name_by_time(struct file_series *series)
{
	const u64 now = clock_read(CLOCK_REALTIME) / (NSEC_PER_SEC / 100);
	__cleanup_buffer struct buffer path = {};
	const char *current = series->output->path;

	do {
		series->last_stamp = max(series->last_stamp + 1, now);
		path.size = 0;
		buffer_add_string(&path, current);
		add_stamp(&path, series->last_stamp);
		TRY(buffer_error(&path));
	} while (!access(buffer_string(&path), F_OK));
	if (rename(current, path.data))
		return error_system(errno, "cannot rename '%s' to '%s'", current, path.data);
	log_warning("wrote '%s%s'", series->output->name, path.data + strlen(current));
	TRY(vector_append(&series->finished, NULL));
	return buffer_to_string(&path, vector_last(&series->finished));
}

static void drop_oldest(struct file_series *series)
{
	char **paths = series->finished.items;

	unlink(paths[0]);
	free(paths[0]);
	memmove(paths, paths + 1, --series->finished.nr * sizeof(*paths));
}

static struct error *start_next(struct file_series *series)
{
	__cleanup_buffer struct buffer tasks = {}, one = {};

	TRY(output_file_reopen(series->output));
	TRY(open_writer(series));
	writer_add_plain(series->writer, &series->baseline.header);
	baseline_write_tasks(&series->baseline, &tasks);
	records_for_each(record, &tasks) {
		one.size = 0;
		buffer_add(&one, record, record->size);
		writer_add(series->writer, &one);
	}
	TRY(buffer_error(&tasks));
	TRY(writer_flush(series->writer));
	return output_file_commit(series->output);
}

struct error *file_series_finish(struct file_series *series, const struct buffer *last,
				 bool goes_on)
{
	TRY(writer_finish(series->writer, last));
	series->earlier_size += writer_file_size(series->writer);
	writer_destroy(take(series->writer));
	TRY(output_file_close(series->output));
	if (series->options.has_timestamps)
		TRY(name_by_time(series));
	if (series->options.max_files && series->finished.nr > series->options.max_files)
		drop_oldest(series);
	return goes_on ? start_next(series) : NULL;
}

u64 file_series_size(const struct file_series *series)
{
	return series->earlier_size + (series->writer ? writer_file_size(series->writer) : 0);
}
