/* xperf diff: what changed between a fast run and a slow one. */
#include "lib/render/text/diff_text.h"

#include "cmd/command.h"
#include "cmd/gate.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/render/json/diff_json.h"
#include "lib/render/page/report_html.h"

struct diff {
	struct reading reading;
	struct profile profiles[NR_SIDES];
	struct comparison comparison;
	struct gate gate;
	struct buffer text;
	const char *event;
	const char *html;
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

static struct error *check_page(const struct diff *diff)
{
	struct file_id page;

	TRY(reading_check_path(&diff->reading, "--html", diff->html, &page));
	if (diff->json && file_ids_collide(page, file_id_of_fd(STDOUT_FILENO)))
		return error_new(
			ERROR_USAGE,
			"--html and --json would both write to '%s'; give --html a file of its own",
			diff->html);
	return NULL;
}

static struct error *save_page(const struct diff *diff)
{
	__cleanup_buffer struct buffer page = {};

	TRY(diff_make_html(&page, &diff->comparison));
	return output_save(diff->html, &page);
}

static struct error *run_diff(struct diff *diff, char **operands, const struct style *style)
{
	TRY(gate_check_options(&diff->gate));
	TRY(choose_inputs(&diff->reading, operands));
	if (diff->html)
		TRY(check_page(diff));
	for (int side = 0; side < NR_SIDES; side++) {
		struct profile *profile = &diff->profiles[side];
		struct session *session;

		profile->details = DETAIL_INSN | DETAIL_FINDINGS;
		if (diff->html)
			profile->details |= REPORT_HTML_DETAILS |
					    (diff->reading.session.no_inline ? 0 : DETAIL_INLINES);
		profile->shows_woven = true;
		profile->only_event = diff->event;
		profile->ignore = &diff->gate.ignore;
		TRY(reading_open(&diff->reading, diff->reading.inputs.items[side], &session));
		TRY(profile_add(profile, session));
		TRY(profile_finish(profile));
	}
	TRY(comparison_init(&diff->comparison, &diff->profiles[0], &diff->profiles[1]));
	if (diff->html)
		TRY(save_page(diff));
	if (diff->json)
		diff_print_json(&diff->text, &diff->comparison, diff->min_percent);
	else if (!diff->html)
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
		OPT_STRING(0, "html", "FILE", &diff.html, "write a page that works offline"),
		OPT_GATE(&diff.gate, "exit with 3 if such findings are new or worse in B"),
		OPT_READING(&diff.reading),
		OPT_OUTPUT,
		{},
	};
	const struct usage usage = {
		.synopsis = "xperf diff [--json] [--html FILE] [OPTIONS] [A [B]]",
		.options = options,
		.max_operands = NR_SIDES,
	};
	char **operands = parse_options(argc, argv, &usage);
	struct style style = output_begin();

	return exit_status(output_end(run_diff(&diff, operands, &style))) ?:
		       gate_judge_comparison(&diff.gate, &diff.comparison,
					     &diff.reading.session.filter);
}
