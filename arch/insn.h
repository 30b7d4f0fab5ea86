/* What an instruction does with vector registers, in terms that suit any architecture. */
#pragma once

#include "arch/isa.h"
#include "arch/lane.h"
#include "arch/op.h"
#include "lib/perf/sample.h"

enum insn_kind {
	INSN_PLAIN,   /* uses no vector register */
	INSN_FPU,     /* floating point in a unit of its own, which lists only operands in memory */
	INSN_MOVE,    /* copies, shuffles, blends, and bit operations on floats */
	INSN_GATHER,  /* loads or stores each lane at an address of its own */
	INSN_CRYPTO,  /* its width is the algorithm's */
	INSN_OPAQUE,  /* vector work whose lanes are out of sight: on tiles, or unknown */
	INSN_INTEGER, /* packed integer work */
	INSN_COMPARE, /* tests floats, as one does to guard against odd ones */
	INSN_SELECT,  /* minimum or maximum of floats, where infinity is a usual bound */
	INSN_CONVERT, /* from or to floats */
	INSN_FLOAT,   /* all other floating-point arithmetic */
} __attribute__((packed));

enum insn_flow {
	FLOW_NEXT,
	FLOW_BRANCH,   /* to its target or to the next */
	FLOW_JUMP,     /* to its target */
	FLOW_INDIRECT, /* to who knows where */
	FLOW_BARRIER,  /* leaves, or changes registers that it does not name */
} __attribute__((packed));

/* What tells where functions begin and end. */
enum insn_landmark {
	LANDMARK_NONE,
	LANDMARK_CALL,
	LANDMARK_RETURN,
	LANDMARK_NOP,
	LANDMARK_FILL, /* traps or zeros, which no path runs through */
} __attribute__((packed));

enum operand_place {
	PLACE_NONE,
	PLACE_VECTOR,
	PLACE_PRED,
	PLACE_MEMORY,
	PLACE_LOADED, /* a vector register, by way of the memory that it was loaded from */
} __attribute__((packed));

struct insn_operand {
	enum operand_place place;
	u8 reg;
	enum lane_type type;
	u16 nr_lanes;	   /* that take part, from lane 0 */
	u16 ignored_lanes; /* a bit for each of the first 16 that does not after all */
	u8 lanes_per_bit;  /* of the instruction's mask; 0 if that does not govern this operand */
	bool read;	   /* neither is set if it only lends its upper lanes to the result */
	bool written;
};

enum {
	INSN_MAX_LENGTH = 15, /* in bytes, on any architecture */
	CODE_REACH = 16, /* the bytes on each side of an IP that stand in for a function's code */
	INSN_MAX_OPERANDS = 4,
};

struct insn {
	u8 length; /* 0 if there is no instruction */
	u8 bytes[INSN_MAX_LENGTH];
	bool is_32bit;
	/* It is newer than the decoder. It lists no operands, and may write any register. */
	bool unknown;
	enum insn_isa isa;
	enum insn_kind kind;
	enum insn_op op;
	enum insn_flow flow;
	enum insn_landmark landmark;
	enum lane_type type;	    /* of the lanes that it works on */
	enum lane_type result_type; /* of its destination, once it has run */
	u16 width;		    /* in bits, of its widest vector register */
	bool scalar;		    /* works on one lane */
	bool legacy;		    /* predates the upper parts of its registers, and keeps them */
	bool loads;		    /* copies memory to a register, lane for lane */
	bool saturates;		    /* clips its sums to the range of their lanes */
	bool ignores_flushing;	    /* it treats denormals alike, at full speed, in any mode */
	bool is_silent;		    /* it raises no floating-point exception, whatever it makes */
	s32 target;		    /* of a direct jump or call, from the instruction's start */

	/* A predicate or a vector. Lane n is active if it has bit mask_bit + n * mask_stride. */
	struct insn_operand mask;
	u8 mask_bit;
	u8 mask_stride;
	u8 nr_operands;
	struct insn_operand operands[INSN_MAX_OPERANDS]; /* the destination first */

	u16 preds;     /* that it names */
	u16 pred_bits; /* how many of their bits it uses; 0 if that may be all */
	u16 preds_written;
	u32 vectors_written;
	u64 gprs; /* that it names, by their bit in sample_regs_intr */
	bool writes_gpr;
};

static inline bool insn_is_vector(const struct insn *insn)
{
	return insn->kind >= INSN_MOVE;
}

static inline bool insn_is_float_arithmetic(const struct insn *insn)
{
	return insn->kind >= INSN_SELECT;
}

/* It needs the divider, as a square root does too. */
static inline bool insn_divides(const struct insn *insn)
{
	return insn->op == OP_DIVIDE || insn->op == OP_ROOT;
}

/* It does more than move data about at little cost. */
static inline bool insn_computes(const struct insn *insn)
{
	return insn->kind == INSN_FPU || insn->kind >= INSN_GATHER;
}

/* It computes with its lanes, so their type is more than a hint, as it is for a copy. */
static inline bool insn_knows_its_lanes(const struct insn *insn)
{
	return insn_is_float_arithmetic(insn) || (insn->kind == INSN_INTEGER && insn->type);
}

/* How @insn sees vector register @reg; as an input, if it is both. LANE_NONE if it is unused. */
static inline enum lane_type insn_vector_type(const struct insn *insn, unsigned int reg)
{
	enum lane_type type = LANE_NONE;

	if (insn->mask.place == PLACE_VECTOR && insn->mask.reg == reg)
		return insn->mask.type;
	for (const struct insn_operand *operand = insn->operands;
	     operand < insn->operands + insn->nr_operands; operand++) {
		if (operand->place == PLACE_VECTOR && operand->reg == reg &&
		    (operand->read || !type))
			type = operand->type;
	}
	return type;
}

/* The width of an instruction's work, for a column or a colour. */
enum insn_width {
	WIDTH_NONE,
	WIDTH_FPU,
	WIDTH_SCALAR,
	WIDTH_64, /* each of the next has twice the bits of the one before */
	WIDTH_TILE = WIDTH_64 + __builtin_ctz(VECTOR_MAX_QWORDS) + 1, /* a matrix */
	NR_WIDTHS
};

static inline enum insn_width insn_width(const struct insn *insn)
{
	if (!insn_is_vector(insn))
		return insn->kind == INSN_FPU ? WIDTH_FPU : WIDTH_NONE;
	if (insn->width > 64 * VECTOR_MAX_QWORDS)
		return WIDTH_TILE;
	return insn->scalar ? WIDTH_SCALAR : WIDTH_64 + __builtin_ctz(insn->width / 64);
}

const char *insn_width_name(enum insn_width width);

/* What a thread's floating-point control register selects. All zeros is the default. */
enum {
	FP_MODE_ROUNDING = 3, /* to nearest, down, up, towards zero */
	FP_MODE_FTZ = 4,      /* denormal results become zero */
	FP_MODE_DAZ = 8,      /* denormal inputs count as zero */
	NR_FP_MODES = 16
};

/* The bit of each, in a sample's trap_flags and among the sticky flags of its fp_control. */
struct fp_exceptions {
	u32 invalid;
	u32 denormal;
	u32 divzero;
	u32 overflow;
};

/* What an instruction's op leaves open. Its inputs count from 0, in the order of its operands. */
struct lane_formula {
	bool crosses_lanes; /* a lane of the result depends on others */
	bool negates_product;
	u8 subtracts; /* bit 0 for the even lanes, bit 1 for the odd ones */
	u8 addend;    /* of OP_MULTIPLY_ADD */
	enum lane_type result;
};

struct fpu_register {
	char name[4];
	u64 bits[2];
};

/* The widest registers that a CPU has for packed work, in bits; 0 if unknown. */
struct cpu_widths {
	u16 floats;
	u16 integers;
};

enum {
	FUNCTION_ALIGNMENT = 16 /* the usual one */
};

/* Some code of a file, and where it is. */
struct linked_code {
	struct byte_span bytes;
	u64 address;
	bool is_fixed; /* it is always loaded there */
	bool is_32bit;
};

/* A place in some code that calls an address, or takes it. */
struct code_reference {
	u64 source;
	u64 target;
	bool is_call;
};

typedef struct error *code_reference_fn(const struct code_reference *reference, void *context);

/* The part of struct arch that knows instructions. */
struct insn_set {
	/* Decodes the start of @code. Leaves all zeros in *@ret if that is no instruction. */
	bool (*decode)(struct byte_span code, bool is_32bit, struct insn *ret);
	/* Faster; gives only length, flow, landmark, target, unknown and an integer OP_DIVIDE. */
	bool (*decode_flow)(struct byte_span code, bool is_32bit, struct insn *ret);
	/*
	 * Far cheaper than decoding. False if @code does not start with an instruction
	 * that is more than INSN_PLAIN, or end with one that computes with lanes
	 * and at most one move after it.
	 */
	bool (*may_start_with_vector)(struct byte_span code);
	bool (*may_end_with_work)(struct byte_span code, bool is_32bit);
	/*
	 * @code has up to CODE_REACH bytes, and ends where an instruction does. Returns the
	 * first offset in it where one can be trusted to start, or else its size.
	 */
	size_t (*find_start)(struct byte_span code, bool is_32bit);
	/* Far cheaper than decoding, but other bytes may look like a reference by chance. */
	struct error *(*visit_references)(const struct linked_code *code, code_reference_fn *visit,
					  void *context);
	/* Appends its mnemonic; for one that is unknown, its extension. */
	void (*name)(const struct insn *insn, struct buffer *out);
	/* Appends @insn as assembly, as if it were at @address. */
	void (*format)(const struct insn *insn, u64 address, struct buffer *out);

	const struct variant_rules *variants; /* or NULL */

	/* From what a recording says of its CPU; any of the strings may be NULL. */
	struct cpu_widths (*cpu_widths)(const char *flags, const char *id, const char *description);
	unsigned int (*fp_mode)(u32 fp_control);
	/*
	 * The offset of the next instruction after @from that loads the mode, or the size of @code.
	 * Tells whether the code before it turns on both FTZ and DAZ.
	 */
	size_t (*find_mode_change)(struct byte_span code, size_t from, bool *ret_flushes);
	struct lane_formula (*formula)(const struct insn *insn); /* of arithmetic on floats */
	bool (*find_fpu_denormal)(struct byte_span fpu_state, struct fpu_register *ret);
	const char *fpu_name; /* of the unit that INSN_FPU is for, or NULL */
	const char *ftz_name; /* what its manuals call FP_MODE_FTZ and FP_MODE_DAZ */
	const char *daz_name;
	const char *wide_build_option; /* has a compiler use wider vectors than the baseline's */
	const char *wide_builds; /* an extended glob for the options of one that needs no more */
	const char *no_fpu_build_option;
	const char *flush_statement; /* in C; turns on FTZ and DAZ */
	const char *silent_insns;    /* examples of those that make NaNs without an exception */
	struct fp_exceptions exceptions;
	const char *no_gather_option;	    /* has gcc load and store elements one by one */
	const char *const *exception_names; /* by their bit in trap_flags; ends with NULL */
};
