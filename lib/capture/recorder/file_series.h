/* The file of a recording; or with --switch-output, one after another, each whole in itself. */
#pragma once

#include "lib/capture/live/baseline.h"
#include "lib/data/output_file.h"
#include "lib/data/writer.h"
#include "lib/event/event.h"

struct series_options {
	enum file_layout layout;
	int compression_level;
	bool has_timestamps; /* a finished file gets the time in its name */
	bool switches_on_signal;
	u64 switch_size;     /* bytes; or 0, like the rest */
	u64 switch_interval; /* nanoseconds */
	u64 max_files;
	u64 max_size; /* of all files, at which the recording ends */
};

static inline bool series_options_switch(const struct series_options *options)
{
	return options->switches_on_signal || options->switch_size || options->switch_interval;
}

/* It must not move. */
struct file_series {
	struct series_options options;
	struct output_file *output;
	struct feature_set features; /* fill them in before it starts */
	struct writer *writer;	     /* of the current file, for what no other needs */

	/* Private. */
	struct outline outline;
	struct baseline baseline; /* its events are the files'; the rest only serves a switch */
	struct error *failure;
	u64 began;	  /* the current file */
	u64 earlier_size; /* of the finished files */
	u64 last_stamp;
	VECTOR(char *) finished; /* their paths, the oldest first */
};

void file_series_deinit(struct file_series *series);

/* Writes the start of the first file. Every file has @notes. */
__must_check struct error *file_series_start(struct file_series *series,
					     const struct event_list *events,
					     const struct buffer *notes);

/* Like the writer's functions, for what later files need too. */
void file_series_add(struct file_series *series, const struct buffer *record);
void file_series_add_plain(struct file_series *series, const struct buffer *records);
__must_check struct error *file_series_flush(struct file_series *series, u64 now);

/* Whether the current file is large or old enough. */
bool file_series_is_due(const struct file_series *series, u64 now);

/* Ends the current file with the notes in @last, and with @goes_on starts the next. */
__must_check struct error *file_series_finish(struct file_series *series, const struct buffer *last,
					      bool goes_on);

u64 file_series_size(const struct file_series *series);

static inline bool file_series_is_full(const struct file_series *series)
{
	return series->options.max_size && file_series_size(series) >= series->options.max_size;
}
