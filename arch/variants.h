/*
 * A binary may have several variants of one function, each for another extension, and pick one
 * at run time. This is what it takes to know them by their names, and to see them being picked.
 */
#pragma once

#include "arch/insn.h"

/* A part of a name that tells what a variant was built for, as in dot_avx2. */
struct variant_word {
	const char *text;
	u8 level;	  /* the newer is the greater; 0 for plain code */
	const char *flag; /* that a CPU must have for it, or NULL */
};

/* How a well-known library picks its variants. */
struct variant_library {
	const char *files; /* extended globs for its name, and for its functions in any binary */
	const char *functions;
	u16 widest;		/* the most bits that it picks by itself; 0 if that is not known */
	bool knows_best;	/* it passes over wider variants on purpose */
	const char *option;	/* of a command, that holds it back; an extended glob, or NULL */
	const char *remedy;	/* or NULL */
	bool remedy_takes_word; /* which ends in a variable that the better variant's word is for */
};

enum {
	BASE_NONE = 64, /* the offset is an address */
	BASE_STACK,
	BASE_USE, /* the offset stands for a call or a return that takes the value */
};

/* Where a value ends up: at an offset from a holder, or from one of those. */
struct destination {
	u64 offset;
	u8 base;
};

/*
 * What an instruction does with values of the size of an address. A holder is a general
 * register or such a lane of a vector register; they are numbered from 0 to 62.
 */
struct word_transfer {
	u64 overwritten; /* a bit for each holder */
	struct holder_copy {
		u64 from; /* one bit, or none */
		u64 to;
	} copies[2];

	u64 receiver;	 /* the holder of either of the next two; none if it is stored at once */
	u64 constant;	 /* an address that it forms, or 0 */
	u64 loaded_from; /* an address that it reads, or 0 */

	u64 stored[2]; /* the holders that it writes to @destination, and to the word after that */
	struct destination destination;
	u64 used; /* the holders that it calls, passes or returns */
};

typedef struct error *mention_fn(u64 source, u64 target, void *context);

enum {
	MENTION_FILTER_SIZE = 1 << 14
};

struct variant_rules {
	/* The later of two words is preferred. Both lists end with {}. */
	const struct variant_word *words;
	const struct variant_library *libraries;

	/* @flags are those of /proc/cpuinfo; where they are NULL, @widths stand in. */
	bool (*cpu_has)(const char *flags, struct cpu_widths widths, const char *flag);
	/* The flag that a CPU must have to run @insn, or NULL. */
	const char *(*flag_needed)(const struct insn *insn);
	/* Far cheaper than decoding. False if @code has no vectors above the baseline's. */
	bool (*may_be_wide)(struct byte_span code);
	/*
	 * Visits what may be a jump or a call to an address, or may take it or read from it, if
	 * @filter is set at that address modulo its size. Other bytes may look like that by chance.
	 */
	struct error *(*visit_mentions)(const struct linked_code *code,
					const bool filter[MENTION_FILTER_SIZE], mention_fn *visit,
					void *context);
	void (*find_transfer)(const struct insn *insn, u64 address, struct word_transfer *ret);
	/* Whether these two ask if a number is large, as opposed to testing a flag or a level. */
	bool (*tests_size)(const struct insn *compare, const struct insn *branch);
};
