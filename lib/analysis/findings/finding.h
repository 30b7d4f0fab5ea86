/*
 * lib/analysis/findings: why code is slow or wrong.
 *
 * What a diagnosis found. See xperf-findings(7).
 */
#pragma once

#include "lib/analysis/code/insn_window.h"
#include "lib/analysis/code/shown_regs.h"
#include "lib/base/vector.h"
#include "lib/symbol/function.h"

enum finding_kind {
	FINDING_DENORMAL,
	FINDING_NAN,
	FINDING_INF,
	FINDING_SCALAR,
	FINDING_NARROW,
	FINDING_DIRTY_UPPER,
	FINDING_MASK_WASTE,
	FINDING_FP_MODE,
	FINDING_FP_TRAP,
	NR_FINDING_KINDS
};

/* Sets of kinds are bit masks. */
#define FINDINGS_OF_VALUES (BIT(FINDING_DENORMAL) | BIT(FINDING_NAN) | BIT(FINDING_INF))
#define FINDINGS_OF_WIDTH (BIT(FINDING_SCALAR) | BIT(FINDING_NARROW))

const char *finding_kind_name(enum finding_kind kind);

/* Appends "denormal, nan and inf". */
void finding_kinds_format(u32 kinds, struct buffer *out);

/* Takes a name in any letter case. The error lists the names. */
__must_check struct error *finding_kind_parse(const char *name, enum finding_kind *ret);

enum evidence_role {
	ROLE_INPUT,
	ROLE_RESULT,
	ROLE_MASK,
	ROLE_DIRTY, /* any register whose upper half is in use */
};

struct evidence_operand {
	char name[REGISTER_NAME_MAX]; /* "YMM3", or "mem" */
	enum evidence_role role;
	enum lane_type type;
	u8 nr_lanes;
	u64 active;
	u8 bytes[VECTOR_MAX_BYTES];
};

/* One real instruction, with those of its operands that one sample held. */
struct evidence {
	struct insn insn; /* all zeros if there is none */
	int offset;	  /* of the instruction from the sample's IP */
	s32 tid;
	u64 time;
	unsigned int nr_operands;
	struct evidence_operand operands[INSN_MAX_OPERANDS + 1];
};

/* Owns its strings, which are safe to print, so it may outlive its session. */
struct finding {
	enum finding_kind kind;
	char *event;
	char *sym;
	char *dso;     /* for fp-mode, the likely cause */
	char *srcline; /* "file.c:12", or "" */
	u64 samples;
	u64 amount;	/* of those; see event_attr_amount() */
	double percent; /* of the event's amount */
	u64 out_of;	/* the samples of its function or threads that could be judged */
	u64 began;	/* in nanoseconds from the recording's first sample */

	char *instruction; /* as assembly, or "" */
	u64 address;	   /* of that */
	struct evidence evidence;

	char *detail;  /* what is particular to it, in sentences; or "" */
	char *command; /* that shows more */

	/* Who has it, of several inputs: "rank 1", "ranks 0, 2", a file's name. NULL if all do. */
	char *only_in;
	VECTOR(size_t) inputs; /* the same as indices, after findings_merge() */

	unsigned int mode; /* of fp-mode */

	/* Its function, for findings_at(). */
	const struct dso *home;
	u64 function;
};

/* Why some kinds could not be judged. */
struct finding_limit {
	u32 kinds;
	char *reason;
};

struct findings {
	VECTOR(struct finding); /* traps, then the largest share first */
	VECTOR(struct finding_limit) limits;

	/* Of the recording. */
	char *input;
	s32 rank;
	struct event_total {
		char *name;
		u64 amount;
	} * events;
	size_t nr_events;
};

void findings_deinit(struct findings *findings);
void findings_sort(struct findings *findings);

/* The usual remedy, in a sentence. */
const char *finding_remedy(enum finding_kind kind);

/* The kinds that were found in the function at @location, while its session lives. */
u32 findings_at(const struct findings *findings, const struct location *location);

/*
 * Joins the findings of @nr inputs, and leaves those empty. Equal findings add
 * up, and shares become shares of all the inputs' samples.
 */
__must_check struct error *findings_merge(struct findings *inputs, size_t nr, struct findings *ret);
