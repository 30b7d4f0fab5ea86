/* What unwinding and naming need to know about one kind of binary. */
#pragma once

#include "arch/arch.h"

enum {
	ABI_MAX_REGS = 48,	 /* DWARF numbers that unwind rules may use are below this */
	LARGEST_DUMP = 60 << 10, /* of a stack, in a record of 64 KiB that also holds registers */
};

/* A frame of a sample's user stack. Each step turns it into its caller's. */
struct unwinder {
	const struct abi *abi;
	struct byte_span dump;
	u64 dump_start;
	struct stack_words far; /* what is known of the stack beyond the dump */
	u64 known;		/* a bit for each of the next */
	u64 regs[ABI_MAX_REGS]; /* by DWARF number */
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_OFF_THE_DUMP,
	UNWIND_OUT_OF_REACH, /* of any dump */
	UNWIND_FAILED,
};

/* Where control goes after an instruction. */
enum effect_path {
	PATH_NEXT,
	PATH_BRANCH, /* to the target or to the next */
	PATH_JUMP,
	PATH_CALL,	/* and back to the next, with the stack as it was */
	PATH_RETURN,	/* to the address on top of the stack */
	PATH_TAIL_CALL, /* the same, by way of a function that the code does not name */
	PATH_INDIRECT,	/* by a jump table, or as a tail call */
	PATH_UNKNOWN,
	PATH_TRAP,
} __attribute__((packed));

enum move_kind {
	MOVE_SET,   /* reg = base + offset */
	MOVE_LOAD,  /* reg = the word at base + offset */
	MOVE_STORE, /* the word at base + offset = reg */
	MOVE_SPOIL, /* so many bytes at base + offset = who knows what */
} __attribute__((packed));

/* Registers go by DWARF number. The IP's is for a value on its way. */
struct value_move {
	enum move_kind kind;
	u8 reg;
	u8 base;
	u8 size;
	s32 offset;
};

/* What an instruction does that matters to a frame. */
struct insn_effects {
	u8 length;
	enum effect_path path;
	bool is_padding; /* or the mark of a function's start */
	u8 nr_moves;
	s32 target;   /* from the instruction's start; 0 if it has none */
	u64 clobbers; /* the registers that get some other value, after the moves */
	struct value_move moves[3];
};

enum call_kind {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT,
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
	u64 preserved; /* a bit for each register that a function leaves as it found it */

	/* False if @code does not start with an instruction. */
	bool (*effects)(const struct abi *abi, struct byte_span code, struct insn_effects *ret);
	/* The call that @code ends in. A direct one's target is given from that end. */
	enum call_kind (*call_at_end)(struct byte_span code, s32 *ret_target);

	/* For code with no rule: that which has not touched the stack, or keeps a frame pointer. */
	enum unwind_result (*step_from_entry)(struct unwinder *unwinder);
	enum unwind_result (*step_by_frame_pointer)(struct unwinder *unwinder);

	struct byte_span syscall; /* the instruction */

	u8 plt_alignment; /* of the entries, whichever linker made them */
	u8 plt_max_entry_size;
	/* The address of the GOT slot that @entry jumps through; 0 if no entry starts there. */
	u64 (*plt_slot)(const struct plt_entry *entry);
};

static inline bool effects_move_sp(const struct abi *abi, const struct insn_effects *effects)
{
	for (size_t i = 0; i < effects->nr_moves; i++) {
		if (effects->moves[i].kind <= MOVE_LOAD && effects->moves[i].reg == abi->sp)
			return true;
	}
	return effects->clobbers & BIT(abi->sp);
}

/* False if the sample does not hold it. */
static inline bool unwinder_read_word(const struct unwinder *unwinder, u64 address, u64 *ret)
{
	u64 offset = address - unwinder->dump_start;
	size_t size = unwinder->abi->word_size;

	if (offset >= unwinder->dump.size || unwinder->dump.size - offset < size)
		return stack_words_find(&unwinder->far, offset, ret);
	*ret = size == 8 ? *(const unaligned_u64 *)(unwinder->dump.data + offset) :
			   *(const unaligned_u32 *)(unwinder->dump.data + offset);
	return true;
}

/* Why the sample does not hold the word at @address, which should point to code or the stack. */
static inline enum unwind_result unwinder_miss(const struct unwinder *unwinder, u64 address)
{
	u64 offset = address - unwinder->dump_start;

	if (offset < unwinder->far.reach)
		return UNWIND_FAILED;
	return offset < LARGEST_DUMP ? UNWIND_OFF_THE_DUMP : UNWIND_OUT_OF_REACH;
}
