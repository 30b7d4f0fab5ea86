/* A sample as a line of perf script, or as a JSON object. */
#pragma once

#include "lib/analysis/code/disasm.h"
#include "lib/base/hash_map.h"
#include "lib/data/tracing.h"
#include "lib/render/reg_tokens.h"
#include "lib/render/script_fields.h"
#include "lib/session/session.h"

struct script_options {
	struct field_choice fields;
	struct lane_choice lanes;
	bool json;
	bool nanoseconds;
	bool hide_stacks;
	bool no_inline;
	bool full_source_path;
	u64 max_stack; /* 0: no limit */
};

/* What is the same for all samples. */
struct script {
	const struct script_options *options;
	const struct arch *arch;
	u32 *fields;		    /* for each event */
	struct buffer *event_names; /* likewise: the text of that field */
	size_t nr_events;
	struct reg_tokens intr_tokens;
	struct reg_tokens user_tokens;
	struct tracing *tracing; /* if some event shows FIELD_TRACE */
};

__must_check struct error *script_init(struct script *script, const struct script_options *options,
				       const struct session *session);
void script_deinit(struct script *script);

bool script_shows_symbols(const struct script *script);

static inline bool script_shows_stack(const struct script *script,
				      const struct recorded_event *event)
{
	return script->fields[event->index] & FIELD_IP && event_has_stacks(event) &&
	       !script->options->hide_stacks;
}

/* The sample's stack, cut to what the user wants to see. */
struct stack script_stack(const struct script *script, const struct session_sample *item);

struct frame script_frame_at(const struct session_sample *item, u64 address);

/* The function that holds @location, looked up only as far as @fields show it. */
struct source_frame script_function_at(const struct location *location, u32 fields);

struct source_functions {
	const struct source_frame *items;
	size_t nr;
};

/* What a frame of a stack stands for: with or without inlines. May point to @scratch. */
struct source_functions script_functions(const struct script *script,
					 const struct location *location, u32 fields,
					 struct source_frame *scratch);

/* The instruction at the IP if the fields need it, or NULL. */
const struct insn *script_insn(const struct script *script, const struct session_sample *item,
			       struct insn *scratch);

struct text_span {
	u32 at;
	u32 size;
};

DEFINE_INTEGER_MAP(span_map, struct text_span);

/* One thread's texts of the locations that it has met. All zeros is empty. */
struct script_cache {
	struct span_map spans;
	struct buffer text;
	bool has_kernel_symbols;
};

void script_cache_deinit(struct script_cache *cache);

/* Where the text of a location is to go, once its symbol has been read. */
struct script_gap {
	size_t at;
	struct frame frame;
	u32 fields;
	bool in_stack;
};

/* The text of a batch. All zeros is empty. */
struct script_page {
	struct buffer text;
	VECTOR(struct script_gap) gaps;
};

void script_page_deinit(struct script_page *page);

/* Appends the text of @page in full. */
void script_fill_gaps(struct buffer *out, const struct script *script, struct script_cache *cache,
		      const struct script_page *page);

void script_prefetch(const struct script *script, const struct script_cache *cache,
		     const struct session_sample *item);
void script_add_sample(struct script_page *page, const struct script *script,
		       struct script_cache *cache, const struct session_sample *item);
void script_add_json(struct buffer *out, const struct script *script,
		     const struct session_sample *item);

/* The payload of a tracepoint's sample. */
void script_add_trace(struct buffer *out, const struct script *script,
		      const struct session_sample *item);

/* The fields up to the time, with which any line starts. */
void script_add_origin(struct buffer *out, const struct script *script,
		       const struct session_sample *item, u32 record_type);

/* A line for an MMAP, MMAP2, COMM, FORK, EXIT, SWITCH, SWITCH_CPU_WIDE or LOST record. */
void script_add_record(struct buffer *out, const struct script *script,
		       const struct record_header *record, const struct session_sample *where);
