/*
 * Where functions begin and end, by their instructions alone: one ends at a return
 * or a jump that none of its branches leads past, and the next begins after any padding.
 */
#pragma once

#include "arch/insn.h"

struct machine_code {
	const struct insn_set *insns;
	struct byte_span bytes;
	bool is_32bit;
};

/* Offsets in some code. It is empty if there is no function. */
struct code_extent {
	size_t start;
	size_t end;
};

/* The first function from offset @from on, where an instruction or padding starts. */
struct code_extent function_sweep(const struct machine_code *code, size_t from);

/* The function that holds offset @at, in a JIT's memory from any page on. */
struct code_extent function_sweep_around(const struct machine_code *code, size_t at);

/* How the code before some offset meets that after it. */
enum code_seam {
	SEAM_NONE,    /* an instruction runs straight on */
	SEAM_UNCLEAR, /* padding or a call comes before, or what is no code */
	SEAM_APART,   /* nothing runs on */
};

enum code_seam code_seam_at(const struct machine_code *code, size_t at);

/*
 * Of a row of stubs that jump to one function, the last may just run into it. If the
 * code at @at and @address is such a stub, this gives that function's start; else @at.
 */
size_t function_after_stub(const struct machine_code *code, size_t at, u64 address);
