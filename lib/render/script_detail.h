/* The fields of script that describe memory accesses, branches and code, for text and JSON. */
#pragma once

#include "lib/render/script_view.h"

/* "|OP LOAD|LVL L1 hit|..." */
void buffer_add_data_source(struct buffer *out, u64 data_src);

/* "4K", or "N/A" for 0. */
void buffer_add_page_size(struct buffer *out, u64 size);

/* Letters for the CPU's mode and, in other records than samples, for their flags. */
void buffer_add_misc(struct buffer *out, u32 record_type, u16 misc);

static inline u64 sample_weight(const struct session_sample *item)
{
	bool is_struct = item->event->attr.perf.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;

	return is_struct ? (u32)item->sample.weight : item->sample.weight;
}

static inline u16 sample_insn_latency(const struct session_sample *item)
{
	return item->sample.weight >> 32;
}

struct branch {
	u64 from;
	u64 to;
	char prediction; /* 'P', 'M' for mispredicted, or '-' */
	bool in_transaction;
	bool aborted;
	u16 cycles;
	const char *type; /* "" if unknown */
};

u64 sample_nr_branches(const struct sample *sample);
struct branch sample_branch(const struct session_sample *item, u64 n);

/* The bytes of @insn, the instruction at the IP; none if it is unknown. */
struct byte_span sample_insn_bytes(const struct script *script, const struct session_sample *item,
				   const struct insn *insn);
