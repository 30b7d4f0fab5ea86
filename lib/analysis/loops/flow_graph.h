/* The basic blocks of a function, and the loops that they form. It needs only the code. */
#pragma once

#include "lib/analysis/code/disasm.h"
#include "lib/base/vector.h"

#define NO_BLOCK UINT32_MAX

enum {
	/* The number of what stands for the function itself, as if its calls were passes. */
	WHOLE_FUNCTION = 0
};

struct flow_edge {
	u32 from;
	u32 to;
};

struct edge_run {
	u32 first;
	u32 nr;
};

/* What a glance at some code tells, long before it is decoded in full. */
enum code_trait {
	TRAIT_VECTORS = 1 << 0, /* it may use them, if only for one lane or a copy */
	TRAIT_DIVISION = 1 << 1,
	TRAIT_DETOUR = 1 << 2, /* a call, or an indirect jump */
};

struct flow_block {
	u64 start;
	u64 end;
	u64 last; /* where its last instruction starts */
	struct edge_run out;
	struct edge_run in;
	u32 rank;    /* in the graph's order */
	u32 loop;    /* the innermost */
	bool leaves; /* the function, on some path */
	u8 traits;
};

struct flow_loop {
	u32 header; /* the block where each pass starts */
	u32 latch;  /* the last of those that lead back there */
	u32 parent;
	bool has_inner;
};

struct flow_graph {
	const struct arch *arch;
	struct code_view code; /* its location is any in the function */
	u64 start;
	u64 end;
	u8 *lengths; /* by offset from the start: of the instruction that starts there, or 0 */
	/* By address. The last is empty, and stands between indirect jumps and their targets. */
	VECTOR(struct flow_block) blocks;
	VECTOR(struct flow_edge) out; /* by source */
	VECTOR(struct flow_edge) in;  /* by target */
	VECTOR(u32) order; /* of the blocks; only an edge back to a header goes against it */
	VECTOR(struct flow_loop) loops;
};

#define flow_for_each_edge(edge, graph, block, side)                                   \
	for (const struct flow_edge *edge = (graph)->side.items + (block)->side.first, \
				    *edge##_end = edge + (block)->side.nr;             \
	     edge < edge##_end; edge++)

/* Of the function that holds @location. It has no blocks if that or its code is not known. */
__must_check struct error *flow_graph_init(struct flow_graph *graph, const struct arch *arch,
					   const struct location *location);
void flow_graph_deinit(struct flow_graph *graph);

/* For flow_graph_init(): puts the blocks in order, and finds the loops. */
__must_check struct error *flow_graph_find_loops(struct flow_graph *graph);

/* The block in which an instruction starts at @address, or NO_BLOCK. */
u32 flow_block_at(const struct flow_graph *graph, u64 address);

/* The innermost loop at @address. */
static inline u32 flow_loop_at(const struct flow_graph *graph, u64 address)
{
	u32 block = flow_block_at(graph, address);

	return block == NO_BLOCK ? WHOLE_FUNCTION : graph->blocks.items[block].loop;
}

/* Whether @inner is @outer, or lies in it. */
bool flow_loop_holds(const struct flow_graph *graph, u32 outer, u32 inner);

static inline u64 flow_loop_address(const struct flow_graph *graph, u32 loop)
{
	return loop ? graph->blocks.items[graph->loops.items[loop].header].start : graph->start;
}

/* That of the jump which closes it; for WHOLE_FUNCTION, of its first instruction. Never NULL. */
const struct source_line *flow_loop_line(const struct flow_graph *graph, u32 loop);

static inline const struct location *flow_location(const struct flow_graph *graph, u64 address)
{
	return location_at(graph->code.location, address);
}

static inline bool flow_decode(const struct flow_graph *graph, u64 address, struct insn *ret)
{
	return code_decode(&graph->code, address - graph->code.location->address, ret);
}

/* The instruction that most likely took the time of a timer's sample at @address. */
u64 flow_culprit(const struct flow_graph *graph, u64 address);
