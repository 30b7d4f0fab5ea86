/*
 * Follows which code each process has where, in order to save what gets sampled before it is
 * gone: a binary into the build-id cache, a JIT's function into the recording.
 */
#pragma once

#include "lib/capture/recorder/binary_keeper.h"
#include "lib/capture/recorder/code_granules.h"
#include "lib/capture/recorder/jit_capture.h"

struct code_space {
	struct address_ranges maps; /* of a struct seen_file, or NULL for a JIT's memory */
	struct jit_process jit;
	u64 last_time;
};

DEFINE_INTEGER_MAP(code_spaces, struct code_space);

/* Starts as all zeros. Running out of memory only means that less is saved. */
struct code_watch {
	bool keeps_binaries;
	struct seen_files files;
	struct code_spaces spaces; /* by pid */
	size_t next_sweep;	   /* at so many of those */
	struct binary_keeper keeper;
	struct jit_budget jit_budget;
	struct code_granules granules;
};

void code_watch_deinit(struct code_watch *watch);

/* These two take a recording in time order. @file is what build_id_notes_add() returned. */
void code_watch_record(struct code_watch *watch, const struct record_header *record,
		       struct seen_file *file);

/*
 * Appends to @pokes the records that must precede @sample. False if it is in no known mapping,
 * whose record may yet come.
 */
bool code_watch_sample(struct code_watch *watch, const struct sample *sample, struct buffer *pokes);
