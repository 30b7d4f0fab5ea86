/* Round figures for a core of the last ten years. No estimate that is printed rests on them. */
#include "lib/analysis/loops/pass_cost.h"

#define WIDTHS(latency, scalar, x128, x256, x512)                          \
	{                                                                  \
		{ latency, scalar }, { latency, x128 }, { latency, x256 }, \
		{                                                          \
			latency, x512                                      \
		}                                                          \
	}
#define ALIKE(latency, interval) WIDTHS(latency, interval, interval, interval, interval)

static const struct cpu_costs usual = {
	.cache_kilobytes = { 32, 1024, 16384 },
	.of = {
		[COST_ISSUE] = ALIKE(0, 22),
		[COST_LOAD] = WIDTHS(0, 50, 50, 50, 70),
		[COST_STORE] = WIDTHS(0, 70, 70, 80, 100),
		[COST_SPLIT_LOAD] = WIDTHS(0, 120, 120, 120, 160),
		[COST_SPLIT_STORE] = ALIKE(0, 300),
		[COST_FORWARD] = ALIKE(600, 0),
		[COST_FAILED_FORWARD] = ALIKE(1700, 1400),
		[COST_LOGIC] = WIDTHS(100, 33, 33, 33, 50),
		[COST_SHUFFLE] = ALIKE(100, 75),
		[COST_INTEGER_MULTIPLY] = WIDTHS(400, 100, 50, 50, 75),
		[COST_ADD] = ALIKE(350, 50),
		[COST_MULTIPLY] = ALIKE(400, 50),
		[COST_ESTIMATE] = WIDTHS(400, 100, 100, 100, 200),
		[COST_DIVIDE_F32] = WIDTHS(1100, 300, 300, 450, 900),
		[COST_DIVIDE_F64] = WIDTHS(1400, 400, 400, 700, 1400),
		[COST_ROOT_F32] = WIDTHS(1300, 400, 400, 550, 1100),
		[COST_ROOT_F64] = WIDTHS(1800, 600, 600, 1000, 2000),
		[COST_INTEGER_DIVIDE] = ALIKE(1400, 700),
		[COST_CONVERT] = ALIKE(500, 100),
		[COST_GATHER] = WIDTHS(2000, 500, 500, 800, 1500),
		[COST_SCATTER] = WIDTHS(0, 800, 800, 1200, 2000),
		[COST_LINE_L2] = ALIKE(0, 200),
		[COST_LINE_L3] = ALIKE(0, 600),
		[COST_LINE_MEMORY] = ALIKE(0, 1400),
	},
};

struct cpu_costs usual_costs(const struct cpu_costs *measured)
{
	struct cpu_costs costs = usual;

	for (size_t level = 0; level < NR_CACHE_LEVELS; level++)
		costs.cache_kilobytes[level] =
			measured->cache_kilobytes[level] ?: usual.cache_kilobytes[level];
	/* Where it is as fast as that, a loop must not be excused by it. */
	for (enum cost_id id = COST_LINE_L3; id <= COST_LINE_MEMORY; id++) {
		u32 interval = measured->of[id][COST_SCALAR].interval ?: UINT32_MAX;

		costs.of[id][COST_SCALAR].interval =
			min(interval, usual.of[id][COST_SCALAR].interval);
	}
	return costs;
}

static struct cost cost_of(const struct cpu_costs *costs, enum cost_id id, enum cost_width width)
{
	struct cost cost = costs->of[id][width];

	if (!cost.latency && !cost.interval && width == COST_SCALAR)
		cost = costs->of[id][COST_128];
	return (struct cost){ cost.latency ?: usual.of[id][width].latency,
			      cost.interval ?: usual.of[id][width].interval };
}

double cost_latency(const struct cpu_costs *costs, enum cost_id id, enum cost_width width)
{
	return (double)cost_of(costs, id, width).latency / COST_UNITS_PER_CYCLE;
}

double cost_interval(const struct cpu_costs *costs, enum cost_id id, enum cost_width width)
{
	return (double)cost_of(costs, id, width).interval / COST_UNITS_PER_CYCLE;
}
