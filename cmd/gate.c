#include "cmd/gate.h"

#include <inttypes.h>

#include "cmd/command.h"
#include "lib/analysis/profile/regression.h"
#include "lib/render/finding_prose.h"

enum {
	EXIT_GATE = 3
};

void gate_deinit(struct gate *gate)
{
	ignore_rules_deinit(&gate->ignore);
	expectations_deinit(&gate->expectations);
}

struct error *option_fail_on(const struct option_spec *option, const char *arg)
{
	return fail_on_parse(option->value, arg);
}

struct error *option_ignore(const struct option_spec *option, const char *arg)
{
	return ignore_rules_parse(option->value, arg);
}

struct error *option_expect(const struct option_spec *option, const char *arg)
{
	return expectations_parse(option->value, arg);
}

struct error *gate_check_options(const struct gate *gate)
{
	if (gate->strict && !gate_can_fail(gate))
		return error_new(ERROR_USAGE, "--strict alone fails nothing; add --fail-on KIND");
	return NULL;
}

/* A misspelt name must not turn a check off. */
static struct error *check_filter(const struct gate *gate, const struct profile *profile,
				  const struct filter *filter)
{
	if (!gate_can_fail(gate) || filter_is_empty(filter))
		return NULL;
	vector_for_each(event, &profile->events) {
		if (event->matched.samples)
			return NULL;
	}
	return error_new(ERROR_OTHER, "%s has nothing to check, as the filters match no sample",
			 gate->fail_on.kinds ? "--fail-on" : "--expect");
}

/* Returns whether that fails. The limits that only "any" asks about get one line in all. */
static bool tell_limits(const struct gate *gate, const struct findings *findings, const char *whose)
{
	const struct finding_limit *first_unnamed = NULL;
	__cleanup_buffer struct buffer text = {};
	size_t nr_unnamed = 0;
	bool fails = false;

	vector_for_each(limit, &findings->limits) {
		if (!(limit->kinds & gate->fail_on.kinds))
			continue;
		text.size = 0;
		finding_limit_describe(&text, limit);
		fails = gate->strict;
		if (fails)
			print_message("failing on --strict: %scould not judge %s", whose,
				      buffer_string(&text));
		else if (limit->kinds & gate->fail_on.named)
			log_warning("%s--fail-on could not judge %s", whose, buffer_string(&text));
		else if (!nr_unnamed++)
			first_unnamed = limit;
	}
	if (!first_unnamed)
		return fails;
	text.size = 0;
	finding_limit_describe(&text, first_unnamed);
	if (nr_unnamed > 1)
		buffer_printf(&text, " 'xperf report --findings' lists %zu more.", nr_unnamed - 1);
	log_warning("%s--fail-on could not judge %s", whose, buffer_string(&text));
	return false;
}

/* Most recordings have no traps, so that is no limit to tell of unless they are asked for. */
static bool tell_missing_traps(const struct gate *gate, const struct profile *profile)
{
	const u64 kinds = gate->fail_on.named & finding_kinds_needing(NEEDS_TRAPS);
	char reason[] = "the recording was made without --trap";
	struct finding_limit limit = { kinds, reason };
	const struct findings only_that = { .limits = { &limit, 1, 1 } };

	vector_for_each(input, &profile->inputs) {
		vector_for_each(event, &input->recording->events) {
			if (!strcmp(event->name, TRAP_EVENT_NAME))
				return false;
		}
	}
	return tell_limits(gate, &only_that, "");
}

static bool tell_findings(const struct fail_on *rules, const struct findings *findings)
{
	bool fails = false;
	double percent;

	for_each_bit(kind, rules->kinds) {
		if (!fail_on_applies(rules, findings, kind, &percent))
			continue;
		print_message("failing on %s, found in %.2f%% of the profile",
			      finding_kind_name(kind), percent);
		fails = true;
	}
	return fails;
}

static void tell_shortfall(const struct expectation *expectation, const struct shortfall *shortfall)
{
	const struct width_mix *mix = &shortfall->widths;
	u64 samples = width_mix_from(mix, WIDTH_NONE);
	__cleanup_buffer struct buffer text = {};

	buffer_printf(&text, "%s%s ", shortfall->is_inlined ? "what is inlined in " : "",
		      shortfall->function ?: "what it matches");
	if (width_mix_usual(mix)) {
		buffer_add_string(&text, "has the width ");
		width_mix_format(&text, mix);
	} else {
		buffer_add_string(&text, "does next to no vector work");
	}
	print_message("failing on --expect %s:%s: %s, with %" PRIu64 " of %" PRIu64
		      " samples that wide",
		      expectation->functions.text, insn_width_name(expectation->width),
		      buffer_string(&text), width_mix_from(mix, expectation->width), samples);
}

static struct error *tell_expectation(const struct expectation *expectation,
				      const struct profile *profile, bool *fails)
{
	__cleanup(shortfalls_deinit) struct shortfalls shortfalls = {};
	struct error *err = expectation_check(expectation, profile, &shortfalls);

	if (err)
		return error_wrap(err, "--expect");
	vector_for_each(shortfall, &shortfalls) {
		tell_shortfall(expectation, shortfall);
		*fails = true;
	}
	return NULL;
}

int gate_judge_profile(const struct gate *gate, const struct profile *profile,
		       const struct filter *filter)
{
	int status = exit_status(check_filter(gate, profile, filter));
	bool fails;

	if (status)
		return status;
	fails = tell_limits(gate, &profile->findings, "");
	fails |= tell_missing_traps(gate, profile);
	fails |= tell_findings(&gate->fail_on, &profile->findings);
	vector_for_each(expectation, &gate->expectations)
		status = exit_status(tell_expectation(expectation, profile, &fails)) ?: status;
	return status ?: fails ? EXIT_GATE : EXIT_SUCCESS;
}

static void tell_regression(const struct regression *regression)
{
	const struct finding *finding = regression->finding;
	const char *kind = finding_kind_name(finding->kind);

	if (regression->ratio)
		print_message("failing on %s, worse in %s: %.2f times as much, %.2f%% of B more",
			      kind, finding->sym, regression->ratio, regression->percent);
	else
		print_message("failing on %s, new in %s: %.2f%% of B", kind, finding->sym,
			      regression->percent);
}

static bool tell_regressions(const struct fail_on *rules, const struct regressions *regressions)
{
	double percent[NR_FINDING_KINDS] = {};
	bool fails = false;

	vector_for_each(regression, regressions) {
		if (fail_on_counts(rules, regression->finding))
			percent[regression->finding->kind] += regression->percent;
	}
	vector_for_each(regression, regressions) {
		enum finding_kind kind = regression->finding->kind;

		if (!fail_on_counts(rules, regression->finding) ||
		    percent[kind] < rules->min_percent[kind])
			continue;
		tell_regression(regression);
		fails = true;
	}
	return fails;
}

int gate_judge_comparison(const struct gate *gate, const struct comparison *comparison,
			  const struct filter *filter)
{
	__cleanup(regressions_deinit) struct regressions regressions = {};
	/* What the filters pick may be new, so A need not have it. */
	int status = exit_status(check_filter(gate, comparison->profiles[1], filter) ?:
					 regressions_find(comparison, &regressions));
	bool fails;

	if (status)
		return status;
	fails = tell_limits(gate, &comparison->profiles[0]->findings, "in A, ");
	fails |= tell_limits(gate, &comparison->profiles[1]->findings, "in B, ");
	fails |= tell_missing_traps(gate, comparison->profiles[1]);
	fails |= tell_regressions(&gate->fail_on, &regressions);
	return fails ? EXIT_GATE : EXIT_SUCCESS;
}
