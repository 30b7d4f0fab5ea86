/*
 * A vector loop whose runs are so short that the time goes to its remainder or its set-up.
 * The case is that code: a remainder loop, or what lies around the vector loop.
 */
#include <inttypes.h>

#include "lib/analysis/findings/kinds/kind.h"

enum {
	MAX_SHORT_TRIPS = 4,
	MAX_SETUP_STEPS = 80,
	/* The rest takes at least so many times as long as the vector body. */
	REMAINDER_RATIO = 2,
	SETUP_RATIO = 3,
};

/* It only tests, broadcasts and folds; and is long beside the passes that it does that for. */
static bool is_heavy_setup(const struct loop *around, const struct loop *body)
{
	u64 nr = 0;

	loop_for_each_step(step, around) {
		if (!step_facts(around, step)->weight)
			continue;
		if (insn_is_vector(&step->insn) && step->insn.op >= OP_MULTIPLY &&
		    !step->insn.scalar)
			return false;
		nr++;
	}
	return !around->has_call && nr <= MAX_SETUP_STEPS &&
	       nr >= 2 * body->trips.usual * body->mix.instructions;
}

static unsigned int widest_access(const struct loop *loop)
{
	unsigned int size = 0;

	vector_for_each(stream, &loop->streams) {
		if (stream_is_dense(stream))
			size = max(size,
				   loop->flow.steps.items[stream->first_step].effects.memory.size);
	}
	return size;
}

/* What an unrolled loop leaves over is done in vectors that are just as full. */
static bool is_as_wide(const struct loop *loop, const struct loop *body)
{
	return loop->vector_body == body && loop->bits == body->bits &&
	       widest_access(loop) == widest_access(body);
}

static u64 samples_as_wide(const struct loop_survey *survey, const struct loop *body)
{
	u64 samples = 0;

	for (size_t n = 0; n < survey->nr; n++)
		samples += is_as_wide(&survey->items[n], body) ? survey->items[n].samples : 0;
	return samples;
}

static bool is_starved(const struct loop_survey *survey, const struct loop *body)
{
	const struct loop *around = &survey->items[loop_parent(body)];
	const u64 as_wide = samples_as_wide(survey, body), in_vectors = body->samples + as_wide;
	const u64 in_remainder = body->remainder_samples - as_wide;
	const u64 rest = in_remainder + body->setup_samples;

	if (body->trips.usual > MAX_SHORT_TRIPS && body->samples)
		return false;
	if (in_remainder && 8 * in_remainder >= rest)
		return rest >= REMAINDER_RATIO * in_vectors;
	return body->samples && body->trips.usual && rest >= SETUP_RATIO * in_vectors &&
	       is_heavy_setup(around, body);
}

static const struct loop *find_body(const struct loop_case *in)
{
	const struct loop *loop = in->loop, *best = NULL;

	if (loop->role == ROLE_REMAINDER)
		return loop->vector_body;
	if (loop_is_innermost(loop))
		return NULL;
	vector_for_each(inner, in->survey) {
		if (!inner->number || loop_parent(inner) != loop->number)
			continue;
		/* What lies around other work is not for this loop to answer for. */
		if (!inner->setup_samples && !inner->remainder_samples &&
		    inner->role != ROLE_REMAINDER && inner->samples > loop->own_samples / 4)
			return NULL;
		if (inner->role != ROLE_REMAINDER && inner->bits &&
		    (!best || inner->samples + inner->remainder_samples >
				      best->samples + best->remainder_samples))
			best = inner;
	}
	return best;
}

static const struct step *hottest_work(const struct loop_case *in)
{
	const struct step *hottest = NULL;

	case_for_each_step(step, in) {
		if (step_computes(in->loop, step) &&
		    (!hottest ||
		     step_facts(in->loop, step)->blamed > step_facts(in->loop, hottest)->blamed))
			hottest = step;
	}
	return hottest;
}

/* The elements that one run of @loop works on. */
static double elements_of(const struct loop *loop, const struct loop *body)
{
	return (double)max(loop->trips.usual, 1) * (double)loop_pace(loop) / lane_size(body->lanes);
}

/* With a row in each lane, a sum need not take its vectors apart. */
static void transpose(const struct loop *loop, const struct step *step, struct demand *demand,
		      const void *per_pass)
{
	if (loop->dependences.nr && (step->insn.scalar || step->insn.op == OP_SHUFFLE))
		demand_scale(demand, 1 / *(const double *)per_pass);
}

/* Had the vector body all the work, each element would cost what it does there. */
static void estimate(struct verdict *out, const struct loop_case *in, const struct loop *body)
{
	const struct loop *loop = in->loop;
	const double per_pass = (double)loop_pace(body) / lane_size(body->lanes);
	const bool is_loop = loop->role == ROLE_REMAINDER;
	const double elements = is_loop ? elements_of(loop, body) : per_pass - 1;
	struct pass_cost pass;
	double now, then;

	out->gain = 2;
	if (!in->measured)
		return;
	now = loop_pass_cost(loop, in->measured, NULL, NULL).cycles *
	      (is_loop ? (double)max(loop->trips.usual, 1) : 1);
	/* A long run has no start to pay for, and each of its lanes a chain of its own. */
	pass = loop_pass_cost(body, in->measured, transpose, &per_pass);
	then = pass_cost_without(&pass, LIMIT_CHAIN) * max(elements / per_pass, 0.25);
	out->advice.speedup = max(now / then, 1);
	buffer_printf(
		&out->advice.basis,
		"By costs measured on this CPU, this code takes about %.1f cycles for each row, and the "
		"vector loop would take %.1f for the same elements.",
		now, then);
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *body = find_body(in);
	struct build build;
	u64 per_pass;

	if (!body || !loop_pace(body) || is_as_wide(in->loop, body) ||
	    !is_starved(in->survey, body))
		return false;
	per_pass = max(loop_pace(body) / lane_size(body->lanes), 1);
	out->culprit = hottest_work(in);
	estimate(out, in, body);
	add_sentence(&out->advice.detail, "The vector loop takes %" PRIu64 " elements a pass, but ",
		     per_pass);
	if (body->samples && body->trips.usual)
		buffer_printf(&out->advice.detail, "makes only %" PRIu64 " pass%s a run.",
			      body->trips.usual, body->trips.usual > 1 ? "es" : "");
	else
		buffer_add_string(&out->advice.detail,
				  body->samples ? "has few of the samples." : "was never sampled.");
	build = case_build(in);
	remedy_begin(&out->advice.remedy, &build);
	if (body->dependences.nr)
		add_sentence(
			&out->advice.remedy,
			"Each short row ends in a reduction of its own. Transpose the data, so that "
			"each lane works on another row.");
	else
		add_sentence(
			&out->advice.remedy,
			"Make the runs long: go through all rows in one loop if they lie end to end, "
			"or pad them so that they do, or swap the loops.");
	return true;
}

DEFINE_FINDING_KIND(FINDING_SHORT_TRIP) = {
	.name = "short-trip",
	.seen = "The time goes to the remainder or the set-up of a vector loop",
	.tone = TONE_SLOW,
	.judge = judge,
};
