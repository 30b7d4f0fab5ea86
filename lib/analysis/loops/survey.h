/* All the loops of one function, with what its samples tell of those that are hot. */
#pragma once

#include "lib/analysis/loops/loop.h"
#include "lib/analysis/loops/witness.h"

struct sampled_address {
	u64 address;
	u64 samples;
	bool is_wanted; /* its loop counts as hot */
};

struct survey_request {
	const struct arch *arch;
	const struct location *location; /* any in the function */
	u32 event;
	bool is_precise; /* its samples name the instruction that caused them */
	VECTOR(struct sampled_address) sampled;
	const struct witnesses *witnesses; /* of any code */
	u64 min_samples;		   /* of a hot loop's own */
	u64 min_hot_samples;		   /* of all those together, or none counts as hot */
	bool is_thorough; /* also study the loops around hot ones, and tangled integer code */
};

/* It must not move. All zeros is empty. */
struct loop_survey {
	struct flow_graph graph;
	VECTOR(struct loop); /* by number. Only the hot ones and their neighbours have steps. */
};

__must_check struct error *survey_init(struct loop_survey *survey,
				       const struct survey_request *request);
void survey_deinit(struct loop_survey *survey);

/* From the code alone: the innermost loop at @location, if its dependences are known; or NULL. */
const struct loop *survey_one_loop(struct loop_survey *survey, const struct arch *arch,
				   const struct location *location);

/* Whether a loop directly in @loop computes on vectors. */
bool loop_has_vector_body(const struct loop_survey *survey, const struct loop *loop);

static inline struct loop *survey_loop_at(const struct loop_survey *survey, u64 address)
{
	return &survey->items[flow_loop_at(&survey->graph, address)];
}
