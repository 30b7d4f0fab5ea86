#include "lib/render/loop_view.h"

#include <inttypes.h>

#include "lib/base/number.h"

bool loop_is_shown(const struct loop *loop)
{
	return loop->number && loop->flow.steps.nr && (loop->samples || loop->remainder_samples);
}

const char *loop_role_name(const struct loop *loop)
{
	static const char *const names[] = { [ROLE_VECTOR_BODY] = "vector body",
					     [ROLE_REMAINDER] = "remainder",
					     [ROLE_FALLBACK] = "fallback" };

	return names[loop->role];
}

const char *stream_use_name(const struct memory_stream *stream)
{
	return !stream->writes ? "load" : stream->reads ? "load and store" : "store";
}

static void add_count(struct buffer *out, const char *before, u64 count, const char *noun)
{
	buffer_printf(out, "%s%" PRIu64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void describe_place(struct buffer *out, const struct loop *loop, u64 function_samples)
{
	const struct source_line *line = flow_loop_line(loop->graph, loop->number);

	buffer_printf(out, "loop 0x%" PRIx64, flow_loop_address(loop->graph, loop->number));
	if (line->path)
		buffer_printf(out, " at %s:%u", line->name, line->line);
	buffer_add_string(out, ": ");
	buffer_add_percent(out, percent_of(loop->samples, function_samples), 0);
	buffer_add_string(out, " of the function");
	if (loop_is_innermost(loop))
		return;
	buffer_add_string(out, ", ");
	buffer_add_percent(out, percent_of(loop->own_samples, function_samples), 0);
	buffer_add_string(out, " outside its inner loops");
}

void loop_describe_work(struct buffer *out, const struct loop *loop)
{
	const struct trip_count *trips = &loop->trips;
	/* What an outer loop copies says nothing of its work. */
	const bool has_own = loop_is_innermost(loop) || loop->mix.arithmetic;

	buffer_add_string(out, !has_own	 ? "outer loop" :
			       loop->isa ? insn_isa_name(loop->isa) :
					   "no vectors");
	if (has_own && loop->width > WIDTH_FPU)
		buffer_printf(out, ", %s%s", insn_width_name(loop->width),
			      loop->bits && loop->width != WIDTH_TILE ? " bits" : "");
	if (has_own && loop->lanes)
		buffer_printf(out, ", %s", lane_type_name(loop->lanes));
	if (!trips->usual)
		return;
	add_count(out, trips->is_exact ? "; " : "; about ", trips->usual, "trip");
	if (trips->is_exact && trips->least != trips->most)
		buffer_printf(out, " (%" PRIu64 " to %" PRIu64 ")", trips->least, trips->most);
}

static void describe_mix(struct buffer *out, const struct insn_mix *mix)
{
	add_count(out, "", mix->instructions, "instruction");
	buffer_printf(out, ": %u arithmetic", mix->arithmetic);
	add_count(out, ", ", mix->loads, "load");
	add_count(out, ", ", mix->stores, "store");
	add_count(out, ", ", mix->shuffles, "shuffle");
}

static bool look_alike(const struct memory_stream *a, const struct memory_stream *b)
{
	return a->reads == b->reads && a->writes == b->writes && a->motion == b->motion &&
	       a->has_stride == b->has_stride && (!a->has_stride || a->stride == b->stride);
}

static void describe_strides(struct buffer *out, const struct loop *loop)
{
	const char *separator = " ";

	buffer_add_string(out, "strides in bytes:");
	loop_for_each_moving_stream(stream, loop) {
		size_t nr = 0;
		bool is_first = true;

		vector_for_each(other, &loop->streams) {
			nr += look_alike(stream, other);
			is_first &= other >= stream || !look_alike(stream, other);
		}
		if (!is_first)
			continue;
		buffer_printf(out, "%s%s ", separator, stream_use_name(stream));
		if (stream->has_stride)
			buffer_add_signed(out, stream->stride, 0);
		else
			buffer_add_string(out, stream->motion == MOTION_STEADY ? "unknown" :
										 "irregular");
		if (nr > 1)
			buffer_printf(out, " (%zu)", nr);
		separator = ", ";
	}
	buffer_add_string(out, *separator == ',' ? "" : " none");
}

static void describe_dependences(struct buffer *out, const struct loop *loop)
{
	const char *separator = " ";

	buffer_add_string(out, "carries:");
	for_each_bit(kind, loop_dependence_kinds(loop)) {
		const size_t nr = loop_count_dependences(loop, kind);

		buffer_printf(out, "%s%s", separator, dependence_name(kind));
		if (nr > 1)
			buffer_printf(out, " (%zu)", nr);
		separator = ", ";
	}
	buffer_add_string(out, loop->dependences.nr ? "" : " nothing");
}

static void describe_role(struct buffer *out, const struct loop *loop, u64 function_samples)
{
	if (loop->vector_body) {
		buffer_printf(out, "%s of the vector loop 0x%" PRIx64, loop_role_name(loop),
			      flow_loop_address(loop->graph, loop->vector_body->number));
		return;
	}
	buffer_add_string(out, "vector body; its remainder has ");
	buffer_add_percent(out, percent_of(loop->remainder_samples, function_samples), 0);
}

static void begin_line(struct buffer *out, size_t indent)
{
	buffer_add_char(out, '\n');
	buffer_add_repeated(out, ' ', indent + 2);
}

void loop_describe(struct buffer *out, const struct loop *loop, u64 function_samples, size_t indent)
{
	buffer_add_repeated(out, ' ', indent);
	describe_place(out, loop, function_samples);
	begin_line(out, indent);
	loop_describe_work(out, loop);
	begin_line(out, indent);
	describe_mix(out, &loop->mix);
	begin_line(out, indent);
	describe_strides(out, loop);
	if (loop_knows_dependences(loop)) {
		begin_line(out, indent);
		describe_dependences(out, loop);
	}
	if (loop->role) {
		begin_line(out, indent);
		describe_role(out, loop, function_samples);
	}
}
