/* A loop whose units stand idle while each step of one chain waits for the last. */
#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/kinds/widening.h"

enum {
	MIN_CHAINS = 4,
	MAX_CHAINS = 8, /* more would not leave enough registers */
};

static void interleave(const struct loop *loop __maybe_unused,
		       const struct step *step __maybe_unused, struct demand *demand,
		       const void *nr_chains)
{
	demand->latency_scale /= *(const unsigned int *)nr_chains;
}

static unsigned int count_chain_ops(const struct loop_case *in)
{
	unsigned int ops = 0;

	case_for_each_step(step, in) {
		if (step_facts(in->loop, step)->on_chain && step_computes(in->loop, step))
			ops |= BIT(step->insn.op);
	}
	return count_bits(ops);
}

/*
 * Chains of general registers are hashes, decoders and searches, whose order is their meaning. A
 * reduction that takes no data only counts or passes time.
 */
static const struct dependence *find_chain(const struct loop_case *in)
{
	const struct dependence *found = NULL;

	vector_for_each(dependence, &in->loop->dependences) {
		const struct insn *insn = &in->loop->flow.steps.items[dependence->step].insn;
		const bool is_reduction = BIT(dependence->kind) & REDUCTIONS;

		if (dependence->kind == DEPENDENCE_CHASE)
			return NULL;
		if ((dependence->is_float ||
		     (is_reduction && insn->kind == INSN_INTEGER && insn->op >= OP_MULTIPLY)) &&
		    (dependence->takes_data ||
		     (!is_reduction && (count_chain_ops(in) > 1 || insn->op == OP_MULTIPLY_ADD))) &&
		    (!found || dependence->kind > found->kind))
			found = dependence;
	}
	return found;
}

static void advise(struct advice *out, const struct loop_case *in, const struct dependence *chain,
		   unsigned int nr_chains)
{
	const struct loop *loop = in->loop;
	const struct build build = case_build(in);
	const size_t nr_now = loop_count_dependences(loop, chain->kind);

	remedy_begin(&out->remedy, &build);
	if (!(BIT(chain->kind) & REDUCTIONS)) {
		add_sentence(&out->detail,
			     "The chain is a %s: each pass needs a result of an earlier one.",
			     dependence_name(chain->kind));
		add_sentence(
			&out->remedy,
			"No compiler option breaks such a chain. If there are several independent channels "
			"or problems, step at least %u of them in one loop, %s.",
			nr_chains,
			loop->bits ? "each in its own vectors" : "best each in a lane of a vector");
		/* Its authors know what a recurrence is, and its callers cannot change that. */
		out->is_note = build.is_installed;
		return;
	}
	add_sentence(&out->detail, "The chain is a %s in %zu accumulator%s.",
		     dependence_name(chain->kind), nr_now, nr_now > 1 ? "s" : "");
	add_sentence(
		&out->remedy,
		"Use %u times as many accumulators, let successive %s go to different ones, and combine "
		"them after the loop.%s",
		nr_chains, loop->bits ? "vectors" : "elements",
		chain->is_float && chain->kind != DEPENDENCE_EXTREME ?
			" The rounding will change." :
			"");
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	const struct dependence *chain = find_chain(in);
	unsigned int nr_chains = 2;

	if (!chain || loop->has_call || loop->role == ROLE_REMAINDER ||
	    !chain_holds_back(loop, &in->cost))
		return false;
	/* Unrolling also spreads the counting, so there is more room than it seems. */
	while (2 * nr_chains * loop->dependences.nr <= MAX_CHAINS &&
	       (nr_chains * loop->dependences.nr < MIN_CHAINS ||
		nr_chains * pass_cost_without(&in->cost, LIMIT_CHAIN) <
			1.5 * in->cost.limits[LIMIT_CHAIN]))
		nr_chains *= 2;
	out->culprit = &loop->flow.steps.items[chain->step];
	verdict_estimate(out, in,
			 (struct loop_change){ .after = interleave, .context = &nr_chains });
	advise(&out->advice, in, chain, nr_chains);
	return true;
}

DEFINE_FINDING_KIND(FINDING_LATENCY) = {
	.name = "latency",
	.seen = "A loop waits for a chain of dependent operations",
	.tone = TONE_SLOW,
	.judge = judge,
	.yields_to = BIT(FINDING_SCALAR) | BIT(FINDING_SPILL) | BIT(FINDING_STORE_FORWARD) |
		     BIT(FINDING_SHORT_TRIP),
};
