/*
 * What one pass of a loop should cost: the time that the busiest part of the core needs for it.
 * It is a rough model, meant for comparing a loop with what a remedy would make of it.
 */
#pragma once

#include "lib/analysis/loops/loop.h"
#include "lib/perf/cpu_costs.h"

#define NO_UNIT NR_COSTS

/* What one instruction asks of the core in each pass. */
struct demand {
	enum cost_id unit;
	enum cost_width width;
	enum cost_width access_width;
	double issued;
	double uses; /* of its unit */
	double shuffles;
	double loads; /* the next two are among these two */
	double stores;
	double splits;
	double failed_forwards;
	double latency_scale;	    /* for a chain through it */
	bool waits_for_destination; /* although it does not read that */
	bool is_packed;		    /* the elements of its stream lie side by side instead */
	bool skips_memory;	    /* what it loads or stores is in a register instead */
};

/* Scales all the counts of @demand, and the latency. */
void demand_scale(struct demand *demand, double factor);

/* For @times instructions in a row, in place of one. */
static inline void demand_repeat(struct demand *demand, double times)
{
	demand->issued *= times;
	demand->uses *= times;
	demand->latency_scale *= times;
}

/* Changes the demand of @step to what it would be after some remedy. */
typedef void remedy_fn(const struct loop *loop, const struct step *step, struct demand *demand,
		       const void *context);

enum limit {
	LIMIT_ISSUE,
	LIMIT_LOADS,
	LIMIT_STORES,
	LIMIT_ARITHMETIC,
	LIMIT_SHUFFLES,
	LIMIT_DIVIDER,
	LIMIT_GATHERS,
	LIMIT_FORWARDING,
	LIMIT_CACHES,
	LIMIT_CHAIN,
	NR_LIMITS
};

/* "the divider" */
const char *limit_name(enum limit limit);

/* In cycles. */
struct pass_cost {
	double limits[NR_LIMITS];
	enum limit worst;
	double cycles;
};

/* @remedy may be NULL. */
struct pass_cost loop_pass_cost(const struct loop *loop, const struct cpu_costs *costs,
				remedy_fn *remedy, const void *context);

/* The worst of the limits other than @except. */
double pass_cost_without(const struct pass_cost *cost, enum limit except);

/* Those of a usual CPU, so that a loop is judged alike on all; but with @measured's caches. */
struct cpu_costs usual_costs(const struct cpu_costs *measured);

/* In cycles. What @costs lacks is taken from a wider vector, or from a usual CPU. */
double cost_latency(const struct cpu_costs *costs, enum cost_id id, enum cost_width width);
double cost_interval(const struct cpu_costs *costs, enum cost_id id, enum cost_width width);

struct demand demand_of(const struct loop *loop, const struct step *step);
