/* Every member is always there, so that a reader finds the columns in the first lines. */
#include "lib/render/json/decoded_json.h"

#include "lib/render/json/regs_json.h"
#include "lib/symbol/function.h"

static void stream_active(struct buffer *out, const struct lanes *lanes)
{
	stream_raw(out, "active", "[");
	for (unsigned int n = 0; n < lanes->nr; n++)
		stream_bool(out, NULL, lane_set_has(&lanes->active, n));
	buffer_add_char(out, ']');
}

static void stream_operand(struct buffer *out, const struct decoded_operand *operand)
{
	const struct lanes *lanes = &operand->lanes;

	stream_raw(out, NULL, "{");
	stream_text(out, "name", operand->name);
	stream_text(out, "role", operand->role);
	stream_text(out, "type", lanes->nr ? lane_type_name(lanes->type) : NULL);
	if (lanes->data)
		stream_lanes(out, "lanes", lanes->data, lanes->type, lanes->nr);
	else
		stream_raw(out, "lanes", "null");
	if (operand->has_active)
		stream_active(out, lanes);
	else
		stream_raw(out, "active", "null");
	if (operand->has_address)
		stream_address(out, "address", operand->address);
	else
		stream_raw(out, "address", "null");
	buffer_add_char(out, '}');
}

static void stream_loop(struct buffer *out, const struct decoded_insn *decoded)
{
	__cleanup_buffer struct buffer line = {};

	stream_raw(out, "loop", decoded->loop_line ? "{" : "null");
	if (!decoded->loop_line)
		return;
	source_line_add(&line, decoded->loop_line);
	stream_address(out, "address", decoded->loop);
	stream_text(out, "srcline", line.size ? buffer_string(&line) : NULL);
	buffer_add_char(out, '}');
}

void stream_decoded(struct buffer *out, const struct decoded_insn *decoded, u64 address)
{
	const struct insn *insn = &decoded->insn;

	stream_raw(out, "decoded", insn->length ? "{" : "null");
	if (!insn->length)
		return;
	stream_text(out, "text", decoded->text);
	stream_text(out, "mnemonic", decoded->name);
	stream_address(out, "address", address);
	stream_text(out, "isa", insn->isa ? insn_isa_name(insn->isa) : NULL);
	stream_text(out, "width", insn_width_name(insn_width(insn)));
	stream_loop(out, decoded);
	stream_raw(out, "operands", "[");
	for (unsigned int i = 0; i < decoded->nr_operands; i++)
		stream_operand(out, &decoded->operands[i]);
	buffer_add(out, "]}", 2);
}
