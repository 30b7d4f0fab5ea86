#include "lib/render/json/annotation_json.h"

#include "lib/render/annotation_view.h"
#include "lib/render/json/loop_json.h"
#include "lib/render/json/regs_json.h"
#include "lib/render/loop_view.h"

struct json_object *lane_stats_json(const struct lane_stats *stats)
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

static struct json_object *indices_json(const struct index_stats *stats)
{
	struct json_object *object = json_object_new_object(), *first;

	json_set_text(object, "pattern", index_pattern_name(index_pattern_usual(stats->patterns)));
	first = json_set_array(object, "example");
	for (unsigned int i = 0; i < stats->nr; i++)
		json_append(first, json_object_new_int64(stats->first[i]));
	return object;
}

static struct json_object *insn_json(const struct annotated_function *function,
				     const struct annotated_insn *insn)
{
	struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};

	json_set_address(object, "address", insn->address);
	annotated_insn_format(&text, function, insn, 0);
	json_set_text(object, "instruction", buffer_string(&text));
	text.size = 0;
	source_line_add(&text, insn->line);
	json_set_text(object, "srcline", buffer_string(&text));
	json_set_u64(object, "samples", insn->samples);
	json_set_u64(object, "period", insn->period);
	if (function->survey)
		json_set_u64(object, "culprit_samples", insn->blamed);
	if (lane_stats_total(&insn->lanes))
		json_set(object, "lanes", lane_stats_json(&insn->lanes));
	if (insn->indices.nr)
		json_set(object, "indices", indices_json(&insn->indices));
	if (insn->step && insn->step->effects.memory.size && insn->insn.kind != INSN_GATHER)
		json_set(object, "access", access_json(insn->step, insn->facts));
	return object;
}

static struct json_object *function_json(const struct annotated_function *function)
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
	struct json_object *object = function_json(function);
	struct json_object *insns = json_set_array(object, "instructions");
	struct json_object *loops = json_set_array(object, "loops");

	vector_for_each(insn, &function->insns)
		json_append(insns, insn_json(function, insn));
	for (size_t i = function->survey ? function->survey->nr : 0; i--;) {
		if (loop_is_shown(&function->survey->items[i]))
			json_append(loops, loop_json(&function->survey->items[i]));
	}
	return object;
}
