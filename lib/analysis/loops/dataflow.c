#include "lib/analysis/loops/dataflow.h"

#include <fnmatch.h>

enum {
	MAX_LOOP_BYTES = 32 << 10,
	/* Of the code that leads straight to a loop, and sets up its counters. */
	MAX_LEAD_BLOCKS = 4,
	MAX_LEAD_BYTES = 1024,
};

/* The value of each variable; 0 for a cell that still has the one it started with. */
struct bindings {
	u32 of[NR_VARIABLES];
};

/* One of the loop's blocks. */
struct member {
	u32 block;
	u32 first_step;
	u32 end_step;
	u64 written; /* the registers */
	bool is_reached;
	struct bindings start;
};

DEFINE_INTEGER_MAP(member_numbers, u32);

struct symbolic_run {
	struct dataflow *flow;
	const struct flow_graph *graph;
	const struct register_flow *regs;
	u32 loop;
	VECTOR(struct member) members;
	struct member_numbers numbers; /* by block */
	u64 written;		       /* the registers, by the loop */
	u32 first_changing;	       /* no value before this changes during the loop */
	bool in_loop;
	struct member next_pass;
	struct bindings now;
	bool failed; /* for want of memory; value 0 is handed out from then on */
};

static void symbolic_run_deinit(struct symbolic_run *run)
{
	vector_deinit(&run->members);
	member_numbers_deinit(&run->numbers);
}

void dataflow_deinit(struct dataflow *flow)
{
	vector_deinit(&flow->steps);
	vector_deinit(&flow->values);
	vector_deinit(&flow->variables);
}

static struct value *value_of(const struct symbolic_run *run, u32 number)
{
	return &run->flow->values.items[number];
}

static u32 add_value(struct symbolic_run *run, struct value value)
{
	const u32 number = run->flow->values.nr;

	value.origin = run->in_loop ? value.origin : FROM_BEFORE;
	value.form = form_of_value(number);
	run->failed |= !!vector_append(&run->flow->values, value);
	return run->failed ? 0 : number;
}

static void add_input(struct value *value, u32 input)
{
	if (value->nr_inputs < MAX_INPUTS)
		value->inputs[value->nr_inputs++] = input;
}

static u32 first_value(struct symbolic_run *run, u32 variable)
{
	struct variable *known = &run->flow->variables.items[variable];

	if (!known->entry)
		known->entry = add_value(run, (struct value){ .origin = FROM_ENTRY });
	return known->entry;
}

static u32 read_variable(struct symbolic_run *run, u32 variable)
{
	return run->now.of[variable] ?: first_value(run, variable);
}

static bool add_register(struct symbolic_run *run, struct form *sum, int reg, s64 factor)
{
	u32 value = reg == NO_REG ? 0 : read_variable(run, reg);

	return !value || form_add(sum, &value_of(run, value)->form, factor);
}

/* The IP's variable holds how far the code was moved when it was loaded. */
static bool form_of_sum(struct symbolic_run *run, const struct reg_sum *sum, u64 address,
			struct form *ret)
{
	*ret = (struct form){ .constant =
				      sum->constant + (sum->base == run->regs->ip ? address : 0) };
	return add_register(run, ret, sum->base, 1) &&
	       add_register(run, ret, sum->index, sum->scale);
}

static u16 find_cell(struct symbolic_run *run, const struct form *address, u16 size)
{
	typeof(run->flow->variables) *variables = &run->flow->variables;

	/* The first term has the highest number. */
	if (address->terms[0].value >= run->first_changing)
		return 0;
	for (size_t i = FIRST_CELL; i < variables->nr; i++) {
		if (variables->items[i].size == size &&
		    forms_equal(&variables->items[i].address, address))
			return i;
	}
	if (variables->nr == NR_VARIABLES)
		return 0;
	variables->items[variables->nr] = (struct variable){ .address = *address, .size = size };
	return variables->nr++;
}

static void find_place(struct symbolic_run *run, struct step *step, struct value *result)
{
	const struct memory_access *memory = &step->effects.memory;
	const int parts[] = { memory->address.base, memory->address.index };

	array_for_each(reg, parts) {
		if (*reg != NO_REG)
			add_input(result, read_variable(run, *reg));
	}
	result->nr_address_inputs = result->nr_inputs;
	step->has_place =
		memory->is_plain && form_of_sum(run, &memory->address, step->address, &step->place);
	step->cell = step->has_place ? find_cell(run, &step->place, memory->size) : 0;
	if (!step->cell || !memory->reads)
		return;
	add_input(result, read_variable(run, step->cell));
	run->flow->variables.items[step->cell].is_loaded |= run->in_loop;
}

/* False if the result of @step is a value of its own. */
static bool find_form(struct symbolic_run *run, const struct step *step, const struct value *result,
		      struct form *ret)
{
	const struct insn_effects *effects = &step->effects;
	const u32 *data = result->inputs + result->nr_address_inputs;

	if (effects->memory.reads && !step->cell)
		return false;
	if (effects->sum_use)
		return form_of_sum(run, &effects->sum, step->address, ret) &&
		       (!effects->memory_factor ||
			form_add(ret, &value_of(run, *data)->form, effects->memory_factor));
	if (result->nr_inputs != result->nr_address_inputs + 1)
		return false;
	*ret = value_of(run, *data)->form;
	return effects->stack_change || (step->insn.op == OP_COPY && insn_is_vector(&step->insn));
}

static void move_stack(struct symbolic_run *run, int change)
{
	const u32 before = read_variable(run, run->regs->sp);
	const u32 after = add_value(run, (struct value){ FROM_MERGE, 1, .inputs = { before } });

	value_of(run, after)->form = value_of(run, before)->form;
	value_of(run, after)->form.constant += change;
	run->now.of[run->regs->sp] = after;
}

static void bind_results(struct symbolic_run *run, const struct step *step,
			 const struct value *result)
{
	const u64 general = step->effects.writes & GENERAL_REGS & ~BIT(run->regs->flags);

	for_each_bit(reg, step->effects.writes) {
		/* Of several general registers, none equals another. */
		bool is_apart = general & BIT(reg) && count_bits(general) > 1;

		run->now.of[reg] = is_apart ? add_value(run, *result) : step->result;
	}
	if (step->cell && step->effects.memory.writes) {
		run->now.of[step->cell] = step->result;
		run->flow->variables.items[step->cell].is_stored |= run->in_loop;
	}
	if (step->effects.stack_change)
		move_stack(run, step->effects.stack_change);
}

static void run_step(struct symbolic_run *run, struct step *step, u32 number)
{
	const struct insn_effects *effects = &step->effects;
	struct value result = { .origin = FROM_STEP, .step = number };
	struct form form;

	for (unsigned int reg = 0; reg < ARRAY_SIZE(step->gprs); reg++)
		step->gprs[reg] = read_variable(run, reg);
	if (effects->memory.size)
		find_place(run, step, &result);
	for_each_bit(reg, effects->reads)
		add_input(&result, read_variable(run, reg));
	if (effects->operand >= 0 || (effects->operand == IN_MEMORY && step->cell))
		step->operand =
			read_variable(run, effects->operand >= 0 ? effects->operand : step->cell);
	if (step->insn.mask.place)
		step->mask = read_variable(run, step->insn.mask.reg +
							(step->insn.mask.place == PLACE_PRED ?
								 FIRST_PRED_REG :
								 FIRST_VECTOR_REG));
	if (step->insn.legacy && effects->writes & VECTOR_REGS)
		step->overwritten = read_variable(run, next_bit(effects->writes, FIRST_VECTOR_REG));
	step->result = add_value(run, result);
	if (find_form(run, step, &result, &form))
		value_of(run, step->result)->form = form;
	bind_results(run, step, &result);
}

static struct step step_at(const struct flow_graph *graph, u32 block, u64 address)
{
	struct step step = { .address = address, .block = block };

	flow_decode(graph, address, &step.insn);
	step.effects = graph->arch->flow->effects(&step.insn);
	return step;
}

#define block_for_each_address(address, graph, block)              \
	for (u64 address = (block)->start; address < (block)->end; \
	     address += (graph)->lengths[address - (graph)->start])

const char *step_callee(const struct flow_graph *graph, const struct step *step, char *space,
			size_t size)
{
	const struct symbol *callee = NULL;

	if (step->insn.landmark == LANDMARK_CALL && step->insn.target &&
	    graph->code.location->dso->kind == DSO_FILE)
		callee = location_symbol(flow_location(graph, step->address + step->insn.target));
	snprintf(space, size, "%.*s", callee ? (int)strcspn(callee->name, "@") : 0,
		 callee ? callee->name : "");
	return space;
}

static bool member_calls(const struct symbolic_run *run, const struct member *member,
			 const char *pattern)
{
	char name[16];

	for (u32 i = member->first_step; i < member->end_step; i++) {
		const struct step *step = &run->flow->steps.items[i];

		if (step->insn.landmark == LANDMARK_CALL &&
		    !fnmatch(pattern, step_callee(run->graph, step, name, sizeof(name)),
			     FNM_EXTMATCH))
			return true;
	}
	return false;
}

static bool does_inline(const struct dataflow *flow, enum insn_op op)
{
	vector_for_each(step, &flow->steps) {
		if (step->insn.op == op && insn_is_vector(&step->insn))
			return true;
	}
	return false;
}

/* Beside their own instructions for the job, compilers call a library for odd values. */
static bool is_for_odd_values(const struct symbolic_run *run, const struct member *member)
{
	struct dataflow *flow = run->flow;

	if (member_calls(run, member, "sqrt?(f)") && does_inline(flow, OP_ROOT))
		return flow->sets_errno = true;
	if (member_calls(run, member, "__mul[sd]c3") && does_inline(flow, OP_MULTIPLY))
		return flow->mends_complex = true;
	return false;
}

static struct error *list_members(struct symbolic_run *run)
{
	const struct flow_graph *graph = run->graph;
	size_t size = 0;

	vector_for_each(number, &graph->order) {
		const struct flow_block *block = &graph->blocks.items[*number];

		if (!flow_loop_holds(graph, run->loop, block->loop))
			continue;
		size += block->end - block->start;
		if (size > MAX_LOOP_BYTES) {
			run->members.nr = 0;
			break;
		}
		TRY(vector_append(&run->members, (struct member){ .block = *number }));
	}
	return NULL;
}

static struct error *decode_members(struct symbolic_run *run)
{
	const struct flow_graph *graph = run->graph;
	struct dataflow *flow = run->flow;

	vector_for_each(member, &run->members) {
		const struct flow_block *block = &graph->blocks.items[member->block];

		member->first_step = flow->steps.nr;
		block_for_each_address(address, graph, block) {
			TRY(vector_append(&flow->steps, step_at(graph, member->block, address)));
			vector_last(&flow->steps)->is_own = block->loop == run->loop;
		}
		member->end_step = flow->steps.nr;
	}
	vector_for_each(member, &run->members) {
		u32 *number;

		if (is_for_odd_values(run, member)) {
			member->end_step = member->first_step;
			continue;
		}
		for (u32 i = member->first_step; i < member->end_step; i++)
			member->written |= flow->steps.items[i].effects.writes;
		run->written |= member->written;
		number = member_numbers_get(&run->numbers, member->block);
		if (!number)
			return &error_no_memory;
		*number = member - run->members.items;
	}
	return NULL;
}

/* The one block outside the loop that leads to @block, or NO_BLOCK. */
static u32 only_way_to(const struct symbolic_run *run, u32 block)
{
	const struct flow_graph *graph = run->graph;
	u32 found = NO_BLOCK, nr = 0;

	flow_for_each_edge(edge, graph, &graph->blocks.items[block], in) {
		if (!flow_loop_holds(graph, run->loop, graph->blocks.items[edge->from].loop)) {
			found = edge->from;
			nr++;
		}
	}
	return nr == 1 && block ? found : NO_BLOCK;
}

static void run_lead_to(struct symbolic_run *run, u32 next, unsigned int depth)
{
	const u32 number = depth < MAX_LEAD_BLOCKS ? only_way_to(run, next) : NO_BLOCK;
	const struct flow_block *block;

	if (number == NO_BLOCK)
		return;
	block = &run->graph->blocks.items[number];
	if (block->end - block->start > MAX_LEAD_BYTES)
		return;
	run_lead_to(run, number, depth + 1);
	block_for_each_address(address, run->graph, block) {
		struct step step = step_at(run->graph, number, address);

		run_step(run, &step, 0);
	}
}

/*
 * Variables get new values, so that a register's own can be read off a sample. Those that
 * address the stack and the globals keep theirs, so that the cells stay the same.
 */
static void enter_loop(struct symbolic_run *run)
{
	const u64 changing = run->loop ? run->written : 0;
	const u64 kept = (BIT(run->regs->sp) | BIT(run->regs->fp) | BIT(run->regs->ip)) & ~changing;

	for_each_bit(reg, kept)
		run->now.of[reg] = read_variable(run, reg);
	vector_for_each(variable, &run->flow->variables) {
		size_t n = variable - run->flow->variables.items;

		variable->initial = run->now.of[n] ?: variable->entry;
		variable->entry = n < NR_FLOW_REGS && kept & BIT(n) ? variable->initial : 0;
	}
	run->now = (struct bindings){};
	run->in_loop = true;
	for_each_bit(reg, GENERAL_REGS & ~changing)
		first_value(run, reg);
	run->first_changing = run->flow->values.nr;
}

/* What an inner loop writes is anything, from its header on. */
static void enter_inner_loop(struct symbolic_run *run, const struct member *header)
{
	const struct flow_graph *graph = run->graph;
	const struct dataflow *flow = run->flow;
	const u32 inner = graph->blocks.items[header->block].loop;
	u64 written = 0;

	for (const struct member *member = header; member <= vector_last(&run->members); member++) {
		if (flow_loop_holds(graph, inner, graph->blocks.items[member->block].loop))
			written |= member->written;
	}
	for (u32 n = 0; n < flow->variables.nr; n++) {
		if (n < NR_FLOW_REGS ? written & BIT(n) : flow->variables.items[n].is_stored)
			run->now.of[n] = add_value(
				run, (struct value){ FROM_INNER_LOOP, 1,
						     .inputs = { read_variable(run, n) } });
	}
}

static u32 merge_values(struct symbolic_run *run, u32 a, u32 b, u32 control)
{
	const bool is_same = forms_equal(&value_of(run, a)->form, &value_of(run, b)->form);
	const u32 merged = add_value(run, (struct value){ FROM_MERGE, 2, .inputs = { a, b },
							  .control = is_same ? 0 : control });

	if (is_same)
		value_of(run, merged)->form = value_of(run, a)->form;
	return merged;
}

static void flow_into(struct symbolic_run *run, struct member *next)
{
	u32 *theirs = next->start.of, *ours = run->now.of;
	const u32 control = max(theirs[CONTROL_VARIABLE], ours[CONTROL_VARIABLE]);

	if (!next->is_reached)
		next->start = run->now;
	next->is_reached = true;
	theirs[CONTROL_VARIABLE] = ours[CONTROL_VARIABLE];
	for (u32 n = 0; n < run->flow->variables.nr; n++) {
		if (theirs[n] != ours[n])
			theirs[n] = merge_values(run, theirs[n] ?: first_value(run, n),
						 read_variable(run, n), control);
	}
	theirs[CONTROL_VARIABLE] = control;
}

/* Where a pass goes on after @edge; NULL if that leaves the loop, or goes round an inner one. */
static struct member *target_of(struct symbolic_run *run, const struct flow_edge *edge)
{
	const struct flow_block *blocks = run->graph->blocks.items;
	const u32 *number = member_numbers_find(&run->numbers, edge->to);

	if (run->loop && edge->to == run->graph->loops.items[run->loop].header)
		return &run->next_pass;
	return number && blocks[edge->to].rank > blocks[edge->from].rank ?
		       &run->members.items[*number] :
		       NULL;
}

/* Returns the highest rank that the pass may go on at. */
static u32 leave_member(struct symbolic_run *run, const struct member *member)
{
	const struct flow_graph *graph = run->graph;
	const struct flow_block *block = &graph->blocks.items[member->block];
	u32 *control = &run->now.of[CONTROL_VARIABLE], ways = 0;
	u32 farthest = block->leaves && !run->loop ? UINT32_MAX : 0;

	flow_for_each_edge(edge, graph, block, out)
		ways += !!target_of(run, edge);
	if (ways > 1)
		*control = add_value(
			run, (struct value){ FROM_BRANCH, *control ? 2 : 1,
					     .inputs = { read_variable(run, run->regs->flags),
							 *control } });
	flow_for_each_edge(edge, graph, block, out) {
		struct member *next = target_of(run, edge);

		if (!next)
			continue;
		flow_into(run, next);
		farthest =
			max(farthest, next == &run->next_pass ? UINT32_MAX :
								graph->blocks.items[edge->to].rank);
	}
	return farthest;
}

/* The steps of the blocks that are reached move to the front. */
static void run_members(struct symbolic_run *run)
{
	const struct flow_graph *graph = run->graph;
	struct step *steps = run->flow->steps.items;
	u32 farthest = 0, nr = 0;

	vector_for_each(member, &run->members) {
		const struct flow_block *block = &graph->blocks.items[member->block];
		u32 reach;

		if (!member->is_reached && member->block != graph->loops.items[run->loop].header)
			continue;
		run->now = member->start;
		if (block->loop != run->loop &&
		    graph->loops.items[block->loop].header == member->block)
			enter_inner_loop(run, member);
		for (u32 i = member->first_step; i < member->end_step; i++, nr++) {
			steps[nr] = steps[i];
			steps[nr].is_conditional = farthest > block->rank;
			run_step(run, &steps[nr], nr);
		}
		reach = leave_member(run, member);
		farthest = max(farthest, reach);
	}
	run->flow->steps.nr = nr;
}

static void finish_variables(struct symbolic_run *run)
{
	struct variable *all = run->flow->variables.items;
	const size_t nr = run->flow->variables.nr;

	for (size_t n = 0; n < nr; n++) {
		all[n].final = run->next_pass.start.of[n] ?: all[n].entry;
		for (size_t other = FIRST_CELL; n >= FIRST_CELL && other < nr; other++) {
			u64 offset = (u64)all[other].address.constant - all[n].address.constant;

			all[n].is_torn |=
				other != n && all[other].is_stored &&
				forms_differ_by_constant(&all[n].address, &all[other].address) &&
				(offset < all[n].size || -offset < all[other].size);
		}
	}
}

struct error *dataflow_init(struct dataflow *flow, const struct flow_graph *graph, u32 loop)
{
	__cleanup(symbolic_run_deinit) struct symbolic_run run = {
		.flow = flow,
		.graph = graph,
		.regs = graph->arch->flow,
		.loop = loop,
		.first_changing = UINT32_MAX,
	};

	*flow = (struct dataflow){};
	TRY(list_members(&run));
	if (!run.members.nr)
		return NULL;
	TRY(decode_members(&run));
	TRY(vector_extend(&flow->values, 1));
	TRY(vector_reserve(&flow->variables, NR_VARIABLES));
	TRY(vector_extend(&flow->variables, FIRST_CELL));
	run_lead_to(&run, graph->loops.items[loop].header, 0);
	enter_loop(&run);
	run_members(&run);
	if (run.failed)
		return &error_no_memory;
	finish_variables(&run);
	dataflow_find_motion(flow);
	return NULL;
}
