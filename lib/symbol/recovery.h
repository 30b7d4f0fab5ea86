/*
 * The functions of an ELF file that no symbol gives the size of. Those with an unwind rule
 * have its extent. The code between them, mostly assembly, is cut wherever other code or data
 * refers to it, and each piece is then swept for the functions that nothing refers to.
 */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/symbol/symbol_table.h"

DEFINE_INTEGER_MAP(start_map, u64);
DEFINE_INTEGER_MAP(piece_map, struct ranges);

/* It starts as all zeros but for the first three members. */
struct recovery {
	const struct elf_file *file;
	const struct symbol_table *symbols;
	const struct insn_set *insns; /* or NULL */

	bool has_survey;
	struct ranges bounded; /* the functions that have an unwind rule or a size */
	struct ranges gaps;    /* the rest of the code */
	bool has_references;
	struct ranges references;      /* into those, by their starts */
	struct start_map piece_starts; /* by the last reference or gap before an address */
	struct piece_map pieces;       /* by start, the functions of those that were swept */
};

void recovery_deinit(struct recovery *recovery);

/* The value of a function's range. */
enum start_evidence {
	START_SURE,
	START_DOUBTFUL, /* nothing calls it, and no compiled code takes its address */
};

/* *@ret is empty if no function holds @address. The result does not depend on earlier calls. */
__must_check struct error *recovery_find(struct recovery *recovery, u64 address, struct range *ret);
