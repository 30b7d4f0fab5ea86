#include <fnmatch.h>

#include "lib/analysis/findings/kinds/kind.h"

enum {
	WITH_FTZ,
	WITH_DAZ,
	NEAR_PRODUCT, /* a decisive sample near arithmetic that is more than an addition */
};

/* A sample is decisive unless the mode has made its denormals free. */
static struct detection detect(const struct sample_facts *facts)
{
	struct detection found = {};
	unsigned int mode;

	if (!(facts->classes & BIT(LANE_DENORMAL)))
		return found;
	mode = facts->arch->insns->fp_mode(facts->sample->fp_control);
	insn_window_for_each(nearby, facts->window) {
		const unsigned int operands = operands_of_class(facts, nearby, LANE_DENORMAL);
		const bool as_result = nearby->ran && operands & BIT(0);

		if (nearby->insn.kind == INSN_FPU && (operands || fpu_has_denormal(facts, nearby)))
			return (struct detection){ nearby, .is_decisive = true };
		if (!operands || nearby->insn.ignores_flushing)
			continue;
		found.counters = (mode & FP_MODE_FTZ ? BIT(WITH_FTZ) : 0) |
				 (mode & FP_MODE_DAZ ? BIT(WITH_DAZ) : 0);
		found.is_decisive = !(mode & FP_MODE_DAZ) || (as_result && !(mode & FP_MODE_FTZ));
		if (found.is_decisive || !found.culprit)
			found.culprit = nearby;
		if (found.is_decisive)
			break;
	}
	insn_window_for_each(nearby, facts->window) {
		if (found.is_decisive && insn_is_float_arithmetic(&nearby->insn) &&
		    nearby->insn.op >= OP_MULTIPLY)
			found.counters |= BIT(NEAR_PRODUCT);
	}
	return found;
}

/* No lane type is as wide as the FPU's registers, so they are shown as bits. */
static void add_evidence(struct evidence *evidence, const struct sample_facts *facts)
{
	struct evidence_operand *shown = &evidence->operands[evidence->nr_operands];
	struct fpu_register reg;

	if (evidence->insn.kind != INSN_FPU ||
	    !facts->arch->insns->find_fpu_denormal(facts->sample->fpu, &reg))
		return;
	*shown = (struct evidence_operand){ .nr_lanes = ARRAY_SIZE(reg.bits),
					    .active = lane_set_all() };
	memcpy(shown->name, reg.name, sizeof(reg.name));
	memcpy(shown->bytes, reg.bits, sizeof(reg.bits));
	evidence->nr_operands++;
}

/* Whether most samples have the one mode without the other. */
static bool has_only(const struct detection_sum *sum, unsigned int mode, unsigned int other)
{
	return 2 * sum->counters[mode] > sum->samples + 2 * sum->counters[other];
}

static bool source_matches(const struct location *location, const char *pattern)
{
	const struct source_line *line = author_line(location);

	return line->path && !fnmatch(pattern, line->name, FNM_EXTMATCH | FNM_CASEFOLD);
}

#define KEEP_THEM_OUT "Set values to zero once they are tiny, or add a small offset to the input."

static void advise_flushing(struct buffer *out, const struct insn_set *insns,
			    const struct location *location)
{
	buffer_add_string(out, KEEP_THEM_OUT);
	/* These languages define their results, and have no way to change the mode. */
	if (location->dso->kind == DSO_JIT || source_matches(location, "*.@(go|rs|java)"))
		return;
	buffer_printf(out, " Or turn on %s and %s in each thread that runs this code",
		      insns->ftz_name, insns->daz_name);
	if (source_matches(location, "*.@(f|for|f[0-9][0-9])"))
		buffer_add_string(out,
				  "; -ffast-math on the line that links the program does that, "
				  "and changes no code.");
	else
		buffer_printf(out, ": in C, %s.", insns->flush_statement);
	buffer_add_string(out, " 'xperf record --fp-mode=ftz,daz' tries that without a rebuild.");
}

static void advise_for_fpu(struct finding_draft *draft, const struct insn_set *insns)
{
	const struct evidence *evidence = &draft->evidence;
	struct advice *advice = &draft->advice;

	buffer_printf(&advice->detail, "This is %s code, on which %s and %s have no effect.",
		      insns->fpu_name, insns->ftz_name, insns->daz_name);
	buffer_add_string(&advice->remedy, KEEP_THEM_OUT);
	if (evidence->operands[evidence->nr_operands - 1].type == LANE_NONE)
		buffer_add_string(&advice->detail, " The register holds a denormal long double.");
	else
		buffer_printf(&advice->remedy, " Or build with %s, and call %s in each thread.",
			      insns->no_fpu_build_option, insns->flush_statement);
}

struct penalty {
	enum cost_id usual;
	enum cost_id slow;
};

static void penalize(const struct loop *loop __maybe_unused, const struct step *step __maybe_unused,
		     struct demand *demand, const void *context)
{
	const struct penalty *penalty = context;

	if (demand->unit == penalty->usual)
		demand->unit = penalty->slow;
}

/* On some CPUs a denormal only delays the result, which is free unless a chain waits for it. */
static double slowdown_of(const struct loop *loop, const struct cpu_costs *costs,
			  enum cost_width width, struct penalty penalty)
{
	const double usual = loop ? loop_pass_cost(loop, costs, NULL, NULL).cycles : 0;

	if (usual)
		return max(loop_pass_cost(loop, costs, penalize, &penalty).cycles / usual, 1);
	return max(cost_latency(costs, penalty.slow, width) /
			   cost_latency(costs, penalty.usual, width),
		   1);
}

/* Samples gather where the time goes, so those that show a denormal are what it slows. */
static void estimate(struct finding_draft *draft, const struct session *session,
		     const struct detection_sum *sum)
{
	const struct cpu_costs *costs = &session_recording(session)->costs;
	const struct insn *insn = &draft->evidence.insn;
	const enum cost_width width = insn->scalar ? COST_SCALAR : cost_width_of(insn->width);
	const u64 in_products = sum->counters[NEAR_PRODUCT];
	__cleanup(survey_deinit) struct loop_survey survey = {};
	const struct loop *loop;
	double products, sums;

	if (!costs->of[COST_DENORMAL_MULTIPLY][width].latency)
		return;
	loop = survey_one_loop(&survey, session_arch(session), draft->location);
	products = slowdown_of(loop, costs, width,
			       (struct penalty){ COST_MULTIPLY, COST_DENORMAL_MULTIPLY });
	sums = slowdown_of(loop, costs, width, (struct penalty){ COST_ADD, COST_DENORMAL_ADD });
	draft->advice.speedup =
		(double)sum->samples /
		((double)in_products / products + (double)(sum->decisive - in_products) / sums +
		 (double)(sum->samples - sum->decisive));
	buffer_printf(
		&draft->advice.basis,
		"By costs measured on this CPU, denormals in multiplications make %s take %.1f "
		"times as long, and in additions %.1f times.",
		loop ? "this loop" : "those", products, sums);
}

static void advise(struct finding_draft *draft, const struct session *session,
		   const struct detection_sum *sum)
{
	const struct insn_set *insns = session_arch(session)->insns;
	const char *ftz = insns->ftz_name, *daz = insns->daz_name;
	struct advice *advice = &draft->advice;

	if (draft->evidence.insn.kind == INSN_FPU) {
		advise_for_fpu(draft, insns);
		return;
	}
	advice->is_note = !sum->decisive;
	if (advice->is_note) {
		buffer_printf(&advice->detail,
			      "%s is on, so these inputs count as zero: they cost no time, "
			      "but their values are lost.",
			      daz);
		buffer_add_string(&advice->remedy,
				  "None, unless these values matter; then scale the data up.");
		return;
	}
	estimate(draft, session, sum);
	if (has_only(sum, WITH_FTZ, WITH_DAZ))
		buffer_printf(&advice->detail,
			      "%s is on but %s is off: denormal results become zero, but "
			      "denormal inputs like these are still used, and may be slow.",
			      ftz, daz);
	if (has_only(sum, WITH_DAZ, WITH_FTZ)) {
		buffer_printf(&advice->detail,
			      "%s is on but %s is off: denormal inputs count as zero, but "
			      "denormal results are still made, and may be slow.",
			      daz, ftz);
		buffer_printf(&advice->remedy, "Turn on %s too, where the program turns on %s.",
			      ftz, daz);
		return;
	}
	advise_flushing(&advice->remedy, insns, draft->location);
}

DEFINE_FINDING_KIND(FINDING_DENORMAL) = {
	.name = "denormal",
	.seen = "Arithmetic reads or writes denormals",
	.where = "denormal",
	.tone = TONE_WRONG,
	.needs = NEEDS_FLOAT_VALUES,
	.detect = detect,
	.threshold = THRESHOLD_OF_VALUES,
	.add_evidence = add_evidence,
	.advise = advise,
};
