/* What the first bytes of an instruction rule out, at a fraction of the cost of decoding it. */
#include "arch/x86/decode.h"

static bool is_vex_evex_or_rex2(u8 byte)
{
	return byte == 0xc4 || byte == 0xc5 || byte == 0x62 || byte == 0xd5;
}

/* Of the opcodes after 0f, less the branches, bit tests, conditional moves and the like. */
static bool is_vector_opcode(u8 opcode)
{
	const u16 rows = 0xf0ee;

	return rows >> (opcode >> 4) & 1 && (opcode & 0xf8) != 0x18;
}

/* The commonest: copies, unpacks and the exclusive ors that clear a register. */
static bool is_move_opcode(u8 opcode)
{
	static const u8 moves[] = { 0x57, 0x6c, 0x6e, 0x6f, 0x70, 0x7e, 0x7f, 0xd6, 0xef };

	return opcode < 0x2a || memchr(moves, opcode, sizeof(moves));
}

bool x86_may_start_with_vector(struct byte_span code)
{
	size_t at = 0;

	while (at < min(code.size, INSN_MAX_LENGTH) && x86_is_prefix(code.data[at]))
		at++;
	if (at + 1 >= code.size)
		return false;
	if (code.data[at] == 0x0f)
		return is_vector_opcode(code.data[at + 1]);
	return is_vex_evex_or_rex2(code.data[at]) || (code.data[at] & 0xf8) == 0xd8;
}

static bool may_end_with(struct byte_span code, bool is_32bit, bool or_work_and_move)
{
	const size_t shortest = 3, longest = 12; /* from the 0f, VEX or EVEX on */

	for (size_t length = shortest; length <= min(code.size, longest); length++) {
		struct byte_span tail = { code.data + code.size - length, length };
		u8 opcode = tail.data[1];
		struct insn insn;

		/* Some of these decode only with the prefix that comes before them. */
		if (tail.data[0] == 0x0f && is_vector_opcode(opcode) && !is_move_opcode(opcode) &&
		    (!x86_insn_set.decode_flow(tail, is_32bit, &insn) || insn.length == length))
			return true;
		if (is_vex_evex_or_rex2(tail.data[0]) &&
		    x86_insn_set.decode_flow(tail, is_32bit, &insn) && insn.length == length)
			return true;
		if (!or_work_and_move || tail.data[0] != 0x0f || !is_move_opcode(opcode))
			continue;
		/* The move may have a mandatory prefix and a REX. */
		for (size_t move = length; move <= min(code.size, length + 2); move++) {
			if (may_end_with((struct byte_span){ code.data, code.size - move },
					 is_32bit, false))
				return true;
		}
	}
	return false;
}

bool x86_may_end_with_work(struct byte_span code, bool is_32bit)
{
	return may_end_with(code, is_32bit, true);
}
