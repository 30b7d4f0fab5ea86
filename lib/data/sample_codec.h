/* From a record to a struct sample, and back. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/perf/sample.h"

/* Parses a PERF_RECORD_SAMPLE. @has_items says that xperf wrote it. */
__must_check struct error *sample_parse(const struct event_attr *attr,
					const struct record_header *record, bool has_items,
					struct sample *ret);

/* Parses the pid, tid, time, id and cpu that end any other kernel record. */
__must_check struct error *sample_parse_id(const struct event_attr *attr,
					   const struct record_header *record, struct sample *ret);

/*
 * Appends a PERF_RECORD_SAMPLE that stock perf can parse. The register blocks
 * may hold more general registers than @attr asks for.
 */
void sample_encode(const struct event_attr *attr, const struct sample *sample, struct buffer *out);

/* Appends what sample_parse_id() reads. */
void sample_encode_id(const struct event_attr *attr, const struct sample *sample,
		      struct buffer *out);

static inline size_t sample_id_size(const struct event_attr *attr)
{
	const u64 fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	return attr->perf.sample_id_all ?
		       count_bits(attr->perf.sample_type & fields) * sizeof(u64) :
		       0;
}
