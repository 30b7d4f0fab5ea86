#include "lib/analysis/findings/loop_case.h"

enum {
	WIDE_ENOUGH = 256
};

static double speedup_of(const struct loop *loop, const struct cpu_costs *costs,
			 const struct loop_change *change, struct pass_cost *ret_before,
			 struct pass_cost *ret_after)
{
	*ret_before = loop_pass_cost(loop, costs, change->before, change->context);
	*ret_after = loop_pass_cost(loop, costs, change->after, change->context);
	return ret_after->cycles ? ret_before->cycles / ret_after->cycles : 1;
}

double case_gain(const struct loop_case *in, struct loop_change change)
{
	return speedup_of(in->loop, in->usual, &change, &(struct pass_cost){},
			  &(struct pass_cost){});
}

double verdict_estimate(struct verdict *out, const struct loop_case *in, struct loop_change change)
{
	struct pass_cost before, after;

	out->gain = case_gain(in, change);
	if (!in->measured || !in->loop->flow.steps.nr)
		return out->gain;
	out->advice.speedup = speedup_of(in->loop, in->measured, &change, &before, &after);
	buffer_printf(
		&out->advice.basis,
		"By costs measured on this CPU, a %s takes about %.1f cycles, held back by %s; "
		"after the remedy, the same work would take %.1f.",
		in->loop->number ? "pass" : "call", before.cycles, limit_name(before.worst),
		after.cycles);
	return out->gain;
}

void verdict_cite(struct verdict *out, const struct loop_case *in, enum cost_width width,
		  struct cost_name slow, struct cost_name fast)
{
	if (out->advice.speedup)
		buffer_printf(&out->advice.basis, " Here %s takes %.1f cycles, and %s %.1f.",
			      slow.name, cost_interval(in->measured, slow.id, width), fast.name,
			      cost_interval(in->measured, fast.id, width));
}

struct build case_build(const struct loop_case *in)
{
	const struct flow_graph *graph = in->loop->graph;

	return build_of(graph->blocks.nr ?
				flow_location(graph, flow_loop_address(graph, in->loop->number)) :
				graph->code.location);
}

unsigned int case_offered_bits(const struct loop_case *in, bool on_floats)
{
	return min(on_floats ? in->cpu.floats : in->cpu.integers, WIDE_ENOUGH);
}
