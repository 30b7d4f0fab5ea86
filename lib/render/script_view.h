/* What xperf script shows of a sample, as text or as JSON. */
#pragma once

#include "lib/analysis/code/disasm.h"
#include "lib/data/tracing.h"
#include "lib/render/decoded.h"
#include "lib/render/reg_tokens.h"
#include "lib/render/script_fields.h"
#include "lib/render/script_time.h"
#include "lib/session/session.h"

struct script_options {
	struct field_choice fields;
	struct lane_choice lanes;
	enum time_base time_base;
	bool json;
	bool nanoseconds;
	bool hide_stacks;
	bool python; /* weave its frames into stacks */
	bool no_inline;
	bool full_source_path;
	u64 max_stack; /* 0: no limit */
};

/* What is the same for all samples. */
struct script {
	const struct script_options *options;
	const struct arch *arch;
	u64 *fields;		    /* for each event */
	struct buffer *event_names; /* likewise: the text of that field */
	size_t nr_events;
	struct reg_tokens intr_tokens;
	struct reg_tokens user_tokens;
	struct tracing *tracing; /* if some event shows FIELD_TRACE */
	struct disassembler *disassembler;
	struct script_clock *clock;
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

/* Whether 'dsoff' has a meaning there. */
static inline bool script_has_offset(const struct location *location)
{
	const struct dso *dso = location->dso;

	return !dso_in_kernel(dso) && dso->kind != DSO_UNKNOWN && dso->kind != DSO_PYTHON;
}

/* The sample's stack, cut to what the user wants to see. */
struct stack script_stack(const struct script *script, const struct session_sample *item);

struct frame script_frame_at(const struct session_sample *item, u64 address);

/* The function that holds @location, looked up only as far as @fields show it. */
struct source_frame script_function_at(const struct location *location, u64 fields);

struct source_functions {
	const struct source_frame *items;
	size_t nr;
};

/* What a frame of a stack stands for: with or without inlines. May point to @scratch. */
struct source_functions script_functions(const struct script *script,
					 const struct location *location, u64 fields,
					 struct source_frame *scratch);

/* The instruction at the IP if the fields need it, or NULL. */
const struct insn *script_insn(const struct script *script, const struct session_sample *item,
			       struct insn *scratch);

/* Appends @insn, which is at @item's IP. */
void script_add_assembly(struct buffer *out, const struct script *script,
			 const struct session_sample *item, const struct insn *insn);

/* Appends "slow.py:8", with the whole path if the user asked for that. */
void script_add_source_line(struct buffer *out, const struct script *script,
			    const struct source_line *line);

/* The payload of a tracepoint's sample. */
void script_add_trace(struct buffer *out, const struct script *script,
		      const struct session_sample *item);
