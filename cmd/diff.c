/* xperf diff: what changed between a fast run and a slow one. */
#include "lib/render/text/diff_text.h"

#include "cmd/command.h"
#include "cmd/gate.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/render/json/diff_json.h"

struct diff {
	struct reading reading;
	struct profile profiles[NR_SIDES];
	struct comparison comparison;
	struct gate gate;
	struct buffer text;
	const char *event;
	double min_percent;
	bool json;
};

static void diff_deinit(struct diff *diff)
{
	buffer_deinit(&diff->text);
	comparison_deinit(&diff->comparison);
	array_for_each(profile, diff->profiles)
		profile_deinit(profile);
	gate_deinit(&diff->gate);
	reading_deinit(&diff->reading);
}

/* As in perf, a recording that is not named is the last one, or the one before it. */
static struct error *choose_inputs(struct reading *reading, char **operands)
{
	for (; *operands; operands++)
		TRY(vector_append(&reading->inputs, *operands));
	if (reading->inputs.nr > NR_SIDES)
		return error_new(ERROR_USAGE, "diff compares two recordings, and %zu are named",
				 reading->inputs.nr);
	if (!reading->inputs.nr)
		TRY(vector_append(&reading->inputs, "perf.data.old"));
	return reading->inputs.nr < NR_SIDES ? vector_append(&reading->inputs, "perf.data") : NULL;
}

static struct error *run_diff(struct diff *diff, char **operands, const struct style *style)
{
	TRY(gate_check_options(&diff->gate));
	TRY(choose_inputs(&diff->reading, operands));
	for (int side = 0; side < NR_SIDES; side++) {
		struct profile *profile = &diff->profiles[side];
		struct session *session;

		profile->details = DETAIL_INSN | DETAIL_FINDINGS;
		profile->only_event = diff->event;
		profile->ignore = &diff->gate.ignore;
		TRY(reading_open(&diff->reading, diff->reading.inputs.items[side], &session));
		TRY(profile_add(profile, session));
		TRY(profile_finish(profile));
	}
	TRY(comparison_init(&diff->comparison, &diff->profiles[0], &diff->profiles[1]));
	if (diff->json)
		diff_print_json(&diff->text, &diff->comparison, diff->min_percent);
	else
		diff_print_table(&diff->text, style, &diff->comparison, diff->min_percent);
	TRY(output_write(&diff->text));
	return reading_conclude(diff->profiles, NR_SIDES);
}

int cmd_diff(int argc, char **argv)
{
	__cleanup(diff_deinit) struct diff diff = { .min_percent = 0.5 };
	const struct option_spec options[] = {
		OPT_STRING('e', "event", "NAME", &diff.event,
			   "compare this event (default: A's first)"),
		OPT_PERCENT(0, "percent-limit", &diff.min_percent,
			    "hide functions below PERCENT of both runs (default: 0.5)"),
		OPT_FLAG(0, "json", &diff.json, "print one JSON object"),
		OPT_GATE(&diff.gate, "exit with 3 if such findings are new or worse in B"),
		OPT_READING(&diff.reading),
		OPT_OUTPUT,
		{},
	};
	const struct usage usage = {
		.synopsis = "xperf diff [--json] [OPTIONS] [A [B]]",
		.options = options,
		.max_operands = NR_SIDES,
	};
	char **operands = parse_options(argc, argv, &usage);
	struct style style = output_begin();

	return exit_status(output_end(run_diff(&diff, operands, &style))) ?:
		       gate_judge_comparison(&diff.gate, &diff.comparison,
					     &diff.reading.session.filter);
}
