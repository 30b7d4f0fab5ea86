/* xperf report: where the time went, and what the vector registers say about it. */
#include "cmd/command.h"
#include "cmd/output.h"
#include "cmd/report_browser.h"
#include "cmd/report_options.h"
#include "lib/base/log.h"
#include "lib/render/json/findings_json.h"
#include "lib/render/json/report_json.h"
#include "lib/render/page/report_html.h"
#include "lib/render/pprof/report_pprof.h"
#include "lib/render/text/census_text.h"
#include "lib/render/text/findings_text.h"
#include "lib/render/text/header_text.h"
#include "lib/render/text/report_folded.h"
#include "lib/render/text/report_table.h"

static bool prints_table(const struct report *report)
{
	if (report->json || report->folded || report->header_only || report->only_findings ||
	    report->stats)
		return false;
	return report->stdio || (!report->html && !report->pprof);
}

static unsigned int details_needed(const struct report *report)
{
	const struct report_options *options = &report->options;
	unsigned int details = report->reading.session.no_inline ? 0 : DETAIL_INLINES;

	if (report->python)
		details |= DETAIL_WOVEN;
	if (report->folded)
		details |= DETAIL_STACK;
	if (report->pprof)
		details |= REPORT_PPROF_DETAILS;
	if (report->html)
		details |= REPORT_HTML_DETAILS;
	if (report->gate.fail_on.kinds || report->only_findings)
		details |= DETAIL_FINDINGS;
	if (report->gate.expectations.nr)
		details |= DETAIL_INSN;
	if (report->stats || report->thread_counts)
		details |= DETAIL_CENSUS;
	if (report->only_findings || (!report->json && !prints_table(report)))
		return details;

	if (report->json || !options->quiet)
		details |= DETAIL_FINDINGS;
	if (report->json || report_has_figure(options, FIGURE_WIDTHS))
		details |= DETAIL_INSN;
	if ((report->json || !options->quiet) && sort_order_has(&options->rows.order, SORT_SYM))
		details |= DETAIL_INSN | DETAIL_CALLERS;
	if (options->rows.children || options->rows.visits)
		details |= DETAIL_STACK;
	if (options->graph.by_line)
		details |= DETAIL_LINE;
	return details | sort_order_details(&options->rows.order);
}

static struct error *take_input(struct report *report, struct session *session)
{
	if (report->python && !report->profile.inputs.nr)
		reading_warn_unless_stacks(session_recording(session));
	if (!report->header_only)
		return profile_add(&report->profile, session);
	header_print(&report->sink.text, session_recording(session));
	session_destroy(session);
	return NULL;
}

static struct error *load_profile(struct report *report)
{
	struct reading *reading = &report->reading;
	struct session *session;

	report->profile.details = details_needed(report);
	if (!reading->inputs.nr) {
		TRY(reading_open_only(reading, &session));
		TRY(take_input(report, session));
	}
	vector_for_each(path, &reading->inputs) {
		TRY(reading_open(reading, *path, &session));
		TRY(take_input(report, session));
	}
	return profile_finish(&report->profile);
}

/* What prints to standard output even beside --html and --pprof, or NULL. */
static const char *printing_option(const struct report *report)
{
	if (report->json || report->folded)
		return report->json ? "--json" : "--folded";
	if (report->header || report->only_findings)
		return report->header ? "--header" : "--findings";
	if (report->stats || report->thread_counts)
		return report->stats ? "--stats" : "-T";
	return report->stdio ? "--stdio" : NULL;
}

static struct error *check_outputs(const struct report *report)
{
	struct output {
		const char *option;
		const char *path;
		struct file_id id;
	} outputs[] = {
		{ "--html", .path = report->html },
		{ "--pprof", .path = report->pprof },
		{ printing_option(report), .path = printing_option(report) ? "-" : NULL },
	};

	array_for_each(output, outputs) {
		if (!output->path)
			continue;
		TRY(reading_check_path(&report->reading, output->option, output->path,
				       &output->id));
		for (const struct output *other = outputs; other < output; other++) {
			if (file_ids_collide(other->id, output->id))
				return error_new(
					ERROR_USAGE,
					"%s and %s would both write to '%s'; give %s a file of its own",
					other->option, output->option, other->path, other->option);
		}
	}
	return NULL;
}

static struct error *save(struct report *report, const char *path,
			  struct error *(*make)(struct buffer *, const struct profile *))
{
	__cleanup_buffer struct buffer contents = {};

	if (!path)
		return NULL;
	TRY(make(&contents, &report->profile));
	return output_save(path, &contents);
}

static struct error *print_report(struct report *report)
{
	struct sink *sink = &report->sink;

	vector_for_each(input, &report->profile.inputs) {
		if (report->header)
			header_print(&sink->text, input->recording);
	}
	if (report->only_findings && report->json)
		findings_print_json(&sink->text, &report->profile.findings);
	else if (report->only_findings)
		findings_render(&sink->text, &report->style, &report->profile.findings);
	else if (report->json)
		TRY(report_print_json(sink, &report->profile, &report->options));
	if (report->folded)
		TRY(report_print_folded(sink, &report->profile, &report->options));
	if (prints_table(report))
		TRY(report_print_table(sink, &report->style, &report->profile, &report->options));
	if (report->stats)
		census_print_records(&sink->text, &report->profile);
	if (report->thread_counts && report->profile.census.counts.nr)
		TRY(census_print_threads(&sink->text, &report->profile, report->options.separator));
	else if (report->thread_counts)
		log_warning("there are no counts by thread for -T; record with -s");
	return output_write(&sink->text);
}

static struct error *run_report(struct report *report)
{
	TRY(check_outputs(report));
	TRY(load_profile(report));
	report->profile.shows_woven = true;
	TRY(save(report, report->html, report_make_html));
	report->profile.shows_woven = report->python;
	TRY(save(report, report->pprof, report_make_pprof));
	TRY(print_report(report));
	return reading_conclude(&report->profile, 1);
}

/* As in perf, a bare report has one too; but not where a script may have asked for it. */
static struct error *choose_browser(struct report *report, bool is_bare)
{
	const char *objection;

	if (report->tui && (printing_option(report) || report->html || report->pprof ||
			    report->header_only || gate_can_fail(&report->gate)))
		return error_new(
			ERROR_USAGE,
			"--tui goes with no other form of output, and no check; choose one");
	if (report->tui && (report->fields.nr || report->options.rows.hierarchy ||
			    report->has_widths || report->options.rows.splits_modes))
		return error_new(
			ERROR_USAGE,
			"the browser has columns of its own; for -F, -H, -w and --show-cpu-utilization, leave out --tui");
	if (!report->tui && (!is_bare || !isatty(STDIN_FILENO) || output_pager_is_cat()))
		return NULL;
	objection = report_browser_objection(&report->reading);
	if (objection && report->tui)
		log_warning("printing text, as %s", objection);
	report->tui = !objection;
	/* Its default keys are not the table's. */
	if (report->tui && !report->sorting.nr)
		report->options.rows.order.nr = 0;
	return NULL;
}

static struct error *take_operands(struct report *report, char **operands)
{
	const bool is_bare = nr_options_given == report->reading.inputs.nr;

	/* They are inputs too, as a shell makes them of "-i perf.*.data". */
	for (; *operands; operands++)
		TRY(vector_append(&report->reading.inputs, *operands));
	TRY(settle_report_options(report));
	return choose_browser(report, is_bare);
}

int cmd_report(int argc, char **argv)
{
	/* It is left to the exit, as taking it apart would add a tenth to the time. */
	static struct report report = {
		.options = { .rows.children = true, .graph.min_percent = -1 },
		.profile.time_quantum = DEFAULT_TIME_QUANTUM,
		.sink.drain = output_write_if_full,
	};
	struct error *err = take_operands(&report, parse_report_options(&report, argc, argv));

	report.profile.ignore = &report.gate.ignore;
	if (err || report.tui)
		return exit_status(
			err ?: report_browse(&report.reading, &report.profile, &report.options));
	report.style = output_begin();
	return exit_status(output_end(run_report(&report))) ?:
		       gate_judge_profile(&report.gate, &report.profile,
					  &report.reading.session.filter);
}
