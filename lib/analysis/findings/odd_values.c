#include "lib/analysis/findings/odd_values.h"

#include "lib/analysis/code/faults.h"
#include "lib/analysis/code/fp_control.h"

enum {
	MAX_LISTED_LANES = 4,
	/* So many samples must show the value, and so many fail to show it coming from memory. */
	MIN_UNEXPLAINED = 3,
	MIN_CHANCES = 100,
};

/* Where an instruction has lanes of some class. */
struct odd_operands {
	bool result;
	bool input; /* that it passes on */
	bool memory;
};

static struct odd_operands find_odd_operands(const struct sample_facts *facts,
					     const struct nearby_insn *nearby,
					     enum lane_class class)
{
	struct odd_operands odd = {};

	for_each_bit(i, operands_of_class(facts, nearby, class)) {
		const struct insn_operand *operand = &nearby->insn.operands[i];

		if (nearby->ran && operand->written) {
			odd.result = true;
		} else if (!insn_drops(&nearby->insn, operand, class)) {
			odd.input = true;
			odd.memory |= operand->place >= PLACE_MEMORY;
		}
	}
	return odd;
}

u32 exceptions_making(const struct arch *arch, enum lane_class class)
{
	const struct fp_exceptions *bits = &arch->insns->exceptions;

	return class == LANE_NAN ? bits->invalid : bits->overflow | bits->divzero;
}

static bool is_made_by(const struct sample_facts *facts, const struct nearby_insn *nearby,
		       enum lane_class class)
{
	const struct lane_set made = lanes_made(facts->arch, nearby, facts->sample, class);

	return lane_set_count(&made);
}

struct detection detect_odd_value(const struct sample_facts *facts, enum lane_class class)
{
	const struct sample *sample = facts->sample;
	struct detection found = {};

	if (!(facts->classes & BIT(class)))
		return found;
	insn_window_for_each(nearby, facts->window) {
		const struct odd_operands odd = find_odd_operands(facts, nearby, class);
		enum value_fate fate;

		if (!odd.result && (!odd.input || (found.culprit && !odd.memory)))
			continue;
		fate = nearby_fate(facts->window, nearby, sample, class);
		/* A NaN in memory is in the data, whatever becomes of this copy. */
		if (fate == FATE_DROPPED && !(odd.memory && class == LANE_NAN))
			continue;
		if (fate == FATE_KEPT && is_made_by(facts, nearby, class))
			return (struct detection){ nearby, .is_decisive = true };
		found.culprit = found.culprit ?: nearby;
		if (odd.memory)
			found.counters |= BIT(ODD_FROM_MEMORY);
		if (fate == FATE_KEPT && !odd.input &&
		    sample->fp_control & exceptions_making(facts->arch, class))
			found.counters |= BIT(ODD_UNEXPLAINED);
	}
	return found;
}

/* An instruction that overwrites its input hides that it is the origin. */
bool odd_value_suffices(const struct detection_sum *sum, u64 out_of)
{
	return sum->decisive || (sum->counters[ODD_UNEXPLAINED] >= MIN_UNEXPLAINED &&
				 out_of >= MIN_CHANCES && !sum->counters[ODD_FROM_MEMORY]);
}

void odd_value_add_evidence(struct evidence *evidence, const struct sample_facts *facts,
			    enum lane_class class)
{
	insn_window_for_each(nearby, facts->window) {
		if (nearby->offset == evidence->offset)
			evidence->faults = lanes_made(facts->arch, nearby, facts->sample, class);
	}
}

void evidence_format_faults(struct buffer *out, const struct evidence *evidence)
{
	const unsigned int nr = lane_set_count(&evidence->faults);
	unsigned int n = lane_set_next(&evidence->faults, 0);

	if (!nr || evidence->insn.scalar)
		return;
	if (nr > MAX_LISTED_LANES) {
		buffer_printf(out, " in %u lanes", nr);
		return;
	}
	buffer_printf(out, " in lane%s %u", nr > 1 ? "s" : "", n);
	while ((n = lane_set_next(&evidence->faults, n + 1)) < VECTOR_MAX_BYTES)
		buffer_printf(out, ", %u", n);
}

void advise_trapping(struct buffer *out, const struct session *session, u32 exceptions)
{
	const char *const *names = session_arch(session)->insns->exception_names;
	const u32 trapped = session_recording(session)->fp_setup.traps;
	const char *separator = trapped ? "Also trap " : "Record with --trap=";

	for_each_bit(bit, exceptions & ~trapped) {
		buffer_printf(out, "%s%s", separator, names[bit]);
		separator = ",";
	}
}

static const char *guard_for(const struct insn *insn)
{
	switch (insn->op) {
	case OP_DIVIDE:
		return "Keep the divisor away from zero, or select another result where it is zero.";
	case OP_ROOT:
		return "Clamp the argument at zero, or find out why it is negative.";
	case OP_ESTIMATE:
		return "Keep the argument of this reciprocal, or reciprocal root, above zero.";
	case OP_CONVERT:
		return "Clamp or scale the values to the range of the new type, or use a wider one.";
	case OP_COMPARE:
	case OP_MIN_MAX:
		return "Find out where its operands come from, or test them first.";
	default:
		return "Guard or rescale the operands of this instruction.";
	}
}

void advise_guarding(struct buffer *out, const struct insn *insn)
{
	buffer_add_string(out, guard_for(insn));
}

void odd_value_advise(struct finding_draft *draft, const struct session *session,
		      const struct detection_sum *sum, enum lane_class class)
{
	const u32 exceptions = exceptions_making(session_arch(session), class);
	struct advice *advice = &draft->advice;

	if (sum->decisive) {
		buffer_printf(&advice->detail, "This is an origin: the instruction makes %s",
			      class == LANE_NAN ? "a NaN from numbers" :
						  "an infinity from finite numbers");
		evidence_format_faults(&advice->detail, &draft->evidence);
		buffer_add_string(&advice->detail, ", and the result is kept.");
		advise_guarding(&advice->remedy, &draft->evidence.insn);
		return;
	}
	if (exceptions & ~session_recording(session)->fp_setup.traps) {
		advise_trapping(&advice->remedy, session, exceptions);
		buffer_add_string(&advice->remedy,
				  " to find the instruction that makes the first one.");
	} else {
		buffer_add_string(&advice->remedy, "Start at the earliest fp-trap finding.");
	}
	buffer_printf(&advice->remedy,
		      " If nothing traps, it came with the input, or from an instruction that "
		      "raises no exception, such as %s.",
		      session_arch(session)->insns->silent_insns);
}
