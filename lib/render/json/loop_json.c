#include "lib/render/json/loop_json.h"

#include "lib/render/loop_view.h"
#include "lib/symbol/function.h"

static void set_stride(struct json_object *object, const struct memory_stream *stream)
{
	json_set_bool(object, "regular", stream && stream->motion != MOTION_IRREGULAR);
	if (stream && stream->has_stride)
		json_set_s64(object, "stride", stream->stride);
}

struct json_object *access_json(const struct step *step, const struct step_facts *facts)
{
	struct json_object *object = json_object_new_object();

	json_set_u64(object, "size", step->effects.memory.size);
	set_stride(object, facts->stream);
	json_set_u64(object, "addresses", facts->nr_addresses);
	if (facts->nr_addresses) {
		json_set_address(object, "example", facts->address);
		json_set_u64(object, "aligned", facts->nr_aligned);
		json_set_real(object, "split_percent", 100 * facts->split_share);
	}
	return object;
}

static void set_mix(struct json_object *loop, const struct insn_mix *mix)
{
	struct json_object *object = json_set_object(loop, "mix");

	json_set_u64(object, "instructions", mix->instructions);
	json_set_u64(object, "arithmetic", mix->arithmetic);
	json_set_u64(object, "loads", mix->loads);
	json_set_u64(object, "stores", mix->stores);
	json_set_u64(object, "shuffles", mix->shuffles);
}

static void set_streams(struct json_object *object, const struct loop *loop)
{
	struct json_object *list = json_set_array(object, "streams");

	loop_for_each_moving_stream(stream, loop) {
		struct json_object *item = json_append(list, json_object_new_object());

		json_set_text(item, "use", stream_use_name(stream));
		json_set_u64(item, "bytes", stream->bytes);
		set_stride(item, stream);
	}
}

static void set_dependences(struct json_object *object, const struct loop *loop)
{
	struct json_object *list = json_set_array(object, "carries");

	vector_for_each(dependence, &loop->dependences) {
		struct json_object *item = json_append(list, json_object_new_object());

		json_set_text(item, "kind", dependence_name(dependence->kind));
		json_set_address(item, "address", loop->flow.steps.items[dependence->step].address);
	}
}

static void set_trips(struct json_object *loop, const struct trip_count *trips)
{
	struct json_object *object = json_set_object(loop, "trips");

	json_set_u64(object, "usual", trips->usual);
	json_set_bool(object, "exact", trips->is_exact);
	if (trips->is_exact) {
		json_set_u64(object, "min", trips->least);
		json_set_u64(object, "max", trips->most);
	}
}

struct json_object *loop_json(const struct loop *loop)
{
	const struct source_line *line = flow_loop_line(loop->graph, loop->number);
	struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};

	json_set_address(object, "address", flow_loop_address(loop->graph, loop->number));
	if (loop_parent(loop))
		json_set_address(object, "parent",
				 flow_loop_address(loop->graph, loop_parent(loop)));
	source_line_add(&text, line);
	json_set_text(object, "srcline", buffer_string(&text));
	json_set_u64(object, "samples", loop->samples);
	json_set_u64(object, "own_samples", loop->own_samples);
	json_set_text(object, "isa", insn_isa_name(loop->isa));
	json_set_text(object, "width", insn_width_name(loop->width));
	json_set_text(object, "lanes", loop->lanes ? lane_type_name(loop->lanes) : "-");
	set_mix(object, &loop->mix);
	set_streams(object, loop);
	if (loop_knows_dependences(loop))
		set_dependences(object, loop);
	if (loop->trips.usual)
		set_trips(object, &loop->trips);
	if (loop->role)
		json_set_text(object, "role", loop_role_name(loop));
	if (loop->vector_body)
		json_set_address(object, "vector_body",
				 flow_loop_address(loop->graph, loop->vector_body->number));
	if (loop->role == ROLE_VECTOR_BODY)
		json_set_u64(object, "remainder_samples", loop->remainder_samples);
	return object;
}
