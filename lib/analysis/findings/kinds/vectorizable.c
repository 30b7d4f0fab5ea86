#include "lib/analysis/findings/kinds/vectorizable.h"

#include <fnmatch.h>

enum {
	SHORTEST_VECTOR = 4, /* lanes */
	/* Compilers mostly widen bytes to compute with them. */
	SHORTEST_LANE = 16,
};

/* Those that glibc's libmvec has. */
#define VECTOR_MATH                                                                              \
	"?(__)@(?(a)@(sin|cos|tan)?(h)|atan2|sincos|exp?(2|10|m1)|log?(2|10|1p)|pow|cbrt|hypot|" \
	"erf?(c))?(f)?(_finite)"

static void add_work(struct scalar_work *work, const struct step *step, bool on_floats,
		     unsigned int lane_bits)
{
	if (work->on_floats && !on_floats)
		return;
	if (!work->first || on_floats != work->on_floats) {
		work->first = step;
		work->nr = 0;
	}
	work->nr++;
	work->on_floats = on_floats;
	work->lane_bits = max(work->lane_bits, lane_bits);
}

static void add_call(struct scalar_work *work, const struct loop *loop, const struct step *step)
{
	char name[sizeof(work->math_call)];

	step_callee(loop->graph, step, name, sizeof(name));
	if (!fnmatch(VECTOR_MATH, name, FNM_EXTMATCH)) {
		memcpy(work->math_call, name, sizeof(name));
	} else if (!fnmatch("sqrt?(f)", name, FNM_EXTMATCH)) {
		work->calls_root = true;
	} else {
		work->calls_other = true;
		return;
	}
	add_work(work, step, true, fnmatch("!(erf)f?(_finite)", name, FNM_EXTMATCH) ? 64 : 32);
}

/* Such as a bit scan, a division of integers, or a product of twice the width. */
static bool is_odd(const struct step *step)
{
	const struct insn *insn = &step->insn;

	if (step->effects.converts_long)
		return true;
	if (insn->kind != INSN_PLAIN || !step->effects.writes)
		return insn->kind == INSN_CRYPTO;
	return insn->op == OP_OTHER || insn->op == OP_DIVIDE ||
	       (insn->op == OP_MULTIPLY && count_bits(step->effects.writes) > 2);
}

static void add_step(struct scalar_work *work, const struct loop *loop, const struct step *step)
{
	const struct memory_stream *stream = step_facts(loop, step)->stream;
	const struct insn *insn = &step->insn;

	if (stream && stream->motion != MOTION_FIXED && step->effects.memory.size <= sizeof(u64))
		work->lane_bits = max(work->lane_bits, 8u * step->effects.memory.size);
	work->has_odd_step |= is_odd(step);
	if (!step_computes(loop, step) || !step_facts(loop, step)->weight)
		return;
	if (insn_is_vector(insn) && !insn->scalar)
		work->nr_packed++;
	else
		add_work(work, step, insn_is_float_arithmetic(insn),
			 insn->type ? 8 * lane_size(insn->type) : SHORTEST_LANE);
}

struct scalar_work scalar_work_of(const struct loop *loop)
{
	struct scalar_work work = {};

	loop_for_each_step(step, loop) {
		if (step->is_own && step->insn.landmark == LANDMARK_CALL)
			add_call(&work, loop, step);
		else if (step->is_own)
			add_step(&work, loop, step);
	}
	return work;
}

u64 scalar_run_length(const struct loop *loop, const struct scalar_work *work)
{
	return min(loop->trips.usual, UINT32_MAX) * max(8 * loop_pace(loop) / work->lane_bits, 1);
}

static bool has_irregular_access(const struct loop *loop)
{
	loop_for_each_step(step, loop) {
		const struct memory_stream *stream = step_facts(loop, step)->stream;

		if (step->effects.memory.size && (!stream || stream->motion == MOTION_IRREGULAR))
			return true;
	}
	return false;
}

struct hindrance find_hindrance(const struct loop *loop, const struct scalar_work *work)
{
	static const struct hindrance no_loop = {
		"It is in no loop of its function.",
		"If a loop calls this for each element, let that loop inline it, or call a form of "
		"it that takes vectors.",
	};
	static const struct hindrance call = {
		"The loop makes a call.",
		"If the callee could be inlined, the loop might be vectorized.",
	};
	static const struct hindrance recurrence = {
		"Each pass needs a result of an earlier one.",
		"If there are several independent signals or problems, give each a lane, and step "
		"them together.",
	};
	static const struct hindrance too_short = {
		"The loop makes too few passes to fill a vector.",
		"To vectorize the loop around it, keep each component in an array of its own.",
	};

	if (!loop->number)
		return no_loop;
	if (!loop_is_innermost(loop))
		return (struct hindrance){ .reason = "It is in a loop that has inner loops." };
	if (work->calls_other)
		return call;
	if (loop_dependence_kinds(loop) & ~REDUCTIONS || loop->may_overlap)
		return recurrence;
	if (!loop->is_countable)
		return (struct hindrance){ .reason = "The data decide when the loop ends." };
	if (has_irregular_access(loop))
		return (struct hindrance){ .reason = "Its addresses depend on the data." };
	if (work->has_odd_step)
		return (struct hindrance){ .reason =
						   "Vectors have no instruction for some of it." };
	if (loop->trips.usual && scalar_run_length(loop, work) < SHORTEST_VECTOR)
		return too_short;
	return (struct hindrance){};
}
