/*
 * What later samples still need of the records that have been dropped: the header, and the
 * names and the code of the tasks that are alive. All zeros is empty; it must not move.
 */
#pragma once

#include "lib/capture/live/code_records.h"
#include "lib/data/header_parse.h"

/* These records have a time of 0. */
struct past_task {
	struct buffer name;
	struct code_records maps; /* these two are of a process */
	struct code_records jit_code;
	u64 gone_since; /* 0 while it is not known to have ended */
};

DEFINE_INTEGER_MAP(past_tasks, struct past_task);

struct baseline {
	struct buffer header;
	struct buffer gaps; /* the last such note */
	struct past_tasks tasks;
	u64 last_sweep;

	struct recording recording;
	struct event_index index;
};

void baseline_deinit(struct baseline *baseline);

/* Takes the records of xperf's recorder in order. @size includes the data that follows one. */
__must_check struct error *baseline_add(struct baseline *baseline,
					const struct record_header *record, size_t size);

/* Now and then, looks which tasks and maps have gone, and forgets those that had well before
 * @limit. */
__must_check struct error *baseline_sweep(struct baseline *baseline, u64 now, u64 limit);

/* Appends the names and the code of the tasks. */
void baseline_write_tasks(const struct baseline *baseline, struct buffer *out);

/* Appends the start of a recording in the pipe layout, with those. */
void baseline_write(const struct baseline *baseline, struct buffer *out);
