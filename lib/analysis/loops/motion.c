/* How the values of a dataflow change from pass to pass, and which come from which. */
#include "lib/analysis/loops/dataflow.h"

enum {
	/* Each finds the counters that depend on those of the last. */
	ROUNDS = 4
};

static const struct movement fixed = { MOTION_FIXED, .has_stride = true };
static const struct movement irregular = { .motion = MOTION_IRREGULAR };

struct movement form_movement(const struct dataflow *flow, const struct form *form)
{
	struct movement sum = fixed;

	form_for_each_term(term, form) {
		const struct movement *part = &flow->values.items[term->value].movement;

		sum.motion = max(sum.motion, part->motion);
		sum.has_stride &=
			part->has_stride && form_add(&sum.stride, &part->stride, term->factor);
	}
	return sum;
}

static bool is_loaded(const struct dataflow *flow, u32 value)
{
	const struct step *step = value_step(flow, value);

	return step && step->cell && step->insn.op == OP_COPY && step->effects.memory.reads;
}

static struct movement movement_of_variable(const struct dataflow *flow,
					    const struct variable *variable)
{
	const struct form *final = &flow->values.items[variable->final].form;
	const struct form entry = form_of_value(variable->entry);
	struct movement copied = form_movement(flow, final);
	struct form stride = *final;

	if (variable->is_torn || !form_add(&stride, &entry, -1))
		return irregular;
	if (forms_equal(final, &entry))
		return fixed;
	if (form_movement(flow, &stride).motion == MOTION_FIXED)
		return (struct movement){ MOTION_STEADY, true, stride };
	/* It lags a pass behind a counter, or is loaded anew from where it was at first. */
	if (copied.motion == MOTION_STEADY)
		return copied;
	return copied.motion == MOTION_FIXED && is_loaded(flow, variable->final) ? copied :
										   irregular;
}

/* As in row * pitch. */
static struct movement movement_of_product(const struct value *counter, const struct value *factor)
{
	struct movement product = { .motion = MOTION_STEADY };

	if (counter->movement.motion != MOTION_STEADY || factor->movement.motion != MOTION_FIXED)
		return irregular;
	product.has_stride =
		counter->movement.has_stride && form_is_constant(&counter->movement.stride) &&
		form_add(&product.stride, &factor->form, counter->movement.stride.constant);
	return product;
}

static struct movement movement_of_result(const struct dataflow *flow, const struct value *value)
{
	const struct step *step = &flow->steps.items[value->step];
	const struct value *values = flow->values.items;
	enum motion worst = MOTION_FIXED;
	const u32 *data = value->inputs + value->nr_address_inputs;

	if (step->insn.flow == FLOW_BARRIER)
		return irregular;
	value_for_each_input(input, value)
		worst = max(worst, value_motion(flow, *input));
	if (worst == MOTION_FIXED)
		return fixed;
	if (step->insn.op != OP_MULTIPLY || insn_is_vector(&step->insn) ||
	    value->nr_inputs != value->nr_address_inputs + 2)
		return irregular;
	return values[data[0]].movement.motion == MOTION_FIXED ?
		       movement_of_product(&values[data[1]], &values[data[0]]) :
		       movement_of_product(&values[data[0]], &values[data[1]]);
}

void dataflow_find_motion(struct dataflow *flow)
{
	vector_for_each(value, &flow->values)
		value->movement = value->origin == FROM_BEFORE ? fixed : irregular;
	for (int round = 0; round < ROUNDS; round++) {
		vector_for_each(variable, &flow->variables) {
			struct value *entry = &flow->values.items[variable->entry];

			if (entry->origin == FROM_ENTRY)
				entry->movement = movement_of_variable(flow, variable);
		}
		vector_for_each(value, &flow->values) {
			const struct form itself = form_of_value(value - flow->values.items);

			if (!forms_equal(&value->form, &itself))
				value->movement = form_movement(flow, &value->form);
			else if (value->origin == FROM_STEP)
				value->movement = movement_of_result(flow, value);
		}
	}
}

void dataflow_mark_uses(const struct dataflow *flow, bool *marks)
{
	for (size_t n = 1; n < flow->values.nr; n++) {
		value_for_each_input(input, &flow->values.items[n])
			marks[n] |= marks[*input];
		marks[n] |= marks[flow->values.items[n].control];
	}
}

void dataflow_mark_sources(const struct dataflow *flow, bool *marks)
{
	for (size_t n = flow->values.nr; n-- > 1;) {
		const struct value *value = &flow->values.items[n];

		value_for_each_input(input, value)
			marks[*input] |= marks[n];
		marks[value->control] |= marks[n] && value->control;
	}
}
