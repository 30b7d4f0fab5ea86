#include "lib/render/reg_tokens.h"

#include "lib/base/text.h"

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

enum lane_type reg_tokens_type(const struct reg_tokens *tokens, const struct register_value *reg,
			       const struct insn *insn)
{
	if (reg->kind != REGISTER_VECTOR)
		return LANE_NONE;
	if (tokens->lanes.automatic && insn)
		return insn_vector_type(insn, reg->number);
	return tokens->lanes.type;
}

char *register_hex(char *out, const struct register_value *reg)
{
	unsigned int left = reg->qwords;

	out = mempcpy(out, "0x", 2);
	/* Only a vector keeps its leading zeros, so that lanes can be cut out by position. */
	if (reg->kind != REGISTER_VECTOR) {
		while (--left && !reg->data[left])
			;
		out = digits_hex(out, reg->data[left]);
	}
	while (left--)
		out = digits_hex64(out, reg->data[left]);
	return out;
}
