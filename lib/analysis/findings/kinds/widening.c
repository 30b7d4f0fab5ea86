#include "lib/analysis/findings/kinds/widening.h"

enum {
	/* With more chains than this, somebody has already thought of them. */
	FEW_CHAINS = 2,
	MIN_PARTIAL_RESULTS = 4,
};

void widen(const struct loop *loop, const struct step *step, struct demand *demand,
	   const void *context)
{
	const struct memory_stream *stream = step_facts(loop, step)->stream;
	const struct widening *widening = context;
	const bool is_packed = step->insn.width >= widening->bits && !step->insn.scalar;

	/* Around scalar work, packed code takes vectors apart and puts them together. */
	if (loop->bits && widening->factor > (double)widening->bits / loop->bits &&
	    !step->insn.scalar) {
		demand_scale(demand, step->insn.op == OP_SHUFFLE ? 0 :
				     is_packed			 ? 1 :
						 (double)loop->bits / widening->bits);
		return;
	}
	demand_scale(demand, 1 / widening->factor);
	demand->latency_scale /= widening->reorders ? PARTIAL_RESULTS : 1;
	demand->width = demand->access_width = cost_width_of(widening->bits);
	demand->splits = 0;
	if (demand->unit == NO_UNIT && step_computes(loop, step))
		demand->unit = COST_LOGIC;
	demand->skips_memory = stream && stream->motion == MOTION_FIXED;
	/* Code that is not optimized mostly moves variables about, and works out addresses. */
	if (widening->optimizes && !step_computes(loop, step) && (!stream || demand->skips_memory))
		demand->issued = 0;
	demand->is_packed = stream && stream->motion != MOTION_FIXED && !stream_is_dense(stream);
}

/* Each element of a pass has an accumulator of its own, which can become a lane. */
static bool has_partial_results(const struct loop *loop)
{
	return loop->dependences.nr >= MIN_PARTIAL_RESULTS &&
	       loop->dependences.nr * lane_size(loop->lanes) <= loop_pace(loop);
}

unsigned int widening_needs(const struct loop_case *in)
{
	const struct loop *loop = in->loop;
	unsigned int needs = NEED_VECTORIZER | (loop->flow.sets_errno ? NEED_NO_ERRNO : 0) |
			     (loop->flow.mends_complex ? NEED_PLAIN_COMPLEX : 0);

	if (loop->isa < (lane_is_float(loop->lanes) ? ISA_AVX : ISA_AVX2) &&
	    in->cpu.integers >= 256)
		needs |= NEED_WIDE_VECTORS;
	vector_for_each(dependence, &loop->dependences) {
		const struct insn *insn = &loop->flow.steps.items[dependence->step].insn;

		if (dependence->kind == DEPENDENCE_EXTREME && insn->kind >= INSN_COMPARE)
			needs |= NEED_NO_NANS;
		else if (dependence->is_float && !has_partial_results(loop))
			needs |= NEED_REORDERING;
	}
	case_for_each_step(step, in) {
		/* The second is for floor() and its like. */
		if ((step->is_conditional && insn_is_float_arithmetic(&step->insn) &&
		     !loop->flow.sets_errno) ||
		    (step->insn.kind == INSN_FLOAT && step->insn.op == OP_OTHER))
			needs |= NEED_NO_TRAPS;
	}
	return needs;
}

bool chain_holds_back(const struct loop *loop, const struct pass_cost *cost)
{
	return cost->limits[LIMIT_CHAIN] >= pass_cost_without(cost, LIMIT_CHAIN) *
						    (loop->dependences.nr > FEW_CHAINS ? 2.5 : 1.6);
}

bool widening_would_wait(const struct loop_case *in, struct widening widening)
{
	struct pass_cost cost;

	widening.reorders = false;
	cost = loop_pass_cost(in->loop, in->usual, widen, &widening);
	/* The compiler may do with fewer instructions than the model expects. */
	cost.limits[LIMIT_CHAIN] *= 1.5;
	return chain_holds_back(in->loop, &cost);
}

void widening_foresee(struct buffer *remedy, const struct loop_case *in,
		      const struct widening *widening)
{
	bool would_split = false;

	vector_for_each(stream, &in->loop->streams)
		would_split |= stream_is_dense(stream) && stream->has_start &&
			       stream->start_offset % (widening->bits / 8);
	if (would_split)
		add_sentence(remedy,
			     "Also align its arrays to %d bytes, or the wider accesses will "
			     "split cache lines.",
			     CACHE_LINE);
}
