/* Notes, for each binary that gets mapped, what lets a reader know it again or miss it. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/hash_map.h"
#include "lib/perf/format.h"

DEFINE_INTEGER_MAP(seen_files, bool);

/* Given a PERF_RECORD_MMAP or MMAP2, appends a build id or a note unless its file was seen. */
void build_id_notes_add(struct seen_files *seen, const struct record_header *record,
			struct buffer *out);
