#include "lib/render/text/regs_text.h"

#include <inttypes.h>

#include "lib/base/number.h"

enum {
	PERF_NAME_COLUMNS = 5
};

/* Those that are not active are in parentheses. */
static char *add_lanes(char *out, struct lanes lanes)
{
	out = stpcpy(out, lane_type_name(lanes.type));
	for (unsigned int i = 0; i < lanes.nr; i++) {
		const bool is_active = lane_set_has(&lanes.active, i);

		*out++ = i ? ',' : '[';
		if (!is_active)
			*out++ = '(';
		out = (lane_is_hex(lanes.type) ? lane_format_hex : lane_format)(
			out, lane_bits(lanes.data, lanes.type, i), lanes.type);
		if (!is_active)
			*out++ = ')';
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
	out = type ? add_lanes(out, lanes_all_active(reg->data, type,
						     reg->qwords * sizeof(u64) / lane_size(type))) :
		     register_hex(out, reg);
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

static void add_operand(struct buffer *out, const struct decoded_operand *operand)
{
	char *end;

	buffer_printf(out, " %s:%s", operand->role, operand->name);
	if (operand->has_address)
		buffer_printf(out, "@0x%" PRIx64, operand->address);
	end = operand->lanes.data ? buffer_reserve(out, REG_TOKEN_MAX) : NULL;
	if (end)
		out->size = add_lanes(mempcpy(end, ":", 1), operand->lanes) - out->data;
}

void decoded_add(struct buffer *out, const struct decoded_insn *decoded)
{
	const struct insn *insn = &decoded->insn;

	if (!insn->length)
		return;
	buffer_printf(out, " isa:%s width:%s loop:", insn->isa ? insn_isa_name(insn->isa) : "-",
		      insn_width_name(insn_width(insn)));
	if (decoded->loop_line)
		buffer_printf(out, "0x%" PRIx64, decoded->loop);
	else
		buffer_add_char(out, '-');
	for (unsigned int i = 0; i < decoded->nr_operands; i++)
		add_operand(out, &decoded->operands[i]);
	buffer_printf(out, " decoded: %s", decoded->text);
}
