#include "lib/analysis/loops/pass_cost.h"

#include <math.h>

enum {
	/* A chain is followed for twice so many passes, and timed over the second half. */
	CHAIN_PASSES = 20,
	LOAD_LATENCY = 5,
	/* Instructions of the next run of a loop that can start before this one is done. */
	OVERLAP = 120,
	/* Cycles for starting and ending a run. */
	RUN_OVERHEAD = 4,
};

const char *limit_name(enum limit limit)
{
	static const char *const names[NR_LIMITS] = {
		[LIMIT_ISSUE] = "the number of instructions",
		[LIMIT_LOADS] = "loads",
		[LIMIT_STORES] = "stores",
		[LIMIT_ARITHMETIC] = "arithmetic",
		[LIMIT_SHUFFLES] = "shuffles",
		[LIMIT_DIVIDER] = "the divider",
		[LIMIT_GATHERS] = "gathers and scatters",
		[LIMIT_FORWARDING] = "loads that wait for stores",
		[LIMIT_CACHES] = "data from beyond the first cache",
		[LIMIT_CHAIN] = "a chain of dependent instructions",
	};

	return names[limit];
}

static enum cost_id unit_of(const struct step *step)
{
	const struct insn *insn = &step->insn;
	const bool on_floats = insn->kind >= INSN_COMPARE, is_double = insn->type == LANE_F64;

	switch (insn->op) {
	case OP_DIVIDE:
		return !on_floats ? COST_INTEGER_DIVIDE :
		       is_double  ? COST_DIVIDE_F64 :
				    COST_DIVIDE_F32;
	case OP_ROOT:
		return is_double ? COST_ROOT_F64 : COST_ROOT_F32;
	case OP_MULTIPLY:
	case OP_MULTIPLY_ADD:
		return on_floats ? COST_MULTIPLY : COST_INTEGER_MULTIPLY;
	case OP_ESTIMATE:
		return COST_ESTIMATE;
	case OP_CONVERT:
		return COST_CONVERT;
	case OP_GATHER:
		return COST_GATHER;
	case OP_SCATTER:
		return COST_SCATTER;
	case OP_COPY:
		return NO_UNIT;
	case OP_BROADCAST:
	case OP_SHUFFLE:
		/* The units for memory do the simple ones themselves. */
		return step->effects.memory.size &&
				       (insn->op == OP_BROADCAST || step->effects.memory.writes) ?
			       NO_UNIT :
			       COST_SHUFFLE;
	default:
		return on_floats ? COST_ADD : insn_is_vector(insn) ? COST_LOGIC : NO_UNIT;
	}
}

struct demand demand_of(const struct loop *loop, const struct step *step)
{
	const struct step_facts *facts = step_facts(loop, step);
	const struct memory_access *memory = &step->effects.memory;
	const struct insn *insn = &step->insn;
	const bool is_plain_access = memory->size && insn->kind != INSN_GATHER;
	struct demand demand = {
		.unit = unit_of(step),
		.width = insn->scalar || !insn->width ? COST_SCALAR : cost_width_of(insn->width),
		.access_width = memory->size < 16 ? COST_SCALAR : cost_width_of(8 * memory->size),
		/* A branch goes with the comparison before it. */
		.issued = insn->flow != FLOW_BRANCH,
		.uses = 1,
		.loads = is_plain_access && memory->reads,
		.stores = is_plain_access && memory->writes,
		.splits = facts->split_share,
		.failed_forwards = facts->fails_forwarding,
	};

	/* The measured one has lanes of 32 bits. */
	if (insn->kind == INSN_GATHER)
		demand.uses = 32.0 * insn->operands[0].nr_lanes / insn->width ?: 1;
	demand_scale(&demand, facts->weight);
	demand.latency_scale = 1;
	return demand;
}

void demand_scale(struct demand *demand, double factor)
{
	demand->issued *= factor;
	demand->uses *= factor;
	demand->shuffles *= factor;
	demand->loads *= factor;
	demand->stores *= factor;
	demand->splits *= factor;
	demand->failed_forwards *= factor;
	demand->latency_scale *= factor;
}

/* The cycles for which the demands keep each unit busy. */
struct usage_of_core {
	double of[NR_COSTS];
	double all_vector;
};

static double access_cycles(const struct cpu_costs *costs, const struct demand *demand,
			    double count, enum cost_id whole, enum cost_id split)
{
	const double splits = fmin(demand->splits, count);

	return (count - splits) * cost_interval(costs, whole, demand->access_width) +
	       splits * cost_interval(costs, split, demand->access_width);
}

static void add_demand(struct usage_of_core *busy, const struct cpu_costs *costs,
		       const struct demand *demand)
{
	const bool has_unit = demand->unit != NO_UNIT;

	busy->of[COST_ISSUE] += demand->issued * cost_interval(costs, COST_ISSUE, COST_SCALAR);
	busy->of[COST_SHUFFLE] +=
		demand->shuffles * cost_interval(costs, COST_SHUFFLE, demand->width);
	busy->all_vector += (demand->shuffles + (has_unit ? demand->uses : 0)) *
			    cost_interval(costs, COST_LOGIC, demand->width);
	if (has_unit)
		busy->of[demand->unit] +=
			demand->uses * cost_interval(costs, demand->unit, demand->width);
	if (demand->skips_memory)
		return;
	busy->of[COST_LOAD] +=
		access_cycles(costs, demand, demand->loads, COST_LOAD, COST_SPLIT_LOAD);
	busy->of[COST_STORE] +=
		access_cycles(costs, demand, demand->stores, COST_STORE, COST_SPLIT_STORE);
	busy->of[COST_FAILED_FORWARD] +=
		demand->failed_forwards *
		cost_interval(costs, COST_FAILED_FORWARD, demand->access_width);
}

/* Smaller arrays are used again sooner, so they stay in a cache that a larger one overflows. */
static enum cost_id source_of(const struct loop *loop, const struct cpu_costs *costs,
			      const struct memory_stream *stream)
{
	enum cost_id source = COST_LINE_L2;
	u64 bytes = 0;

	vector_for_each(other, &loop->streams)
		bytes += other->footprint <= 2 * stream->footprint ? other->footprint : 0;
	bytes -= bytes / 8;
	if (bytes <= (u64)costs->cache_kilobytes[0] << 10 || !costs->cache_kilobytes[0])
		return NO_UNIT;
	for (size_t level = 1; level < NR_CACHE_LEVELS; level++)
		source += bytes > (u64)costs->cache_kilobytes[level] << 10;
	return source;
}

static double lines_of(const struct memory_stream *stream, const struct demand *demand)
{
	const double filled = (double)stream->bytes / CACHE_LINE;

	if (demand->is_packed)
		return filled;
	return stream->has_stride ?
		       fmin((double)llabs(stream->stride) / CACHE_LINE, fmax(1, filled)) :
		       fmax(1, filled);
}

static double cache_cycles(const struct loop *loop, const struct cpu_costs *costs,
			   const struct demand *demands)
{
	double cycles = 0;

	vector_for_each(stream, &loop->streams) {
		const enum cost_id source = source_of(loop, costs, stream);

		/* A line that is written has to go back too. */
		if (source != NO_UNIT)
			cycles += lines_of(stream, &demands[stream->first_step]) *
				  cost_interval(costs, source, COST_SCALAR) *
				  (stream->writes ? 1.5 : 1);
	}
	return cycles;
}

struct chain_clock {
	const struct loop *loop;
	const struct cpu_costs *costs;
	const struct demand *demands;
	double *times; /* when each value is there, by pass and number */
};

static double latency_of(const struct cpu_costs *costs, const struct step *step,
			 const struct demand *demand)
{
	if (demand->unit != NO_UNIT)
		return cost_latency(costs, demand->unit, demand->width);
	return step->insn.op != OP_COPY || demand->waits_for_destination;
}

static double time_of_step(const struct chain_clock *clock, const struct value *value, u32 pass)
{
	const struct dataflow *flow = &clock->loop->flow;
	const struct step *step = &flow->steps.items[value->step];
	const struct step_facts *facts = step_facts(clock->loop, step);
	const struct demand *demand = &clock->demands[value->step];
	const double *times = clock->times + pass * flow->values.nr;
	double ready = demand->waits_for_destination ? times[step->overwritten] : 0, wait;

	value_for_each_input(input, value) {
		wait = input < value->inputs + value->nr_address_inputs ? LOAD_LATENCY : 0;
		ready = fmax(ready, times[*input] + wait * demand->latency_scale);
	}
	if (facts->store && facts->store_distance <= pass && !demand->skips_memory) {
		wait = cost_latency(clock->costs,
				    demand->failed_forwards ? COST_FAILED_FORWARD : COST_FORWARD,
				    demand->access_width);
		times -= facts->store_distance * flow->values.nr;
		ready = fmax(ready, times[facts->store->result] + wait * demand->latency_scale);
	}
	return ready + latency_of(clock->costs, step, demand) * demand->latency_scale;
}

/* When the last value of @pass is there, on a core with units without number. */
static double time_pass(const struct chain_clock *clock, u32 pass)
{
	const struct dataflow *flow = &clock->loop->flow;
	double *times = clock->times + pass * flow->values.nr, end = 0;

	vector_for_each(variable, &flow->variables) {
		/* Counters run ahead of the work. */
		if (pass && variable->entry &&
		    value_motion(flow, variable->entry) == MOTION_IRREGULAR)
			times[variable->entry] = (times - flow->values.nr)[variable->final];
	}
	vector_for_each(value, &flow->values) {
		double *time = &times[value - flow->values.items];

		if (value->origin == FROM_STEP)
			*time = time_of_step(clock, value, pass);
		else if (value->origin == FROM_MERGE)
			*time = fmin(times[value->inputs[0]],
				     times[value->inputs[value->nr_inputs - 1]]);
		end = fmax(end, *time);
	}
	return end;
}

static double chain_cycles(const struct loop *loop, const struct cpu_costs *costs,
			   const struct demand *demands)
{
	__cleanup_free double *times =
		calloc(loop->flow.values.nr * 2 * CHAIN_PASSES, sizeof(*times));
	const struct chain_clock clock = { loop, costs, demands, times };
	const double run = (double)loop->trips.usual * loop->mix.instructions;
	double halfway = 0, end = 0;

	for (u32 pass = 0; times && pass < 2 * CHAIN_PASSES; pass++) {
		end = time_pass(&clock, pass);
		halfway = pass == CHAIN_PASSES - 1 ? end : halfway;
	}
	return (end - halfway) / CHAIN_PASSES * (run ? run / (run + OVERLAP) : 1);
}

static void set_limits(double *limits, const struct usage_of_core *busy)
{
	const enum cost_id arithmetic[] = { COST_INTEGER_MULTIPLY, COST_ADD,	 COST_MULTIPLY,
					    COST_ESTIMATE,	   COST_CONVERT, COST_DENORMAL_ADD,
					    COST_DENORMAL_MULTIPLY };

	limits[LIMIT_ISSUE] = busy->of[COST_ISSUE];
	limits[LIMIT_LOADS] = busy->of[COST_LOAD];
	limits[LIMIT_STORES] = busy->of[COST_STORE];
	limits[LIMIT_ARITHMETIC] = busy->all_vector;
	array_for_each(unit, arithmetic)
		limits[LIMIT_ARITHMETIC] = fmax(limits[LIMIT_ARITHMETIC], busy->of[*unit]);
	limits[LIMIT_SHUFFLES] = busy->of[COST_SHUFFLE];
	for (enum cost_id unit = COST_DIVIDE_F32; unit <= COST_INTEGER_DIVIDE; unit++)
		limits[LIMIT_DIVIDER] += busy->of[unit];
	limits[LIMIT_GATHERS] = busy->of[COST_GATHER] + busy->of[COST_SCATTER];
	limits[LIMIT_FORWARDING] = busy->of[COST_FAILED_FORWARD];
}

struct pass_cost loop_pass_cost(const struct loop *loop, const struct cpu_costs *costs,
				remedy_fn *remedy, const void *context)
{
	__cleanup_free struct demand *demands = calloc(loop->flow.steps.nr + 1, sizeof(*demands));
	struct usage_of_core busy = {};
	struct pass_cost cost = {};
	double powers = 0;

	if (!demands)
		return cost;
	for (size_t i = 0; i < loop->flow.steps.nr; i++) {
		demands[i] = demand_of(loop, &loop->flow.steps.items[i]);
		if (remedy)
			remedy(loop, &loop->flow.steps.items[i], &demands[i], context);
		add_demand(&busy, costs, &demands[i]);
	}
	set_limits(cost.limits, &busy);
	cost.limits[LIMIT_CACHES] = cache_cycles(loop, costs, demands);
	if (loop_knows_dependences(loop))
		cost.limits[LIMIT_CHAIN] = chain_cycles(loop, costs, demands);
	/* No core keeps two parts fully busy at once, so limits that are close add up a little. */
	for (enum limit limit = 0; limit < NR_LIMITS; limit++) {
		powers += pow(cost.limits[limit], 4);
		cost.worst = cost.limits[limit] > cost.limits[cost.worst] ? limit : cost.worst;
	}
	cost.cycles = pow(powers, 0.25) +
		      (loop->trips.usual ? (double)RUN_OVERHEAD / (double)loop->trips.usual : 0);
	return cost;
}

double pass_cost_without(const struct pass_cost *cost, enum limit except)
{
	double worst = 0;

	for (enum limit limit = 0; limit < NR_LIMITS; limit++)
		worst = fmax(worst, limit == except ? 0 : cost->limits[limit]);
	return worst;
}
