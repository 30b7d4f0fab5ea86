/* The payloads of tracepoint samples as text, by the formats that a recording carries. */
#pragma once

#include "lib/perf/sample.h"

struct tracing;

/* @data is a recording's tracing data. Damage is a warning. */
__must_check struct error *tracing_create(const struct buffer *data, struct tracing **ret);
void tracing_destroy(struct tracing *tracing);

/* Names the kernel function that holds *@address, and moves that to its start; or NULL. */
struct function_namer {
	const char *(*name)(const void *context, u64 *address);
	const void *context;
};

/*
 * Appends what perf prints for the payload @raw of the tracepoint @id, made
 * safe for a terminal. Any thread may call it.
 */
void tracing_format(struct tracing *tracing, u64 id, struct byte_span raw,
		    struct function_namer namer, struct buffer *out);
