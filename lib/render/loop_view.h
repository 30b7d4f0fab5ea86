/* What is shown of a loop, in every form. */
#pragma once

#include "lib/analysis/loops/loop.h"

/* Its own samples, or those of its vector body or remainder, make it worth a summary. */
bool loop_is_shown(const struct loop *loop);

/* "vector body", "remainder", "fallback" or NULL. */
const char *loop_role_name(const struct loop *loop);

/* "load", "store" or "load and store". */
const char *stream_use_name(const struct memory_stream *stream);

/* A stream that stays in one place is a variable, and says nothing of the loop's way. */
#define loop_for_each_moving_stream(stream, loop)     \
	vector_for_each(stream, &(loop)->streams)     \
		if (stream->motion == MOTION_FIXED) { \
		} else

/* Appends "AVX2, 256 bits, f32; 64 trips". */
void loop_describe_work(struct buffer *out, const struct loop *loop);

/* Appends its summary as a few lines, each of which starts with @indent spaces. */
void loop_describe(struct buffer *out, const struct loop *loop, u64 function_samples,
		   size_t indent);
