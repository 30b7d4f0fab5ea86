/* What each pass of a loop needs from the last, and whether that is only a reduction. */
#include "lib/analysis/loops/loop.h"

enum {
	MAX_CARRIED = 64
};

struct chain_search {
	struct loop *loop;
	const struct dataflow *flow;
	/* The variables that a pass reads before it changes them, other than counters. */
	const struct variable *carried[MAX_CARRIED];
	size_t nr;
	u64 *sources; /* by value: a bit for each of those that it comes from */
	u64 *targets; /* and that it goes into */
};

static void chain_search_deinit(struct chain_search *search)
{
	free(search->sources);
	free(search->targets);
}

const char *dependence_name(enum dependence_kind kind)
{
	static const char *const names[NR_DEPENDENCE_KINDS] = {
		[DEPENDENCE_SUM] = "sum",
		[DEPENDENCE_PRODUCT] = "product",
		[DEPENDENCE_EXTREME] = "min/max",
		[DEPENDENCE_BITS] = "bitwise reduction",
		[DEPENDENCE_CHOICE] = "last match",
		[DEPENDENCE_RECURRENCE] = "recurrence",
		[DEPENDENCE_MEMORY] = "recurrence in memory",
		[DEPENDENCE_CHASE] = "pointer chase",
	};

	return names[kind];
}

unsigned int loop_dependence_kinds(const struct loop *loop)
{
	unsigned int kinds = 0;

	vector_for_each(dependence, &loop->dependences)
		kinds |= BIT(dependence->kind);
	return kinds;
}

size_t loop_count_dependences(const struct loop *loop, enum dependence_kind kind)
{
	size_t nr = 0;

	vector_for_each(dependence, &loop->dependences)
		nr += dependence->kind == kind;
	return nr;
}

static void list_carried(struct chain_search *search)
{
	const struct dataflow *flow = search->flow;

	vector_for_each(variable, &flow->variables) {
		if (!variable->entry || variable->final == variable->entry ||
		    value_motion(flow, variable->entry) != MOTION_IRREGULAR)
			continue;
		if (search->nr == MAX_CARRIED) {
			search->loop->is_opaque = true;
			return;
		}
		search->sources[variable->entry] |= BIT(search->nr);
		search->targets[variable->final] |= BIT(search->nr);
		search->carried[search->nr++] = variable;
	}
}

static void trace_carried(struct chain_search *search)
{
	const struct dataflow *flow = search->flow;

	for (size_t n = 1; n < flow->values.nr; n++) {
		value_for_each_input(input, &flow->values.items[n])
			search->sources[n] |= search->sources[*input];
		search->sources[n] |= search->sources[flow->values.items[n].control];
	}
	for (size_t n = flow->values.nr; n-- > 1;) {
		value_for_each_input(input, &flow->values.items[n])
			search->targets[*input] |= search->targets[n];
		search->targets[flow->values.items[n].control] |= search->targets[n];
	}
}

/* The variables that each need the others, if variable @n needs itself; else none. */
static u64 cycle_of(const u64 *needs, size_t n)
{
	u64 cycle = 0;

	for_each_bit(other, needs[n])
		cycle |= needs[other] & BIT(n) ? BIT(other) : 0;
	return cycle;
}

static bool is_on(const struct chain_search *search, u64 cycle, u32 value)
{
	return search->sources[value] & cycle && search->targets[value] & cycle;
}

/* A sum of the chain's value and others; as opposed to a multiple of it. */
static bool adds_it_once(const struct step *step, u32 input)
{
	const struct reg_sum *sum = &step->effects.sum;

	return !step->effects.sum_use || sum->index == NO_REG || sum->scale == 1 ||
	       step->gprs[sum->index] != input;
}

/* A bit for the kind of reduction that @value could be a step of; none if it would suit any. */
static unsigned int kind_of_link(const struct chain_search *search, u64 cycle,
				 const struct value *value)
{
	const struct step *step = &search->flow->steps.items[value->step];
	u32 linked = 0, nr_linked = 0;
	bool has_data = step->effects.memory.reads && !step->cell;

	value_for_each_input(input, value) {
		if (!is_on(search, cycle, *input)) {
			has_data |= value_motion(search->flow, *input) == MOTION_IRREGULAR;
			continue;
		}
		if (input < value->inputs + value->nr_address_inputs)
			return BIT(DEPENDENCE_CHASE);
		nr_linked += linked != *input || step->insn.kind == INSN_PLAIN;
		linked = *input;
	}
	/* fmax() also tests whether its value so far is a NaN. */
	if (step->insn.op == OP_COPY || step->insn.op == OP_SELECT ||
	    (step->insn.kind == INSN_COMPARE && count_bits(step->effects.reads) == 1 &&
	     !step->effects.memory.size))
		return 0;
	/* Without blends, a selection is made of a comparison and bit operations. */
	if (nr_linked > 1 && !(step->insn.op == OP_LOGIC && insn_is_vector(&step->insn)))
		return BIT(DEPENDENCE_RECURRENCE);
	switch (step->insn.op) {
	case OP_ADD:
		return BIT(adds_it_once(step, linked) ? DEPENDENCE_SUM : DEPENDENCE_RECURRENCE);
	case OP_MULTIPLY_ADD:
		return BIT(linked == step->operand ? DEPENDENCE_SUM : DEPENDENCE_RECURRENCE);
	case OP_MULTIPLY:
		return BIT(DEPENDENCE_PRODUCT);
	case OP_COMPARE:
		return BIT(has_data ? DEPENDENCE_EXTREME : DEPENDENCE_RECURRENCE);
	case OP_MIN_MAX:
		return BIT(DEPENDENCE_EXTREME);
	case OP_LOGIC:
		return BIT(DEPENDENCE_BITS);
	default:
		return BIT(DEPENDENCE_RECURRENCE);
	}
}

/*
 * Whether something off the chain needs a partial result. A copy that is only kept for after the
 * loop does not, and nor does the index that goes with a maximum.
 */
static bool leaks(const struct chain_search *search, u64 cycle, unsigned int kinds)
{
	loop_for_each_step(step, search->loop) {
		const struct memory_stream *stream = step_facts(search->loop, step)->stream;
		const bool stores =
			step->effects.memory.writes && !(stream && stream->motion == MOTION_FIXED);
		const enum insn_op op = step->insn.op;

		if (stores && (kinds & BIT(DEPENDENCE_EXTREME) && step->is_conditional))
			return true;
		if (!(search->sources[step->result] & cycle))
			continue;
		if (stores || (stream && stream->motion == MOTION_IRREGULAR))
			return true;
		if (!is_on(search, cycle, step->result) && op != OP_COPY &&
		    !(kinds & BIT(DEPENDENCE_EXTREME) &&
		      (op == OP_COMPARE || op == OP_SELECT || step->insn.flow == FLOW_BRANCH)))
			return true;
	}
	return false;
}

static struct dependence describe_cycle(const struct chain_search *search, u64 cycle)
{
	const struct dataflow *flow = search->flow;
	struct dependence dependence = {};
	enum insn_op heaviest = OP_OTHER;
	unsigned int kinds = 0;

	loop_for_each_step(step, search->loop) {
		const struct value *value = &flow->values.items[step->result];

		if (!is_on(search, cycle, step->result))
			continue;
		step_facts(search->loop, step)->on_chain = true;
		kinds |= kind_of_link(search, cycle, value);
		dependence.is_float |= insn_is_float_arithmetic(&step->insn);
		dependence.takes_data |= step->effects.memory.reads && !step->cell;
		value_for_each_data_input(input, value)
			dependence.takes_data |= !is_on(search, cycle, *input) &&
						 value_motion(flow, *input) != MOTION_FIXED;
		if (step->insn.op >= heaviest) {
			heaviest = step->insn.op;
			dependence.step = value->step;
		}
	}
	if (kinds & BIT(DEPENDENCE_EXTREME) && search->loop->width > WIDTH_FPU)
		kinds &= ~BIT(DEPENDENCE_BITS);
	if (kinds & BIT(DEPENDENCE_CHASE))
		dependence.kind = DEPENDENCE_CHASE;
	else if (count_bits(kinds) > 1 || count_bits(cycle) > 1 || leaks(search, cycle, kinds))
		dependence.kind = DEPENDENCE_RECURRENCE;
	else
		dependence.kind = kinds ? next_bit(kinds, 0) : DEPENDENCE_CHOICE;
	return dependence;
}

static struct error *add_register_chains(struct chain_search *search)
{
	u64 needs[MAX_CARRIED];

	list_carried(search);
	trace_carried(search);
	for (size_t n = 0; n < search->nr; n++)
		needs[n] = search->sources[search->carried[n]->final];
	for (size_t via = 0; via < search->nr; via++) {
		for (size_t n = 0; n < search->nr; n++)
			needs[n] |= needs[n] & BIT(via) ? needs[via] : 0;
	}
	for (size_t n = 0; n < search->nr; n++) {
		const u64 cycle = cycle_of(needs, n);
		struct dependence dependence;

		if (next_bit(cycle, 0) != n)
			continue;
		dependence = describe_cycle(search, cycle);
		/* A register that only some paths write, and nothing reads, carries nothing. */
		if (dependence.kind != DEPENDENCE_CHOICE ||
		    search->flow->steps.items[dependence.step].insn.op == OP_SELECT)
			TRY(vector_append(&search->loop->dependences, dependence));
	}
	return NULL;
}

/* Adds one for all the loads that read what an earlier pass made of them. */
static struct error *add_memory_chain(struct loop *loop)
{
	const struct dataflow *flow = &loop->flow;
	__cleanup_free bool *uses = calloc(flow->values.nr, 2 * sizeof(bool));
	bool *sources = uses + flow->values.nr;
	struct dependence chain = { DEPENDENCE_MEMORY, .takes_data = true };
	enum insn_op heaviest = OP_OTHER;
	bool found = false;

	if (!uses)
		return &error_no_memory;
	loop_for_each_step(load, loop) {
		const struct step_facts *facts = step_facts(loop, load);

		if (facts->store_distance && !(load->cell && load->cell == facts->store->cell))
			uses[load->result] = sources[facts->store->result] = true;
	}
	dataflow_mark_uses(flow, uses);
	dataflow_mark_sources(flow, sources);
	loop_for_each_step(step, loop) {
		if (!uses[step->result] || !sources[step->result])
			continue;
		found = step_facts(loop, step)->on_chain = true;
		chain.is_float |= insn_is_float_arithmetic(&step->insn);
		if (step->insn.op >= heaviest) {
			heaviest = step->insn.op;
			chain.step = step - flow->steps.items;
		}
	}
	return found ? vector_append(&loop->dependences, chain) : NULL;
}

struct error *loop_find_dependences(struct loop *loop)
{
	__cleanup(chain_search_deinit) struct chain_search search = {
		.loop = loop,
		.flow = &loop->flow,
		.sources = calloc(loop->flow.values.nr, sizeof(u64)),
		.targets = calloc(loop->flow.values.nr, sizeof(u64)),
	};

	if (!search.sources || !search.targets)
		return &error_no_memory;
	if (!loop_knows_dependences(loop))
		return NULL;
	TRY(add_register_chains(&search));
	return add_memory_chain(loop);
}
