/* A loop that stores vectors on the stack and loads them again, having run out of registers. */
#include "lib/analysis/findings/kinds/kind.h"

enum {
	FEWEST_REGISTERS = 16,
	/* Compilers keep one or two free. */
	SPARE_REGISTERS = 2,
};

/* A large transform or cipher parks some intermediate results, and is still the best there is. */
static const double MIN_GAIN_OF_STATE = 1.1, MIN_GAIN_OF_TEMPORARIES = 1.3;

struct spills {
	const struct step *store; /* that is blamed most */
	unsigned int nr_slots;
	unsigned int nr_carried; /* from one pass to the next */
	u64 registers;
};

static bool uses_a_slot(const struct loop *loop, const struct step *step)
{
	const struct variable *cell = &loop->flow.variables.items[step->cell];
	const struct memory_stream *stream = step_facts(loop, step)->stream;

	return step->cell && cell->size >= 16 && cell->is_stored && cell->is_loaded &&
	       !cell->is_torn && stream && stream->is_on_stack;
}

static void keep_in_registers(const struct loop *loop, const struct step *step,
			      struct demand *demand, const void *context __maybe_unused)
{
	if (!uses_a_slot(loop, step))
		return;
	demand->skips_memory = true;
	demand->issued *= step->insn.op != OP_COPY;
}

/* A smaller tile uses each input less often, so it loads more of them. */
static void shrink_tile(const struct loop *loop, const struct step *step, struct demand *demand,
			const void *context)
{
	keep_in_registers(loop, step, demand, context);
	if (!step->cell && step->effects.memory.reads && !step_computes(loop, step) &&
	    !loop_counts_in_memory(loop))
		demand_scale(demand, 1.5);
}

static struct spills count_spills(const struct loop_case *in)
{
	const struct loop *loop = in->loop;
	bool is_counted[NR_VARIABLES] = {};
	struct spills spills = {};

	case_for_each_step(step, in) {
		spills.registers |= (step->effects.reads | step->effects.writes) & VECTOR_REGS;
		if (!step->effects.memory.writes || !uses_a_slot(loop, step) ||
		    is_counted[step->cell])
			continue;
		is_counted[step->cell] = true;
		spills.nr_slots++;
		spills.nr_carried += step_facts(loop, step)->on_chain;
		if (!spills.store ||
		    step_facts(loop, step)->blamed > step_facts(loop, spills.store)->blamed)
			spills.store = step;
	}
	return spills;
}

static void advise(struct advice *out, const struct loop_case *in, const struct spills *spills,
		   const struct build *build)
{
	const unsigned int nr_registers = count_bits(spills->registers);

	add_sentence(&out->detail,
		     "Each pass stores %u vector%s there, beside the %u in registers.",
		     spills->nr_slots, spills->nr_slots > 1 ? "s" : "", nr_registers);
	if (spills->nr_carried)
		add_sentence(&out->detail, "The next pass needs %u of them.", spills->nr_carried);
	remedy_begin(&out->remedy, build);
	if (build_is_unoptimized(build) || loop_counts_in_memory(in->loop)) {
		add_sentence(&out->remedy, "This code is not optimized. Build with -O2.");
		return;
	}
	if (spills->nr_carried)
		add_sentence(&out->remedy,
			     "Keep at least %u fewer vectors alive at once:", spills->nr_carried);
	else
		add_sentence(&out->remedy, "Keep fewer vectors alive at once:");
	add_sentence(&out->remedy, "use a smaller tile, unroll less, or split the loop in two.");
	if (nr_registers <= FEWEST_REGISTERS && in->cpu.floats > 256)
		add_sentence(&out->remedy,
			     "Code that is built for all this CPU has would get %u registers.",
			     in->arch->nr_vectors);
}

/* Their state is as large as it is. Integer code has a choice only in the number of its sums. */
static bool is_cipher_or_transform(const struct loop *loop, const struct spills *spills)
{
	return !lane_is_float(loop->lanes) &&
	       (!spills->nr_carried || loop_dependence_kinds(loop) & ~REDUCTIONS);
}

static bool judge(const struct loop_case *in, struct verdict *out)
{
	const struct loop *loop = in->loop;
	const struct spills spills = count_spills(in);
	struct build build;

	/* Around a call, the registers are not too few but the callee's. */
	if (!spills.store || !loop_is_innermost(loop) || loop->has_call)
		return false;
	build = case_build(in);
	if (!build_is_unoptimized(&build) && !loop_counts_in_memory(loop) &&
	    (count_bits(spills.registers) < FEWEST_REGISTERS - SPARE_REGISTERS ||
	     is_cipher_or_transform(loop, &spills)))
		return false;
	if (case_gain(in, (struct loop_change){ .after = keep_in_registers }) <
	    (spills.nr_carried ? MIN_GAIN_OF_STATE : MIN_GAIN_OF_TEMPORARIES))
		return false;
	out->culprit = spills.store;
	verdict_estimate(out, in, (struct loop_change){ .after = shrink_tile });
	advise(&out->advice, in, &spills, &build);
	return true;
}

DEFINE_FINDING_KIND(FINDING_SPILL) = {
	.name = "spill",
	.seen = "A loop keeps vectors on the stack",
	.tone = TONE_SLOW,
	.judge = judge,
};
