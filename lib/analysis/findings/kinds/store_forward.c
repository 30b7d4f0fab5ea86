/* A load of bytes that no one recent store has all of. It waits until those reach the cache. */
#include "lib/analysis/findings/kinds/kind.h"

enum {
	/* Of the instructions from the load on, which its wait shows in. */
	REACH = 3,
	PIECES = 4, /* that a vector is then taken to be made of */
};

static const double MIN_GAIN = 1.3;

/* The remedy takes the elements one by one, or puts them together in a register. */
static void forward(const struct loop *loop __maybe_unused, const struct step *step __maybe_unused,
		    struct demand *demand, const void *context __maybe_unused)
{
	if (!demand->failed_forwards)
		return;
	demand->failed_forwards = 0;
	demand->shuffles = PIECES * demand->issued;
	demand->issued += 2 * demand->shuffles;
}

static u64 blamed_from(const struct loop *loop, const struct step *load)
{
	u64 blamed = 0;

	for (const struct step *step = load;
	     step < load + REACH && step <= vector_last(&loop->flow.steps); step++)
		blamed += step_facts(loop, step)->blamed;
	return blamed;
}

static void advise(struct advice *out, const struct loop_case *in, const struct step *load)
{
	const struct step_facts *facts = step_facts(in->loop, load);
	const struct build build = case_build(in);
	const unsigned int stored = facts->store->effects.memory.size;

	add_sentence(&out->detail, "This load of %u bytes overlaps a store of %u, which ran ",
		     load->effects.memory.size, stored);
	if (facts->store_distance)
		buffer_printf(&out->detail, "%u pass%s earlier, ", facts->store_distance,
			      facts->store_distance > 1 ? "es" : "");
	else
		buffer_add_string(&out->detail, "just before, ");
	buffer_add_string(
		&out->detail,
		"and needs more than that wrote. So it waits until the store reaches the cache.");
	remedy_begin(&out->remedy, &build);
	if (stored < load->effects.memory.size)
		add_sentence(
			&out->remedy,
			"Put the vector together in a register, or store it whole; or fill a whole "
			"buffer first, and load from it in a later loop.");
	else
		add_sentence(
			&out->remedy,
			"Keep the last results in registers and shuffle them, or write this loop in "
			"scalar code, where each load matches one store. Wider vectors are no remedy.");
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	u64 blamed = 0, most = 0;

	case_for_each_step(step, in) {
		const u64 own =
			step_facts(loop, step)->fails_forwarding ? blamed_from(loop, step) : 0;

		blamed += own;
		if (own > most) {
			most = own;
			out->culprit = step;
		}
	}
	/* Other work may hide the wait, so the samples must show it. */
	if (!out->culprit || 4 * blamed < loop->own_samples ||
	    verdict_estimate(out, in, (struct loop_change){ .after = forward }) < MIN_GAIN)
		return false;
	verdict_cite(out, in, demand_of(loop, out->culprit).access_width,
		     (struct cost_name){ "such a load", COST_FAILED_FORWARD },
		     (struct cost_name){ "another", COST_LOAD });
	advise(&out->advice, in, out->culprit);
	return true;
}

DEFINE_FINDING_KIND(FINDING_STORE_FORWARD) = {
	.name = "store-forward",
	.seen = "A load straddles recent stores",
	.tone = TONE_SLOW,
	.judge = judge,
};
