/* What unwinding and naming need to know about one kind of binary. */
#pragma once

#include "arch/arch.h"

enum {
	ABI_MAX_REGS = 17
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

	const char *syscall; /* the bytes of the instruction */

	/* The address of the GOT slot that @entry jumps through; 0 if no entry starts there. */
	u64 (*plt_slot)(const struct plt_entry *entry);
};
