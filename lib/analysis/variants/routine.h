/* A whole function, decoded whether it was sampled or not. */
#pragma once

#include "arch/variants.h"
#include "lib/base/hash_map.h"
#include "lib/base/vector.h"
#include "lib/symbol/location.h"

#define NO_STEP UINT32_MAX

struct routine_step {
	struct insn insn;
	u64 address;
	u64 callee;  /* that it calls or leaves for, or 0 */
	u32 next[2]; /* the steps that may follow, or NO_STEP */
};

struct routine {
	const struct symbol *symbol;
	VECTOR(struct routine_step) steps;
	VECTOR(u64) callees;

	/* Of its arithmetic on vector registers. */
	unsigned int bits;	  /* of the widest that is packed, or 0 */
	unsigned int ops;	  /* a bit for each enum insn_op */
	unsigned int float_types; /* a bit for each enum lane_type */
	enum insn_isa isa;	  /* the newest among the widest */
	unsigned int lane_bits;	  /* of the smallest lanes, or 0 */
	bool has_gather;
	bool has_crypto;
	bool leaves_baseline;
};

DEFINE_INTEGER_MAP(routine_map, struct routine *);

/* Those of one binary. It starts as all zeros but for the first three members. */
struct routines {
	const struct insn_set *insns;
	const struct variant_rules *rules;
	const struct location *known; /* any in its code */
	struct routine_map by_start;
};

void routines_deinit(struct routines *routines);

/* The one that holds @address, or NULL if none is known to. */
__must_check struct error *routines_find(struct routines *routines, u64 address,
					 const struct routine **ret);

/* The step that holds @address, or NO_STEP. */
u32 routine_step_at(const struct routine *routine, u64 address);

/* The innermost loop around a step, as if it were a routine; it borrows the steps. */
struct routine routine_loop_at(const struct routine *routine, u32 step);

bool routine_calls(const struct routine *routine, const struct routine *callee);

/* Arithmetic on vector registers, other than clearing one. */
bool insn_is_arithmetic(const struct insn *insn);

/* Only a CPU with wide vectors knows its encoding. */
static inline bool insn_leaves_baseline(const struct insn *insn)
{
	return insn_is_vector(insn) && !insn->legacy && insn->width > 64;
}
