/* Where the vector instructions at and just before an IP read memory. Async-signal-safe. */
#pragma once

#include <Zydis/Decoder.h>

#include "arch/x86/registers.h"

enum {
	X86_PAGE_SIZE = 4096,
	X86_USER_CS_64 = 0x33, /* the code segment of a 64-bit program */
};

/* The agent loads Zydis privately, so it is called through a pointer. */
struct operand_decoder {
	ZydisDecoder zydis;
	typeof(ZydisDecoderDecodeFull) *decode;
};

/* An operand as its instruction spells it, whatever the registers hold. */
struct memory_operand {
	s8 insn_offset; /* where its instruction starts, from the IP */
	u8 size;
	s8 base; /* by enum x86_reg, or -1 */
	s8 index;
	u8 scale;
	s64 displacement;
};

/*
 * @code has @size bytes, @before of them ahead of the IP. Code cannot be decoded backwards, so
 * this offers every instruction that would end at the IP, and leaves the choice to a reader that
 * knows the function. Where such an instruction overwrote an input, it also offers the load of that
 * input just before. Returns how many it put in @ret.
 */
unsigned int find_memory_operands(const struct operand_decoder *decoder, const u8 *code,
				  unsigned int size, unsigned int before,
				  struct memory_operand *ret, unsigned int max);

/* @gprs are by enum x86_reg. */
static inline u64 memory_operand_address(const struct memory_operand *operand, const u64 *gprs)
{
	return (operand->base < 0 ? 0 : gprs[operand->base]) +
	       (operand->index < 0 ? 0 : gprs[operand->index] * operand->scale) +
	       operand->displacement;
}
