#include "lib/render/json/regs_json.h"

enum {
	LANE_TEXT_MAX = DIGITS_MAX + 4
};

/* In the manner of lib/base/digits.h. */
static char *lane_json(char *out, u64 bits, enum lane_type type)
{
	const enum lane_class class = lane_classify(bits, type);

	/* Parsers take -0 for an integer, and lose its sign. */
	if (class == LANE_ZERO && bits)
		return mempcpy(out, "-0.0", 4);
	if (!lane_is_hex(type) && class < LANE_INF)
		return lane_format(out, bits, type);
	*out++ = '"';
	out = lane_is_hex(type) ? lane_format_hex(mempcpy(out, "0x", 2), bits, type) :
				  lane_format(out, bits, type);
	*out++ = '"';
	return out;
}

struct json_object *json_lane(u64 bits, enum lane_type type)
{
	char text[LANE_TEXT_MAX], *end = lane_json(text, bits, type);

	*end = '\0';
	return *text == '"' ? json_object_new_string_len(text + 1, (int)(end - text) - 2) :
			      json_object_new_double_s(lane_value(bits, type), text);
}

struct json_object *json_lanes(const void *vector, enum lane_type type, unsigned int nr_lanes)
{
	struct json_object *lanes = json_object_new_array_ext(nr_lanes);

	for (unsigned int i = 0; i < nr_lanes; i++)
		json_append(lanes, json_lane(lane_bits(vector, type, i), type));
	return lanes;
}

void stream_lanes(struct buffer *out, const char *key, const void *vector, enum lane_type type,
		  unsigned int nr_lanes)
{
	char *end;

	stream_raw(out, key, "[");
	end = buffer_reserve(out, (size_t)(nr_lanes + 1) * LANE_TEXT_MAX);
	if (!end)
		return;
	for (unsigned int i = 0; i < nr_lanes; i++) {
		if (i)
			*end++ = ',';
		end = lane_json(end, lane_bits(vector, type, i), type);
	}
	*end++ = ']';
	out->size = end - out->data;
}

static void stream_register(struct buffer *out, const struct register_value *reg,
			    enum lane_type type)
{
	char *end;

	stream_key(out, NULL);
	end = buffer_reserve(out, REG_TOKEN_MAX);
	if (!end)
		return;
	end = register_name(mempcpy(end, "\"", 1), reg);
	/* Keys must differ. */
	if (*reg->stem == *UNKNOWN_REG_NAME && !strcmp(reg->stem, UNKNOWN_REG_NAME))
		end = digits_u64(end, reg->number);
	if (type)
		end = stpcpy(stpcpy(end, "\":{\"type\":\""), lane_type_name(type));
	else
		end = register_hex(mempcpy(end, "\":\"", 3), reg);
	*end++ = '"';
	out->size = end - out->data;
	if (!type)
		return;
	stream_lanes(out, "lanes", reg->data, type, reg->qwords * sizeof(u64) / lane_size(type));
	buffer_add_char(out, '}');
}

void stream_registers(struct buffer *out, const char *key, const struct reg_tokens *tokens,
		      const struct sample *sample, const struct sample_regs *regs,
		      const struct insn *insn)
{
	struct register_list list;

	stream_raw(out, key, regs->abi ? "{" : "null");
	if (!regs->abi)
		return;
	registers_list(tokens->arch, tokens->shown, sample, regs, &list);
	for (const struct register_value *reg = list.items; reg < list.items + list.nr; reg++)
		stream_register(out, reg, reg_tokens_type(tokens, reg, insn));
	buffer_add_char(out, '}');
}
