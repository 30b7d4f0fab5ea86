/*
 * The instructions around a location: from its binary where that can be read,
 * else from the few bytes that a sample carries. Any thread may call these.
 */
#pragma once

#include "arch/arch.h"
#include "arch/insn.h"
#include "lib/symbol/location.h"

struct code_view {
	const struct insn_set *insns;
	const struct location *location;
	struct byte_span bytes; /* empty if there is no code to be had */
	size_t at;		/* where the location is in them */
	bool is_32bit;
	bool from_sample;
};

/* @sample is one that was taken at @location, or NULL. */
struct code_view code_view_of(const struct arch *arch, const struct location *location,
			      const struct sample *sample);

/* Decodes what starts @offset bytes from the location. Leaves all zeros if it cannot. */
bool code_decode(const struct code_view *code, ptrdiff_t offset, struct insn *ret);

/*
 * Finds up to @max instructions that must have run just before the location,
 * because no jump leads between them and it. Gives their offsets, the nearest first.
 */
size_t code_find_predecessors(const struct code_view *code, int *ret_offsets, size_t max);

/*
 * What tells whether something that was decoded for one sample holds for another at the
 * same location. It may not: code changes under a JIT, and some samples carry none.
 */
struct code_stamp {
	bool from_sample;
	u8 before;
	u8 size;
	u8 bytes[2 * 16];
};

struct code_stamp code_stamp_of(const struct code_view *code);
bool code_stamp_fits(const struct code_stamp *stamp, const struct sample *sample);

/* The instruction at a location, and the one before it. */
struct site {
	struct insn at;
	struct insn before; /* all zeros unless it uses vectors and must have run last */
	struct code_stamp stamp;
};

/*
 * Decodes once for each location, unless its code changes. The result may be
 * *@scratch. Never NULL; all zeros for unknown code. @sample may be NULL.
 */
const struct site *site_find(const struct arch *arch, const struct location *location,
			     const struct sample *sample, struct site *scratch);

/* The instruction to describe a sample by: a timer usually fires just after the slow one. */
static inline const struct insn *site_subject(const struct site *site)
{
	return site->at.kind == INSN_PLAIN && site->before.length ? &site->before : &site->at;
}
