/* How many passes a loop makes, from the counter and the bound that it compares. */
#include <math.h>

#include "lib/analysis/loops/measure.h"

enum {
	MIN_SAMPLES_TO_ESTIMATE = 8
};

/* A way out of a loop that a counter decides. */
struct exit_test {
	struct form difference; /* of the counter and its bound */
	struct form stride;
	bool is_32bit;
	bool stays_on_zero;
	bool is_at_top; /* so the last time round is no pass */
};

/* Whether @branch leaves the loop on one of its ways, and whether that is by being taken. */
static bool leaves(const struct loop *loop, const struct step *branch, bool *ret_if_taken)
{
	const struct flow_graph *graph = loop->graph;
	const struct flow_block *block = &graph->blocks.items[branch->block];
	bool is_exit = block->leaves;

	if (branch->address != block->last)
		return false;
	flow_for_each_edge(edge, graph, block, out)
		is_exit |=
			!flow_loop_holds(graph, loop->number, graph->blocks.items[edge->to].loop);
	*ret_if_taken = !flow_loop_holds(
		graph, loop->number, flow_loop_at(graph, branch->address + branch->insn.target));
	return is_exit;
}

static bool has_work_before(const struct loop *loop, const struct step *branch)
{
	for (const struct step *step = loop->flow.steps.items; step < branch; step++) {
		if (step->effects.memory.writes || step_computes(loop, step) ||
		    step->effects.sum_use == (SUM_SETS | SUM_COMPARES))
			return true;
	}
	return branch == vector_last(&loop->flow.steps);
}

static bool find_test(const struct loop *loop, const struct step *branch, bool exits_if_taken,
		      struct exit_test *ret)
{
	const struct value *flags =
		&loop->flow.values.items[branch->gprs[loop->graph->arch->flow->flags]];
	const struct step *test = value_step(&loop->flow, flags - loop->flow.values.items);

	if (branch->insn.flow != FLOW_BRANCH || !test || !(test->effects.sum_use & SUM_COMPARES) ||
	    flags->movement.motion != MOTION_STEADY || !flags->movement.has_stride)
		return false;
	*ret = (struct exit_test){
		.difference = flags->form,
		.stride = flags->movement.stride,
		.is_32bit = test->effects.sum_is_32bit,
		.stays_on_zero = branch->effects.branches_on_zero != exits_if_taken,
		.is_at_top = !has_work_before(loop, branch),
	};
	return true;
}

/* The passes after one in which the test sees @difference; negative if that makes no sense. */
static s64 passes_after(const struct exit_test *test, s64 difference, s64 stride)
{
	__int128 gap = test->is_32bit ? (s32)difference : difference;
	__int128 pace = test->is_32bit ? (s32)stride : stride;

	if (!pace)
		return -1;
	gap = pace < 0 ? gap : -gap;
	pace = pace < 0 ? -pace : pace;
	gap += pace - !test->stays_on_zero;
	return gap < 0 || gap / pace > INT64_MAX / 4 ? -1 : (s64)(gap / pace);
}

/* The bound may be in memory, where no sample sees it. The counter's start often is not. */
static s64 passes_before(const struct loop *loop, const struct exit_test *test,
			 const struct testimony *testimony, s64 stride)
{
	struct exit_test exact = *test;
	struct form counters = {};
	size_t nr = 0;
	s64 first, now;

	form_for_each_term(term, &test->difference) {
		if (value_motion(&loop->flow, term->value) != MOTION_FIXED)
			counters.terms[nr++] = *term;
	}
	exact.stays_on_zero = false;
	if (!testimony_now(testimony, &counters, &now) ||
	    !testimony_at_first(testimony, &loop->flow, &counters, &first))
		return -1;
	return passes_after(&exact, (u64)first - now, stride);
}

/*
 * A sample falls into any pass alike. So if all runs are as long, the most passes that one had
 * left, or done, is nearly their number; and else twice the mean is.
 */
static struct trip_count estimate(const struct answers *left)
{
	double sum = 0;
	u64 most = 0, mean;

	for (u32 i = 0; i < left->nr; i++) {
		sum += (double)left->items[i];
		most = max(most, (u64)left->items[i]);
	}
	mean = round(2 * sum / left->nr);
	return (struct trip_count){ (mean >= most - most / 3 ? most : mean) + 1, 1, most + 1,
				    false };
}

static void count_with(struct hearing *hearing, const struct exit_test *test)
{
	struct loop *loop = hearing->loop;
	struct answers left = {}, trips = {};

	vector_for_each(testimony, &hearing->testimonies) {
		const size_t n = testimony - hearing->testimonies.items;
		s64 stride, difference, now = -1, all = -1, done;

		if (!testimony_now(testimony, &test->stride, &stride))
			continue;
		if (testimony_now(testimony, &test->difference, &difference))
			now = passes_after(test, difference, stride);
		if (testimony_at_first(testimony, &loop->flow, &test->difference, &difference))
			all = passes_after(test, difference, stride);
		if (now >= 0)
			answers_add(&left, n, now);
		if (all >= 0 && all >= now)
			answers_add(&trips, n, max(all + !test->is_at_top, 1));
		done = now >= 0 && all >= now ? all - now :
						passes_before(loop, test, testimony, stride);
		if (done >= 0)
			answers_add(&hearing->passes_done, n, done);
	}
	answers_sort(&trips);
	if (trips.nr && 2 * trips.nr >= left.nr)
		loop->trips = (struct trip_count){ trips.items[trips.nr / 2], trips.items[0],
						   trips.items[trips.nr - 1], true };
	else if (left.nr >= MIN_SAMPLES_TO_ESTIMATE)
		loop->trips = estimate(&left);
	else if (hearing->passes_done.nr >= MIN_SAMPLES_TO_ESTIMATE)
		loop->trips = estimate(&hearing->passes_done);
}

void hearing_count_trips(struct hearing *hearing)
{
	struct loop *loop = hearing->loop;
	struct exit_test last;
	bool has_test = false;

	if (!loop->number)
		return;
	loop_for_each_step(step, loop) {
		bool if_taken;

		if (!leaves(loop, step, &if_taken))
			continue;
		if (!find_test(loop, step, if_taken, &last))
			return;
		has_test = true;
	}
	loop->is_countable = has_test;
	if (has_test)
		count_with(hearing, &last);
}
