/* How to get from a frame to its caller: libdw's rules, compiled once for each location. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/symbol/binary.h"

/* A DWARF register plus an offset, or else an expression. */
struct unwind_value {
	const Dwarf_Op *ops;
	s32 offset;
	u8 nr_ops;
	u8 reg;
};

/* The caller's register is at the CFA plus value.offset, or where the expression says. */
struct saved_reg {
	struct unwind_value value;
	u8 reg;
	bool in_memory; /* if not, the result is the register's value and not its address */
};

enum unwind_kind {
	UNWIND_NONE, /* there is no rule */
	UNWIND_CALL,
	UNWIND_SIGNAL, /* the caller was interrupted, so its IP is no return address */
	UNWIND_OUTERMOST,
	UNWIND_LOST, /* no rule, and the code is known to keep no frame pointer */
	UNWIND_PLT,  /* no rule, but nothing is on the stack above the return address */
};

struct unwind_rule {
	enum unwind_kind kind;
	u32 nr_saved;
	/* If not 0, all are in memory at plain offsets, in this many bytes below the CFA. */
	u32 saved_size;
	bool is_derived; /* from the code; see derived.h */
	/* It says only that the stack is untouched, as an entry without directives does. */
	bool is_bare;
	u64 saved_mask; /* a bit for each */
	u64 lost_mask;	/* the caller's registers that are nowhere */
	const struct abi *abi;
	struct unwind_value cfa; /* the caller's stack pointer */
	struct saved_reg saved[];
};

/* Whether nothing is on the stack but the return address. */
static inline bool cfi_is_entry_cfa(const struct abi *abi, const struct unwind_value *cfa)
{
	return !cfa->ops && cfa->reg == abi->sp && cfa->offset == abi->word_size;
}

/* Completes a rule, and keeps it in the binary, whose lock is held. Never NULL. */
const struct unwind_rule *cfi_intern_rule(struct binary *binary, struct unwind_rule *rule);

const struct unwind_rule *cfi_find_rule(struct binary_location *spot);

/* Never NULL. */
static inline const struct unwind_rule *cfi_rule(struct binary_location *spot)
{
	const struct unwind_rule *rule = atomic_load_explicit(&spot->rule, memory_order_acquire);

	return rule ?: cfi_find_rule(spot);
}
