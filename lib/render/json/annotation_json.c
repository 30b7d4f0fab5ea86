#include "lib/render/json/annotation_json.h"

#include <inttypes.h>

#include "lib/render/annotation_view.h"
#include "lib/render/json/regs_json.h"

static struct json_object *lanes_json(const struct lane_stats *stats)
{
	struct json_object *object = json_object_new_object();

	json_set_text(object, "type", lane_type_name(stats->type));
	json_set_u64(object, "total", lane_stats_total(stats));
	for (enum lane_class class = LANE_ZERO; stats->type && class < NR_LANE_CLASSES; class ++)
		json_set_u64(object, lane_class_name(class), stats->classes[class]);
	json_set_u64(object, "inactive", stats->inactive);
	if (stats->has_range) {
		json_set(object, "min", json_lane(stats->min, stats->type));
		json_set(object, "max", json_lane(stats->max, stats->type));
	}
	return object;
}

struct json_object *annotated_insn_json(const struct annotated_function *function,
					const struct annotated_insn *insn, size_t max_name_size)
{
	struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};

	buffer_printf(&text, "0x%" PRIx64, insn->address);
	json_set_text(object, "address", buffer_string(&text));
	text.size = 0;
	annotated_insn_format(&text, function, insn, max_name_size);
	json_set_text(object, "instruction", buffer_string(&text));
	text.size = 0;
	if (insn->line->path)
		buffer_printf(&text, "%s:%u", insn->line->name, insn->line->line);
	json_set_text(object, "srcline", buffer_string(&text));
	json_set_u64(object, "samples", insn->samples);
	if (lane_stats_total(&insn->lanes))
		json_set(object, "lanes", lanes_json(&insn->lanes));
	return object;
}

struct json_object *annotated_function_json(const struct annotated_function *function)
{
	struct json_object *object = json_object_new_object();
	char label[FUNCTION_LABEL_MAX];

	json_set_text(object, "sym", function_label(function->location, label));
	json_set_text(object, "dso", function->location->dso->name);
	json_set_u64(object, "samples", function->samples);
	json_set_real(object, "percent", function->percent);
	return object;
}

struct json_object *annotation_json(const struct annotated_function *function)
{
	struct json_object *object = annotated_function_json(function);
	struct json_object *insns = json_set_array(object, "instructions");

	vector_for_each(insn, &function->insns)
		json_append(insns, annotated_insn_json(function, insn, 0));
	return object;
}
