#include "lib/render/reg_tokens.h"

#include <math.h>

#include "lib/base/digits.h"
#include "lib/base/number.h"
#include "lib/base/text.h"

enum {
	PERF_NAME_COLUMNS = 5,
	/* The longest are 32 lanes of f16, and 8 of perf's tokens. */
	TOKEN_MAX = 32 * DIGITS_MAX,
};

struct error *lane_choice_parse(const char *text, struct lane_choice *ret)
{
	__cleanup_free char *copy = strdup(text);
	const char *name;

	if (!copy)
		return &error_no_memory;
	name = text_trim(copy);
	*ret = (struct lane_choice){ .automatic = !strcasecmp(name, "auto"),
				     .as_perf = !strcasecmp(name, "perf") };
	if (ret->automatic || ret->as_perf)
		return NULL;
	for (; ret->type < NR_LANE_TYPES; ret->type++) {
		if (!strcasecmp(name, lane_type_name(ret->type)))
			return NULL;
	}
	return error_new(ERROR_USAGE,
			 "unknown lane type '%s'; use " LANE_TYPE_NAMES ", auto or perf", text);
}

static enum lane_type type_of(const struct reg_tokens *tokens, const struct register_value *reg,
			      const struct insn *insn)
{
	if (reg->kind != REGISTER_VECTOR)
		return LANE_NONE;
	if (tokens->lanes.automatic && insn)
		return insn_vector_type(insn, reg->number);
	return tokens->lanes.type;
}

static char *add_hex(char *out, const struct register_value *reg)
{
	out = mempcpy(out, "0x", 2);
	if (reg->kind != REGISTER_VECTOR)
		return digits_hex(out, *reg->data);
	for (unsigned int i = reg->qwords; i--;)
		out = digits_hex64(out, reg->data[i]);
	return out;
}

static char *add_lanes(char *out, const struct register_value *reg, enum lane_type type)
{
	out = stpcpy(out, lane_type_name(type));
	for (unsigned int i = 0; i < reg->qwords * sizeof(u64) / lane_size(type); i++) {
		*out++ = i ? ',' : '[';
		out = lane_format(out, lane_bits(reg->data, type, i), type);
	}
	*out++ = ']';
	return out;
}

static char *add_padding(char *out, const char *name)
{
	size_t size = strlen(name);

	memset(out, ' ', PERF_NAME_COLUMNS);
	return size < PERF_NAME_COLUMNS ? out + PERF_NAME_COLUMNS - size : out;
}

static char *add_token(char *out, const struct register_value *reg, enum lane_type type)
{
	if (reg->kind == REGISTER_GENERAL)
		out = add_padding(out, reg->stem);
	out = register_name(out, reg);
	*out++ = ':';
	out = type ? add_lanes(out, reg, type) : add_hex(out, reg);
	*out++ = ' ';
	return out;
}

static char *add_index(char *out, unsigned int index)
{
	*out++ = '[';
	out = digits_u64(out, index);
	*out++ = ']';
	return out;
}

/* One for each qword. Before the SIMD interface, both halves of an XMM had the same name. */
static char *add_perf_tokens(char *out, const struct register_value *reg, u64 abi)
{
	for (unsigned int i = 0; reg->kind != REGISTER_FP_CONTROL && i < reg->qwords; i++) {
		char name[REGISTER_NAME_MAX];

		if (reg->kind == REGISTER_GENERAL || !(abi & REGS_ABI_SIMD)) {
			*register_name(name, reg) = '\0';
			out = stpcpy(add_padding(out, name), name);
		} else {
			out = add_index(stpcpy(add_padding(out, reg->stem), reg->stem),
					reg->number);
			if (reg->kind == REGISTER_VECTOR)
				out = add_index(out, i);
		}
		out = digits_hex(mempcpy(out, ":0x", 3), reg->data[i]);
		*out++ = ' ';
	}
	return out;
}

void reg_tokens_add(struct buffer *out, const struct reg_tokens *tokens,
		    const struct sample *sample, const struct sample_regs *regs,
		    const struct insn *insn)
{
	struct register_list list;

	if (!regs->abi)
		return;
	buffer_add_string(out, " ABI:");
	buffer_add_unsigned(out, regs->abi, 0);
	buffer_add_char(out, ' ');
	registers_list(tokens->arch, tokens->shown, sample, regs, &list);
	for (const struct register_value *reg = list.items; reg < list.items + list.nr; reg++) {
		char *end = buffer_reserve(out, TOKEN_MAX);

		if (!end)
			return;
		end = tokens->lanes.as_perf ? add_perf_tokens(end, reg, regs->abi) :
					      add_token(end, reg, type_of(tokens, reg, insn));
		out->size = end - out->data;
	}
}

struct json_object *json_lane(u64 bits, enum lane_type type)
{
	double value = lane_value(bits, type);
	char text[DIGITS_MAX];

	if (!type) {
		*digits_hex64(mempcpy(text, "0x", 2), bits) = '\0';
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
	char text[TOKEN_MAX];

	if (!type)
		return json_object_new_string_len(text, add_hex(text, reg) - text);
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
		char name[REGISTER_NAME_MAX];

		/* Unlike json_set(), this copies the key. */
		*register_name(name, reg) = '\0';
		json_object_object_add(object, name,
				       json_register(reg, type_of(tokens, reg, insn)));
	}
	return object;
}
