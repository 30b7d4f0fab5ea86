/* What unwinding and naming need to know about one kind of binary. */
#pragma once

#include "arch/arch.h"

enum {
	ABI_MAX_REGS = 48 /* DWARF numbers that unwind rules may use are below this */
};

/* A frame of a sample's user stack. Each step turns it into its caller's. */
struct unwinder {
	const struct abi *abi;
	struct byte_span dump;
	u64 dump_start;
	u64 known;		/* a bit for each of the next */
	u64 regs[ABI_MAX_REGS]; /* by DWARF number */
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_OFF_THE_DUMP,
	UNWIND_FAILED,
};

struct plt_entry {
	u64 address;
	const u8 *code;
	size_t size; /* up to the end of the section */
	u64 got;     /* the address of .got.plt */
};

struct abi {
	u16 elf_machine;
	u8 word_size;

	/* By DWARF number: the register's bit in sample_regs_user. */
	u8 sample_regs[ABI_MAX_REGS];
	u8 nr_regs;
	/* DWARF numbers. */
	u8 sp;
	u8 fp;
	u8 ip;

	/* For code with no rule: that which has not touched the stack, or keeps a frame pointer. */
	enum unwind_result (*step_from_entry)(struct unwinder *unwinder);
	enum unwind_result (*step_by_frame_pointer)(struct unwinder *unwinder);

	struct byte_span syscall; /* the instruction */

	u8 plt_alignment; /* of the entries, whichever linker made them */
	u8 plt_max_entry_size;
	/* The address of the GOT slot that @entry jumps through; 0 if no entry starts there. */
	u64 (*plt_slot)(const struct plt_entry *entry);
};

/* False if the dump does not hold it. */
static inline bool unwinder_read_word(const struct unwinder *unwinder, u64 address, u64 *ret)
{
	u64 offset = address - unwinder->dump_start;
	size_t size = unwinder->abi->word_size;

	if (offset >= unwinder->dump.size || unwinder->dump.size - offset < size)
		return false;
	*ret = size == 8 ? *(const unaligned_u64 *)(unwinder->dump.data + offset) :
			   *(const unaligned_u32 *)(unwinder->dump.data + offset);
	return true;
}
