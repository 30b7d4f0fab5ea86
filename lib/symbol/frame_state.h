/*
 * What the registers and the stack hold at one instruction, in terms of what they held at
 * an earlier one, the root. All that is known this way holds for every path between the two.
 */
#pragma once

#include "arch/abi.h"

enum {
	FRAME_MAX_REGS = 17,
	FRAME_MAX_SLOTS = 24,
	/* As for a saved register that is found through a saved stack pointer. */
	TERM_MAX_LOADS = 2,
	/* In place of a register. */
	PLACE_FROM_CFA = UINT8_MAX,
};

/*
 * A value: the origin plus the first offset, then for each load the word at that address
 * plus the next offset. All zeros is a value that is not known.
 */
struct term {
	u32 origin : 30; /* a register at the root, or the stack pointer after some instruction */
	u32 nr_loads : 2;
	s32 offsets[TERM_MAX_LOADS + 1];
};

struct frame_slot {
	struct term address;
	struct term value;
};

struct frame_state {
	struct term regs[FRAME_MAX_REGS]; /* by DWARF number */
	size_t nr_slots;
	struct frame_slot slots[FRAME_MAX_SLOTS]; /* what was stored since the root */
};

/* The registers of the caller. Its stack pointer is the CFA, and its IP the return address. */
struct caller_terms {
	struct term regs[FRAME_MAX_REGS];
};

/* Where to find a value at an instruction. */
struct value_place {
	enum {
		VALUE_LOST,
		VALUE_IN_REG,	 /* it is reg + offset */
		VALUE_IN_MEMORY, /* it is the word at reg + offset, plus the addend */
	} kind : 8;
	u32 reg : 24;
	s32 offset;
	s32 addend;
};

/* Where to find the caller's registers at an instruction, whatever the root. */
struct caller_places {
	struct value_place regs[FRAME_MAX_REGS];
};

static inline bool terms_equal(const struct term *a, const struct term *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline bool is_frame_pointer(const struct abi *abi, const struct value_place *cfa)
{
	return cfa->kind == VALUE_IN_REG && cfa->reg == abi->fp &&
	       cfa->offset == 2 * abi->word_size;
}

/* Whether both are known, and lie a constant apart. */
bool terms_related(const struct term *a, const struct term *b);

void frame_state_init(struct frame_state *state, const struct abi *abi);

/* @id tells the instruction from all others. */
void frame_state_apply(struct frame_state *state, const struct abi *abi,
		       const struct insn_effects *effects, u32 id);

/* Keeps only what holds in @other too. True if that is less than before. */
bool frame_state_meet(struct frame_state *state, const struct frame_state *other);

/* The places at a function's first instruction, and at its return. */
struct caller_places caller_places_at_entry(const struct abi *abi);

/* The CFA is unknown unless the return address was in memory at the root. */
struct caller_terms frame_state_evaluate(const struct frame_state *state, const struct abi *abi,
					 const struct caller_places *places);

/* The reverse of that. False if the CFA or the return address is lost. */
bool frame_state_locate(const struct frame_state *state, const struct abi *abi,
			const struct caller_terms *caller, struct caller_places *ret);
