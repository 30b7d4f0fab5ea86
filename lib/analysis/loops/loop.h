/*
 * lib/analysis/loops: what the code and the sampled registers tell of a hot loop.
 *
 * flow_graph.h finds the loops and dataflow.h runs one pass on symbols. witness.h gives those
 * symbols numbers, and pass_cost.h says what a pass should cost. survey.h does it all for a
 * function.
 */
#pragma once

#include "lib/analysis/loops/dataflow.h"

enum {
	CACHE_LINE = 64
};

/* Accesses that lie side by side and move together, as those to one array do. */
struct memory_stream {
	struct form place; /* of its lowest byte */
	u64 extent;	   /* from there to the end of its highest */
	u64 bytes;	   /* that a pass reads or writes; each counts once */
	u32 first_step;
	bool reads;
	bool writes;
	enum motion motion;
	bool has_stride; /* it has one, and most samples agree on it */
	s64 stride;

	/* From the samples' registers. */
	bool is_on_stack;
	u32 nr_addresses;
	u64 footprint;		/* the bytes that it ranges over in all; 0 if unknown */
	bool has_one_alignment; /* most of its addresses are as far past a multiple of their size */
	bool has_start;		/* most runs of the loop start at one offset in a cache line */
	u8 start_offset;	/* which is that */
	double splits;		/* how many of its accesses in a pass split a line */
	double best_splits;	/* and would, were it moved */
};

/* It leaves no gaps in the memory that it walks through. */
static inline bool stream_is_dense(const struct memory_stream *stream)
{
	return stream->has_stride && stream->stride && (u64)llabs(stream->stride) <= stream->bytes;
}

/* What a pass needs from the one before. Counters do not count. */
enum dependence_kind {
	/* The reductions: their steps could be done in any order. */
	DEPENDENCE_SUM,
	DEPENDENCE_PRODUCT,
	DEPENDENCE_EXTREME,
	DEPENDENCE_BITS,
	DEPENDENCE_CHOICE, /* keeps the last value that met a condition */

	DEPENDENCE_RECURRENCE,
	DEPENDENCE_MEMORY, /* a recurrence through an array */
	DEPENDENCE_CHASE,  /* the next address is loaded */
	NR_DEPENDENCE_KINDS
};

const char *dependence_name(enum dependence_kind kind);

struct dependence {
	enum dependence_kind kind;
	u32 step; /* the one of its chain that does the most */
	bool is_float;
	bool takes_data; /* it works in something that changes from pass to pass */
};

/* The passes in one run of a loop. Long runs weigh more, as they do in time. */
struct trip_count {
	u64 usual; /* 0 if unknown */
	u64 least;
	u64 most;
	bool is_exact; /* else it is estimated from how many passes the samples had left */
};

/* Of all its own instructions. */
struct insn_mix {
	u32 instructions;
	u32 arithmetic; /* on data, not on counters and addresses */
	u32 loads;
	u32 stores;
	u32 shuffles;
};

struct step_facts {
	u64 samples;
	u64 blamed;    /* the samples that it is the likely culprit of */
	double weight; /* the share of the passes that are taken to run it; 0 in an inner loop */
	bool on_chain; /* of some dependence */

	/* With a memory access. */
	struct memory_stream *stream; /* NULL if its address is beyond a form */
	u32 nr_addresses;	      /* that the samples gave */
	u64 address;		      /* one of those */
	u32 nr_aligned;		      /* of those, to its size */
	double split_share;	      /* of the passes in which it lies in two cache lines */

	/* Of a load: the last store to any of its bytes, if that is in the loop. */
	const struct step *store;
	u32 store_distance;    /* in passes */
	bool fails_forwarding; /* that store is recent, and lacks some of the bytes */
};

enum loop_role {
	ROLE_OF_ITS_OWN,
	ROLE_VECTOR_BODY,
	ROLE_REMAINDER, /* finishes what a vector body left */
	ROLE_FALLBACK,	/* does all the work where a vector body would be unsafe */
};

/* A loop; or with the number WHOLE_FUNCTION, what a function does outside its loops. */
struct loop {
	const struct flow_graph *graph;
	u32 number;
	u64 samples;	 /* with those of inner loops */
	u64 own_samples; /* without */
	bool is_hot;

	/* The rest is 0 unless it has steps. */
	struct dataflow flow;
	struct step_facts *facts; /* by step */
	enum insn_isa isa;
	enum insn_width width;
	u16 bits; /* of the widest packed work; 0 if there is none */
	enum lane_type lanes;
	struct insn_mix mix;
	bool has_call;
	bool is_opaque; /* it has work that cannot be followed: x87, MMX, tiles or the unknown */

	u32 nr_witnesses; /* the samples whose general registers were used */
	VECTOR(struct memory_stream) streams;
	bool may_overlap; /* some samples had a load just behind a store */
	VECTOR(struct dependence) dependences;
	bool is_countable; /* each way out tests a counter */
	struct trip_count trips;

	enum loop_role role;
	const struct loop *vector_body; /* of a remainder or a fallback */
	u64 remainder_samples;		/* of a vector body: in narrower code for the same work */
	u64 setup_samples;		/* and in the rest of the code around it */
};

#define loop_for_each_step(step, loop) vector_for_each(step, &(loop)->flow.steps)

static inline struct step_facts *step_facts(const struct loop *loop, const struct step *step)
{
	return &loop->facts[step - loop->flow.steps.items];
}

static inline bool loop_is_innermost(const struct loop *loop)
{
	return loop->number && !loop->graph->loops.items[loop->number].has_inner;
}

static inline bool loop_knows_dependences(const struct loop *loop)
{
	return loop_is_innermost(loop) && loop->flow.steps.nr && !loop->is_opaque;
}

static inline u32 loop_parent(const struct loop *loop)
{
	return loop->graph->loops.items[loop->number].parent;
}

/* NULL if no step of the loop or of an inner one starts there. */
const struct step *loop_step_at(const struct loop *loop, u64 address);

/* It works on data, rather than on counters, addresses or constants; and does more than move it. */
bool step_computes(const struct loop *loop, const struct step *step);

/* The largest stride of a dense stream, in bytes; or 0. */
u64 loop_pace(const struct loop *loop);

/* It keeps its counter in memory, as code does that is not optimized. */
bool loop_counts_in_memory(const struct loop *loop);

/* A bit for each enum dependence_kind that it has. */
unsigned int loop_dependence_kinds(const struct loop *loop);

size_t loop_count_dependences(const struct loop *loop, enum dependence_kind kind);

#define REDUCTIONS low_bits(DEPENDENCE_RECURRENCE)

struct witness;

/* The stages of a survey, in their order. */
void loop_summarize(struct loop *loop);
__must_check struct error *loop_measure(struct loop *loop, const struct witness *const *witnesses,
					size_t nr);
__must_check struct error *loop_find_dependences(struct loop *loop);
/* @loops are all those of one function, by number. */
__must_check struct error *loops_find_roles(struct loop *loops, size_t nr);
