/* Notes, for each binary that gets mapped, what lets a reader know it again or miss it. */
#pragma once

#include "lib/capture/synthesize.h"
#include "lib/perf/build_id.h"

struct seen_file {
	struct build_id id; /* its own, or else that of its stamp */
	struct file_stamp stamp;
	bool has_own_id;
	bool is_known_by_id; /* to the kernel, which then gives no inode */
	bool is_kept;	     /* in the build-id cache, or on its way there */
	u64 inode;
	u64 changed; /* when that inode last did, in nanoseconds since the epoch */
	struct seen_file *overwritten; /* what it held before */
	char name[];
};

DEFINE_INTEGER_MAP(seen_files, struct seen_file *);

void seen_files_free(struct seen_files *seen);

/*
 * Given a PERF_RECORD_MMAP or MMAP2, appends a build id unless its file was seen.
 * Returns that file, or NULL if it is none of the program's.
 */
struct seen_file *build_id_notes_add(struct seen_files *seen, const struct record_header *record,
				     struct buffer *out);

/* Appends the MMAP2 @record with what is known of its @file. False if that is another by now. */
bool seen_file_describe_mapping(const struct seen_file *file, const struct record_header *record,
				struct buffer *out);

/* Finds the file that @pid has mapped from @start to @end, wherever it is by now; or -1. */
int seen_file_open(const struct seen_file *file, pid_t pid, u64 start, u64 end);
