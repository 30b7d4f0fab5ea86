/*
 * The kinds of finding. Each is described by one file in kinds/, and all that
 * xperf prints, parses or completes about a kind follows from that.
 */
#pragma once

#include "lib/base/buffer.h"

/* In the order in which they are listed. A descriptor that is not named here does not compile. */
#define FINDING_KINDS(KIND)         \
	KIND(FINDING_DENORMAL)      \
	KIND(FINDING_NAN)           \
	KIND(FINDING_INF)           \
	KIND(FINDING_SATURATE)      \
	KIND(FINDING_SCALAR)        \
	KIND(FINDING_NARROW)        \
	KIND(FINDING_DISPATCH)      \
	KIND(FINDING_DIRTY_UPPER)   \
	KIND(FINDING_MASK_WASTE)    \
	KIND(FINDING_MISALIGNED)    \
	KIND(FINDING_DIVIDE)        \
	KIND(FINDING_GATHER)        \
	KIND(FINDING_CONVERT)       \
	KIND(FINDING_LATENCY)       \
	KIND(FINDING_SPILL)         \
	KIND(FINDING_STORE_FORWARD) \
	KIND(FINDING_SHORT_TRIP)    \
	KIND(FINDING_FP_FLAG)       \
	KIND(FINDING_FP_MODE)       \
	KIND(FINDING_FP_TRAP)

#define KIND_ENUMERATOR(kind) kind,

enum finding_kind {
	FINDING_KINDS(KIND_ENUMERATOR) NR_FINDING_KINDS
};

/* A set of kinds is a u64, with a bit for each. */
#define ALL_FINDING_KINDS low_bits(NR_FINDING_KINDS)
_Static_assert(NR_FINDING_KINDS <= 53, "the page holds a set of kinds in a double");

/* Chooses the colour. */
enum finding_tone {
	TONE_WRONG,
	TONE_SLOW,
	TONE_NOTICE,
};

/* What one finding is said of. */
enum finding_scope {
	SCOPE_FUNCTION,
	SCOPE_THREADS,
	SCOPE_BINARY, /* it is placed at the hottest function that shows it */
};

/*
 * What a kind cannot be judged without. Where a recording lacks one of these, the
 * report names the kinds that need it; the kind is still asked about every sample.
 */
enum finding_need {
	NEEDS_VECTORS = 1 << 0,
	NEEDS_FP_CONTROL = 1 << 1,
	NEEDS_MEMORY = 1 << 2,	      /* the values of operands there */
	NEEDS_VECTOR_FLOATS = 1 << 3, /* arithmetic that is not done in registers of its own */
	NEEDS_CPU_WIDTHS = 1 << 4,
	NEEDS_TRAPS = 1 << 5,	  /* in place of samples; such findings are listed first */
	NEEDS_ADDRESSES = 1 << 6, /* from the general registers */
};

/* The least share of the samples that must show a kind, in percent. */
struct threshold {
	double of_function;
	double of_event;
	/* It may be overwritten before most samples see it, so the passes that had it count. */
	bool is_fleeting;
};

enum {
	MIN_FINDING_SAMPLES = 10,
	MAX_KIND_COUNTERS = 3,
};

/* What one sample shows of one kind. */
struct detection {
	const struct nearby_insn *culprit; /* NULL if it does not show it */
	unsigned int counters;		   /* a bit for each of the kind's own to add one to */
	bool is_decisive; /* as the origin of a NaN is; such a sample is the evidence */
};

/* What tells, once the findings are known, which of them count a sample. */
struct symptoms {
	u64 kinds; /* that it shows */
	u32 fp_control;
	bool has_fp_control;
	bool is_judged; /* it is in user mode, and no trap */
};

/* The detections of one kind in one function. */
struct detection_sum {
	u64 samples; /* that had a culprit */
	u64 decisive;
	u64 counters[MAX_KIND_COUNTERS];
};

/* Whole sentences. Either may stay empty. */
struct advice {
	struct buffer detail; /* what is particular to this finding */
	struct buffer remedy;
	bool is_note; /* it is true, but needs no action */
	/* How many times faster its samples would run after the remedy; 0 without an estimate. */
	double speedup;
	struct buffer basis; /* what that rests on */
};

static inline void advice_deinit(struct advice *advice)
{
	buffer_deinit(&advice->detail);
	buffer_deinit(&advice->remedy);
	buffer_deinit(&advice->basis);
}

struct arch;
struct collector;
struct evidence;
struct finding;
struct finding_draft;
struct findings;
struct loop_case;
struct sample_facts;
struct session;
struct session_sample;
struct verdict;

/* For a kind that keeps its own count. Each worker has a state, which starts as zeros. */
struct kind_tracker {
	size_t state_size;
	/* Gets the traps and the samples with registers; those of one thread in order. */
	struct error *(*add)(void *state, const struct session_sample *at,
			     const struct sample_facts *facts);
	struct error *(*merge)(void *into, void *from);
	/* Calls findings_add() for each. */
	struct error *(*conclude)(void *state, struct session *session, struct findings *findings);
	void (*deinit)(void *state);
	/* With SCOPE_THREADS: whether a sample of its event is one of @finding's. */
	bool (*counts)(const struct finding *finding, const struct arch *arch, s32 tid,
		       const struct symptoms *symptoms);
};

struct kind_descriptor {
	const char *name;
	const char *seen;   /* starts the sentence "... in 12 of 34 samples" */
	const char *remedy; /* unless its advice has one */
	const char *where;  /* the condition of regs --where that picks its samples, or NULL */
	enum finding_tone tone;
	enum finding_scope scope;
	unsigned int needs;

	/* What one sample shows; or NULL. Only those near a vector or FPU instruction come here. */
	struct detection (*detect)(const struct sample_facts *facts);
	/* Adds to the culprit's operands; or NULL. */
	void (*add_evidence)(struct evidence *evidence, const struct sample_facts *facts);

	/* A kind is found in one of four ways. By how many samples of a function show it: */
	struct threshold threshold;
	bool (*suffices)(const struct detection_sum *sum, u64 out_of); /* below that; or NULL */
	void (*advise)(struct finding_draft *draft, const struct session *session,
		       const struct detection_sum *sum);

	/* Loop by loop. It returns false for one that does not have it. */
	bool (*judge)(const struct loop_case *in, struct verdict *out);
	u64 yields_to;		/* the kinds that, found in the same loop, are its cause */
	bool blames_other_code; /* so it is said even of a loop that is beyond advice */

	/* From all the sites at once, with SCOPE_BINARY. It calls findings_add() for each. */
	struct error *(*conclude)(const struct collector *collector, struct session *session,
				  struct findings *findings);
	u64 explains; /* the kinds whose findings in that binary have this one's remedy */

	/* Or by its own count. */
	const struct kind_tracker *tracker;
};

#define DEFINE_FINDING_KIND(kind)                                      \
	_Static_assert(kind < NR_FINDING_KINDS, "it is in the table"); \
	const struct kind_descriptor kind##_descriptor

extern const struct kind_descriptor *const finding_kinds[NR_FINDING_KINDS];

static inline const char *finding_kind_name(enum finding_kind kind)
{
	return finding_kinds[kind]->name;
}

static inline bool finding_kind_is_trap(enum finding_kind kind)
{
	return finding_kinds[kind]->needs & NEEDS_TRAPS;
}

/* Those that have any of @needs. */
u64 finding_kinds_needing(unsigned int needs);

/* Those that have a judge, and those that are about speed. */
u64 finding_kinds_of_loops(void);
u64 finding_kinds_of_speed(void);

/* Appends "denormal, nan and inf". */
void finding_kinds_format(u64 kinds, struct buffer *out);

/* Takes a name in any letter case. The error lists the names. */
__must_check struct error *finding_kind_parse(const char *name, enum finding_kind *ret);
