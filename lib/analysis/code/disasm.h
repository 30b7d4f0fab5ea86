/*
 * The instructions around a location: from its binary where that can be read,
 * else from the few bytes that a sample carries. Any thread may call these.
 */
#pragma once

#include "arch/arch.h"
#include "arch/insn.h"
#include "lib/base/hash_map.h"
#include "lib/base/lock.h"
#include "lib/symbol/location.h"

DEFINE_INTEGER_MAP(flow_map, struct function_marks *);

/* What the threads of one session share. It starts as all zeros but for the architecture. */
struct disassembler {
	const struct arch *arch;
	pthread_mutex_t lock;
	struct flow_map flows; /* the functions that were scanned, by their first location's id */
};

void disassembler_deinit(struct disassembler *disassembler);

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
size_t code_find_predecessors(struct disassembler *disassembler, const struct code_view *code,
			      int *ret_offsets, size_t max);

/* False if no jump in its function leads to @offset bytes after the location. */
bool code_is_join(struct disassembler *disassembler, const struct code_view *code, size_t offset);

/*
 * What tells whether something that was decoded for one sample holds for another at the
 * same location. It may not: code changes under a JIT, and some samples carry none.
 */
struct code_stamp {
	bool from_sample;
	u8 before;
	u8 size;
	u8 bytes[2 * CODE_REACH];
};

struct code_stamp code_stamp_of(const struct code_view *code);
bool code_stamp_fits(const struct code_stamp *stamp, const struct sample *sample);

/* The instruction at @location; all zeros if its code is unknown. @sample may be NULL. */
struct insn insn_at(const struct arch *arch, const struct location *location,
		    const struct sample *sample);

struct work {
	enum insn_width width;
	enum lane_type type;
	bool computes; /* rather than copies; an unknown instruction may */
	enum insn_isa isa;
};

/*
 * The vector work to describe @sample by. A timer usually fires just after the slow
 * instruction, often the store of a result. So unless the sample's own instruction
 * computes, one that does and ran right before it, or before one move, counts instead.
 */
struct work work_at(struct disassembler *disassembler, const struct location *location,
		    const struct sample *sample);

struct known_work {
	struct code_stamp stamp;
	struct work work;
};

/* For one thread, by the ids of locations. All zeros is empty. */
DEFINE_INTEGER_MAP(work_cache, struct known_work);

/* The same, but it decodes only if the code differs from that of the last sample there. */
struct work work_at_cached(struct work_cache *cache, struct disassembler *disassembler,
			   const struct location *location, const struct sample *sample);
