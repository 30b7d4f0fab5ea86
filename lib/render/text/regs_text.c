#include "lib/render/text/regs_text.h"

#include "lib/base/number.h"

enum {
	PERF_NAME_COLUMNS = 5
};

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
	out = type ? add_lanes(out, reg, type) : register_hex(out, reg);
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

/* One for each qword. Before the SIMD interface, all of a register's had the same name. */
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
			if (reg->kind == REGISTER_VECTOR || reg->qwords > 1)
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
		char *end = buffer_reserve(out, REG_TOKEN_MAX);

		if (!end)
			return;
		end = tokens->lanes.as_perf ?
			      add_perf_tokens(end, reg, regs->abi) :
			      add_token(end, reg, reg_tokens_type(tokens, reg, insn));
		out->size = end - out->data;
	}
}
