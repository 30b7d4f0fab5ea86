#include "lib/analysis/profile/regression.h"

#include <math.h>

#include "lib/analysis/findings/loop_case.h"

/* The same code takes this much longer in one run than in another, on a busy machine. */
static const double RUN_TO_RUN_RATIO = 1.25;
/* Standard deviations of a count of samples. */
static const double CHANCE_DEVIATIONS = 3;
/* Less of a profile is no yardstick for the rest. */
static const double MIN_YARDSTICK_SHARE = 0.1;
/* Up to this share of its function, slow code may fall short of a finding. */
static const double UNREPORTED_OF_FUNCTION = 0.2;

void regressions_deinit(struct regressions *regressions)
{
	vector_deinit(regressions);
}

static double whole_of(const struct comparison *comparison, int side)
{
	return profile_event_amount(comparison->events[side], comparison->events[side]->all);
}

static bool is_compared(const struct comparison *comparison, int side,
			const struct finding *finding)
{
	return finding_kind_is_trap(finding->kind) ||
	       !strcmp(finding->event, comparison->events[side]->name);
}

static double amount_without(const struct comparison *comparison, int side, enum finding_kind kind)
{
	double amount = whole_of(comparison, side);

	vector_for_each(finding, &comparison->profiles[side]->findings) {
		if (finding->kind == kind && is_compared(comparison, side, finding))
			amount -= finding->amount;
	}
	return amount;
}

/* How much longer B takes for reasons other than @kind: a slower machine, or more work. */
static double general_slowdown(const struct comparison *comparison, enum finding_kind kind)
{
	double a = amount_without(comparison, 0, kind), b = amount_without(comparison, 1, kind);

	return a > MIN_YARDSTICK_SHARE * whole_of(comparison, 0) ? max(b / a, 1) : RUN_TO_RUN_RATIO;
}

static bool has_grown(const struct comparison *comparison, double a, double b, double slowdown)
{
	double variance = a * slowdown * slowdown * comparison->events[0]->unit +
			  b * comparison->events[1]->unit;

	return b > a * slowdown * RUN_TO_RUN_RATIO + CHANCE_DEVIATIONS * sqrt(variance);
}

/* A finding near its threshold comes and goes, also when only the rest gets faster. */
static bool may_have_been_unreported(const struct comparison *comparison,
				     const struct finding *finding, double amount)
{
	const struct function_side *partner = compared_partner(comparison, 1, finding);
	const struct profile_event *event = comparison->events[0];
	double function, unreported;

	if (!partner || !finding->home ||
	    (finding_kinds[finding->kind]->tone != TONE_SLOW && !finding->saving.basis))
		return false;
	function = profile_event_amount(event, partner->weight);
	unreported = fmax(
		least_slow_percent(dso_is_installed(finding->home)) / 100 * whole_of(comparison, 0),
		fmax(UNREPORTED_OF_FUNCTION * function, MIN_FINDING_SAMPLES * event->unit));
	return !has_grown(comparison, min(unreported, function), amount, 1);
}

/* The findings of @side that are the same as B's @finding. */
struct alike {
	const struct finding *first;
	double amount;
	double percent;
};

static struct alike find_alike(const struct comparison *comparison, int side,
			       const struct finding *finding)
{
	struct alike alike = {};

	vector_for_each(other, &comparison->profiles[side]->findings) {
		if (!is_compared(comparison, side, other) ||
		    !compared_findings_match(comparison, 1, finding, other))
			continue;
		alike.first = alike.first ?: other;
		alike.amount += other->amount;
		alike.percent += other->percent;
	}
	return alike;
}

static struct error *compare_finding(const struct comparison *comparison,
				     const struct finding *finding, struct regressions *ret)
{
	struct alike a = find_alike(comparison, 0, finding), b = find_alike(comparison, 1, finding);

	if (b.first != finding)
		return NULL;
	if (!a.first) {
		if (may_have_been_unreported(comparison, finding, b.amount))
			return NULL;
		return vector_append(ret, (struct regression){ finding, 0, b.percent });
	}
	/* The recorder limits traps, so their number means nothing. */
	if (finding_kind_is_trap(finding->kind) || !a.amount ||
	    !has_grown(comparison, a.amount, b.amount, general_slowdown(comparison, finding->kind)))
		return NULL;
	return vector_append(ret, (struct regression){ finding, b.amount / a.amount,
						       b.percent * (1 - a.amount / b.amount) });
}

struct error *regressions_find(const struct comparison *comparison, struct regressions *ret)
{
	vector_for_each(finding, &comparison->profiles[1]->findings)
		TRY(compare_finding(comparison, finding, ret));
	return NULL;
}
