/*
 * lib/analysis/code: the instructions at a sample, and what their registers held.
 *
 * A window is the straight-line code around a sample, and tells which of its operands
 * the sample still or already holds. A timer fires after whichever instruction was slow,
 * often a load or a store, so the arithmetic may be a few instructions away.
 */
#pragma once

#include "lib/analysis/code/disasm.h"
#include "lib/analysis/code/shown_regs.h"
#include "lib/analysis/code/value_fate.h"

/* One instruction of a window. */
struct nearby_insn {
	struct insn insn;
	s16 offset;  /* from the IP */
	u8 distance; /* 0 for the instruction that ran last, and for the next */
	bool ran;
	s16 load_offset; /* of the load, if an overwritten input was added as PLACE_LOADED */
	bool mask_visible;
	u8 visible; /* a bit for each operand that the sample has as this instruction saw it */
};

/* Of an instruction's result; 0 until someone asks. */
struct known_fates {
	enum value_fate of_nan;
	enum value_fate of_inf;
};

struct insn_window {
	struct disassembler *disassembler;
	const struct location *location;
	struct known_fates *fates; /* for each item */
	struct code_stamp stamp;
	bool in_fpu;   /* the instruction at the IP or the one before is INSN_FPU */
	bool on_tiles; /* any works on tiles */
	/* The extensions of instructions that are not known; ISA_NONE for a nameless one. */
	u64 unknown_isas;
	u16 preds;   /* that any instruction names */
	u8 nr_insns; /* of any kind; 0 if the code is unknown */
	u8 nr;
	struct nearby_insn items[]; /* on vectors, or INSN_FPU next to the IP; the nearest first */
};

#define insn_window_for_each(nearby, window)                     \
	for (const struct nearby_insn *nearby = (window)->items; \
	     nearby < (window)->items + (window)->nr; nearby++)

DEFINE_INTEGER_MAP(insn_window_map, struct insn_window *);

/* For one thread. All zeros is empty. */
struct insn_window_cache {
	struct insn_window_map by_location;
};

void insn_window_cache_deinit(struct insn_window_cache *cache);

/* Valid until the next call. @sample was taken at @location. */
__must_check struct error *insn_window_find(struct insn_window_cache *cache,
					    struct disassembler *disassembler,
					    const struct location *location,
					    const struct sample *sample,
					    const struct insn_window **ret);

/* value_fate() for an item of @window, worked out once. @class is LANE_NAN or LANE_INF. */
enum value_fate nearby_fate(const struct insn_window *window, const struct nearby_insn *nearby,
			    const struct sample *sample, enum lane_class class);

/* An operand's values. */
struct lanes {
	const void *data;
	enum lane_type type;
	u16 nr;
	struct lane_set active; /* bits from nr on mean nothing */
};

static inline struct lanes lanes_all_active(const void *data, enum lane_type type, unsigned int nr)
{
	return (struct lanes){ data, type, nr, lane_set_all() };
}

/* Visits the numbers of the active lanes. */
#define lanes_for_each_active(n, lanes)                                            \
	for (unsigned int n = lane_set_next(&(lanes)->active, 0); n < (lanes)->nr; \
	     n = lane_set_next(&(lanes)->active, n + 1))

/* Of operand @index. False if @sample does not hold the mask that governs it. */
bool nearby_active_lanes(const struct nearby_insn *nearby, unsigned int index,
			 const struct sample *sample, struct lane_set *ret);

/* False if @sample does not hold operand @index, or the mask that governs it. */
bool nearby_lanes(const struct nearby_insn *nearby, unsigned int index, const struct sample *sample,
		  struct lanes *ret);

/* Whether operand @index is an input in memory, and @sample has none of its bytes. */
bool nearby_lacks_memory(const struct nearby_insn *nearby, unsigned int index,
			 const struct sample *sample);

/* Like nearby_lanes(), for the mask itself; a predicate is lanes of 64 bits. */
bool nearby_mask_lanes(const struct nearby_insn *nearby, const struct sample *sample,
		       struct lanes *ret);

/* The active lanes of a masked instruction. False unless all are known. */
bool nearby_mask(const struct nearby_insn *nearby, const struct sample *sample,
		 struct lane_set *ret);

/* The name of a register, as wide as the instruction uses it; or "mem". */
const char *operand_name(const struct arch *arch, const struct insn_operand *operand,
			 char space[REGISTER_NAME_MAX]);

/* A bit for each enum lane_class among the active lanes. */
unsigned int lanes_classes(const struct lanes *lanes);
