/*
 * lib/analysis/annotate: samples and lanes, instruction by instruction.
 *
 * Each instruction's samples, and what its lanes held. Give each worker an
 * annotator, merge them into one, and conclude. All zeros is an empty one.
 */
#pragma once

#include "lib/analysis/annotate/exponents.h"
#include "lib/analysis/code/gather_indices.h"
#include "lib/analysis/code/lane_stats.h"
#include "lib/analysis/loops/survey.h"
#include "lib/session/session.h"
#include "lib/symbol/function.h"

enum {
	MAX_SHOWN_INDICES = 16
};

/* Of a gather or a scatter. */
struct index_stats {
	u64 patterns[NR_INDEX_PATTERNS];
	u64 time; /* of the first sample that had them */
	u8 nr;
	s64 first[MAX_SHOWN_INDICES];
};

static inline void index_stats_merge(struct index_stats *into, const struct index_stats *from)
{
	const struct index_stats before = *into;

	if (from->nr && (!into->nr || from->time < into->time))
		*into = *from;
	for (size_t i = 0; i < NR_INDEX_PATTERNS; i++)
		into->patterns[i] = before.patterns[i] + from->patterns[i];
}

/* What the samples of one event at one location saw of one instruction near it. */
struct sighting {
	const struct location *location;
	u32 event;
	int offset;
	u64 samples; /* counted where offset is 0 */
	u64 period;
	u64 amount; /* of those; see event_attr_amount() */
	struct insn insn;
	struct lane_stats lanes;
	struct index_stats indices;
};

static inline void sighting_merge(struct sighting *into, const struct sighting *from)
{
	if (!into->insn.length)
		into->insn = from->insn;
	into->samples += from->samples;
	into->period += from->period;
	into->amount += from->amount;
	index_stats_merge(&into->indices, &from->indices);
	/* Under a JIT, another instruction may have had the same address. */
	if (into->insn.type == from->insn.type)
		lane_stats_merge(&into->lanes, &from->lanes);
}

DEFINE_INTEGER_MAP(sighting_map, struct sighting);

struct annotator {
	const struct arch *arch;
	struct insn_window_cache windows;
	struct sighting_map sightings;
	struct witnesses witnesses;
	struct exponent_log *exponents; /* if not NULL, it gets each sample */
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
	u64 period;
	struct lane_stats lanes;
	struct index_stats indices;
	/* These three are from the survey; the last two are NULL in cold code. */
	u64 blamed; /* the samples that it is the likely culprit of */
	const struct step *step;
	const struct step_facts *facts;
	bool is_target; /* of a jump in its function */
	bool is_hot;	/* it is near a good part of the function's samples */
};

/* Valid while the session lives. */
struct annotated_function {
	const struct arch *arch;
	const struct location *location; /* the hottest; function_label() names it */
	u64 samples;
	u64 period;
	u64 amount;
	double percent; /* of the event's amount */
	/* By address: all of the function, or only what was sampled if its extent is unknown. */
	VECTOR(struct annotated_insn) insns;
	struct loop_survey *survey; /* NULL until there is one */
};

void annotated_function_deinit(struct annotated_function *function);

/* NULL if none starts there. */
struct annotated_insn *annotated_insn_at(const struct annotated_function *function, u64 address);

/* Finds the loops and the culprits of a function that @annotator concluded. */
__must_check struct error *annotated_function_survey(struct annotated_function *function,
						     const struct annotator *annotator,
						     const struct recorded_event *event);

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

/* The keys are for event 0. */
DEFINE_HASH_MAP(function_set, struct function_key, bool, function_key_hash, function_keys_equal);

/* The same, and also the @wanted functions that have any sample. */
__must_check struct error *annotator_conclude_with(const struct annotator *annotator,
						   const struct recorded_event *event,
						   double min_percent, size_t max_functions,
						   const struct function_set *wanted,
						   struct annotations *ret);
