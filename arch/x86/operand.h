/* Where the vector instructions at and just before an IP read memory. Async-signal-safe. */
#pragma once

#include <Zydis/Decoder.h>

#include "arch/x86/regs.h"

enum {
	X86_PAGE_SIZE = 4096,
	X86_USER_CS_64 = 0x33, /* the code segment of a 64-bit program */
};

/* The agent loads Zydis privately, so it is called through a pointer. */
struct operand_decoder {
	ZydisDecoder zydis;
	typeof(ZydisDecoderDecodeFull) *decode;
};

struct memory_operand {
	int insn_offset; /* where its instruction starts, from the IP */
	u32 size;
	u64 address;
};

/*
 * @code has @size bytes, @before of them ahead of the IP; @gprs are by enum x86_reg. Code cannot
 * be decoded backwards, so this offers every instruction that would end at the IP, and leaves the
 * choice to a reader that knows the function. Where such an instruction overwrote an input, it also
 * offers the load of that input just before. Returns how many it put in @ret.
 */
unsigned int find_memory_operands(const struct operand_decoder *decoder, const u64 *gprs,
				  const u8 *code, unsigned int size, unsigned int before,
				  struct memory_operand *ret, unsigned int max);
