/*
 * lib/analysis/annotate: samples and lanes, instruction by instruction.
 *
 * Each instruction's samples, and what its lanes held. Give each worker an
 * annotator, merge them into one, and conclude. All zeros is an empty one.
 */
#pragma once

#include "lib/analysis/code/lane_stats.h"
#include "lib/session/session.h"
#include "lib/symbol/function.h"

/* Binary exponents, as ilogb() gives them, from the least denormal double up. */
enum {
	MIN_EXPONENT = -1074,
	NR_EXPONENTS = 1023 - MIN_EXPONENT + 1,
};

/* Of the active lanes that floating-point arithmetic read or wrote. */
struct exponent_histogram {
	u64 types[NR_LANE_TYPES];     /* how many lanes had each type */
	u64 classes[NR_LANE_CLASSES]; /* only normal and denormal ones have an exponent */
	u64 counts[NR_EXPONENTS];     /* from MIN_EXPONENT */
};

/* What the samples of one event at one location saw of one instruction near it. */
struct sighting {
	const struct location *location;
	u32 event;
	int offset;
	u64 samples; /* counted where offset is 0 */
	u64 amount;  /* of those; see event_attr_amount() */
	struct insn insn;
	struct lane_stats lanes;
};

static inline void sighting_merge(struct sighting *into, const struct sighting *from)
{
	if (!into->insn.length)
		into->insn = from->insn;
	into->samples += from->samples;
	into->amount += from->amount;
	/* Under a JIT, another instruction may have had the same address. */
	if (into->insn.type == from->insn.type)
		lane_stats_merge(&into->lanes, &from->lanes);
}

DEFINE_INTEGER_MAP(sighting_map, struct sighting);
DEFINE_HASH_MAP(histogram_map, struct function_key, struct exponent_histogram *, function_key_hash,
		function_keys_equal);

struct annotator {
	const struct arch *arch;
	struct insn_window_cache windows;
	struct sighting_map sightings;
	struct histogram_map histograms;
};

void annotator_deinit(struct annotator *annotator);

/* Takes any sample of the session that @disassembler serves. */
__must_check struct error *annotator_add(struct annotator *annotator,
					 struct disassembler *disassembler,
					 const struct session_sample *sample);

/* @from still needs its annotator_deinit(). */
__must_check struct error *annotator_merge(struct annotator *into, struct annotator *from);

struct annotated_insn {
	u64 address;
	struct insn insn;		/* all zeros if the code is not at hand */
	const struct source_line *line; /* never NULL */
	u64 samples;
	struct lane_stats lanes;
	bool is_target; /* of a jump in its function */
	bool is_hot;	/* it is near a good part of the function's samples */
};

/* Valid while the session lives. */
struct annotated_function {
	const struct arch *arch;
	const struct location *location; /* the hottest; function_label() names it */
	u64 samples;
	u64 amount;
	double percent; /* of the event's amount */
	/* By address: all of the function, or only what was sampled if its extent is unknown. */
	VECTOR(struct annotated_insn) insns;
	struct exponent_histogram *exponents; /* NULL if no such lanes were seen */
};

void annotated_function_deinit(struct annotated_function *function);

struct annotations {
	VECTOR(struct annotated_function); /* the hottest first */
};

void annotations_deinit(struct annotations *annotations);

/*
 * Annotates the functions with at least @min_percent of @event's samples, but
 * no more than @max_functions. *@ret needs annotations_deinit() even if this fails.
 */
__must_check struct error *annotator_conclude(const struct annotator *annotator,
					      const struct recorded_event *event,
					      double min_percent, size_t max_functions,
					      struct annotations *ret);
