#include "lib/render/json/regs_json.h"

#include <math.h>

struct json_object *json_lane(u64 bits, enum lane_type type)
{
	double value = lane_value(bits, type);
	char text[DIGITS_MAX];

	if (lane_is_hex(type)) {
		*lane_format_hex(mempcpy(text, "0x", 2), bits, type) = '\0';
		return json_object_new_string(text);
	}
	*lane_format(text, bits, type) = '\0';
	if (!isfinite(value))
		return json_object_new_string(text);
	/* Parsers take -0 for an integer, and lose its sign. */
	return json_object_new_double_s(value, strcmp(text, "-0") ? text : "-0.0");
}

struct json_object *json_lanes(const void *vector, enum lane_type type, unsigned int nr_lanes)
{
	struct json_object *lanes = json_object_new_array_ext(nr_lanes);

	for (unsigned int i = 0; i < nr_lanes; i++)
		json_append(lanes, json_lane(lane_bits(vector, type, i), type));
	return lanes;
}

static struct json_object *json_register(const struct register_value *reg, enum lane_type type)
{
	struct json_object *object;
	char text[REG_TOKEN_MAX];

	if (!type)
		return json_object_new_string_len(text, register_hex(text, reg) - text);
	object = json_object_new_object();
	json_set_text(object, "type", lane_type_name(type));
	json_set(object, "lanes",
		 json_lanes(reg->data, type, reg->qwords * sizeof(u64) / lane_size(type)));
	return object;
}

struct json_object *reg_tokens_json(const struct reg_tokens *tokens, const struct sample *sample,
				    const struct sample_regs *regs, const struct insn *insn)
{
	struct json_object *object = regs->abi ? json_object_new_object() : NULL;
	struct register_list list;

	if (!object)
		return NULL;
	registers_list(tokens->arch, tokens->shown, sample, regs, &list);
	for (const struct register_value *reg = list.items; reg < list.items + list.nr; reg++) {
		char name[REGISTER_NAME_MAX + DIGITS_MAX], *end = register_name(name, reg);

		/* Keys must differ. */
		if (!strcmp(reg->stem, UNKNOWN_REG_NAME))
			end = digits_u64(end, reg->number);
		*end = '\0';
		/* Unlike json_set(), this copies the key. */
		json_object_object_add(object, name,
				       json_register(reg, reg_tokens_type(tokens, reg, insn)));
	}
	return object;
}
