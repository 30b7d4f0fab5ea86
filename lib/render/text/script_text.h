/* Samples and other records as the lines of perf script. */
#pragma once

#include "lib/render/script_view.h"

struct text_span {
	u32 at;
	u32 size;
};

/* The texts that are made in one way. */
struct text_style {
	u64 key;
	VECTOR(struct text_span) spans; /* by the location's id */
};

/* One thread's texts of the locations that it has met. All zeros is empty. */
struct script_cache {
	VECTOR(struct text_style) styles;
	struct buffer text;
};

void script_cache_deinit(struct script_cache *cache);

void script_prefetch(const struct script *script, const struct script_cache *cache,
		     const struct session_sample *item);
/* @decoded is NULL unless that field is shown. */
void script_add_sample(struct buffer *out, const struct script *script, struct script_cache *cache,
		       const struct session_sample *item, const struct decoded_insn *decoded);

/* The fields up to the time, with which any line starts. */
void script_add_origin(struct buffer *out, const struct script *script,
		       const struct session_sample *item, u32 record_type);

/* A line for an MMAP, MMAP2, COMM, FORK, EXIT, SWITCH, SWITCH_CPU_WIDE or LOST record. */
void script_add_record(struct buffer *out, const struct script *script,
		       const struct record_header *record, const struct session_sample *where);
