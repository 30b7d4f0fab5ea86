/* Searching for a few opcodes is a hundred times faster than decoding a large library. */
#include "arch/x86/decode.h"

enum {
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_LEA = 0x8d,
};

static bool is_relative_to_ip(u8 modrm)
{
	return (modrm & 0xc7) == 0x05;
}

static struct error *visit_opcode(struct byte_span code, u64 address, u8 opcode,
				  code_reference_fn *visit, void *context)
{
	const bool is_call = opcode == OPCODE_CALL;
	const size_t length = (is_call ? 1 : 2) + sizeof(s32);

	for (size_t at = 0; at + length <= code.size; at++) {
		const u8 *found = memchr(code.data + at, opcode, code.size - length + 1 - at);
		s32 distance;

		if (!found)
			break;
		at = found - code.data;
		distance = *(const unaligned_u32 *)(found + length - sizeof(s32));
		if (is_call || is_relative_to_ip(found[1]))
			TRY(visit(&(struct code_reference){ address + at,
							    address + at + length + distance,
							    is_call },
				  context));
	}
	return NULL;
}

/* Many instructions can hold an address. By chance, few are both of this code and aligned. */
static struct error *visit_immediates(struct byte_span code, u64 address, code_reference_fn *visit,
				      void *context)
{
	for (size_t at = 0; at + sizeof(u32) <= code.size; at++) {
		u32 value = *(const unaligned_u32 *)(code.data + at);

		if (value - address < code.size && !(value % FUNCTION_ALIGNMENT))
			TRY(visit(&(struct code_reference){ address + at, value, false }, context));
	}
	return NULL;
}

struct error *x86_visit_references(const struct linked_code *code, code_reference_fn *visit,
				   void *context)
{
	TRY(visit_opcode(code->bytes, code->address, OPCODE_CALL, visit, context));
	if (code->is_fixed)
		TRY(visit_immediates(code->bytes, code->address, visit, context));
	/* 32-bit code has no addresses relative to the IP. */
	return code->is_32bit ?
		       NULL :
		       visit_opcode(code->bytes, code->address, OPCODE_LEA, visit, context);
}

/* A call, a jump, a conditional one, or an operand relative to the IP. */
static bool precedes_distance(const u8 *before)
{
	return before[1] == OPCODE_CALL || before[1] == OPCODE_JUMP ||
	       (before[0] == 0x0f && (before[1] & 0xf0) == 0x80) || is_relative_to_ip(before[1]);
}

struct error *x86_visit_mentions(const struct linked_code *code,
				 const bool filter[MENTION_FILTER_SIZE], mention_fn *visit,
				 void *context)
{
	const u8 *bytes = code->bytes.data;
	const bool is_fixed = code->is_fixed;
	const u64 start = code->address;

	for (size_t at = 2, size = code->bytes.size; at + sizeof(s32) <= size; at++) {
		u32 value = *(const unaligned_u32 *)(bytes + at);
		u64 target = start + at + sizeof(s32) + (s32)value;

		if (filter[target % MENTION_FILTER_SIZE] && precedes_distance(bytes + at - 2))
			TRY(visit(start + at, target, context));
		if (is_fixed && filter[value % MENTION_FILTER_SIZE])
			TRY(visit(start + at, value, context));
	}
	return NULL;
}
