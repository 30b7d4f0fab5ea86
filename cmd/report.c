/* xperf report: where the time went, and what the vector registers say about it. */
#include <getopt.h>

#include "cmd/command.h"
#include "cmd/gate.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "cmd/report_browser.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/render/json/findings_json.h"
#include "lib/render/json/report_json.h"
#include "lib/render/page/report_html.h"
#include "lib/render/pprof/report_pprof.h"
#include "lib/render/text/findings_text.h"
#include "lib/render/text/header_text.h"
#include "lib/render/text/report_folded.h"
#include "lib/render/text/report_table.h"

#define DEFAULT_SORT "comm,dso,sym"
#define DEFAULT_GRAPH_PERCENT 0.5

struct report {
	struct reading reading;
	struct report_options options;
	struct profile profile;
	struct sink sink;
	struct style style;
	struct gate gate;
	char **argv;
	const char *html;
	const char *pprof;
	bool tui;
	bool stdio;
	bool json;
	bool folded;
	bool python;
	bool only_findings;
	bool header;
	bool header_only;
};

static struct error *option_call_graph(const struct option_spec *option, const char *arg)
{
	struct report *report = option->value;

	/* As in perf, the value is optional and yet may be the next word. */
	if (!arg && report->argv[optind] && *report->argv[optind] != '-')
		arg = report->argv[optind++];
	return graph_options_parse(&report->options.graph, arg ?: "");
}

static struct error *option_inverted(const struct option_spec *option,
				     const char *arg __maybe_unused)
{
	return graph_options_parse(option->value, "caller");
}

static struct error *option_quantum(const struct option_spec *option, const char *arg)
{
	u64 *quantum = option->value;

	if (!text_to_duration(arg, quantum) || !*quantum)
		return error_new(
			ERROR_USAGE,
			"--time-quantum takes a time above 0 in s, ms, us or ns, such as 10ms; not '%s'",
			arg);
	return NULL;
}

static struct error *option_percentage(const struct option_spec *option, const char *arg)
{
	return option_choose(option, arg, "absolute", "relative");
}

static char **parse_report_options(struct report *report, int argc, char **argv)
{
	struct report_options *shown = &report->options;
	const struct option_spec options[] = {
		OPT_CALLBACK('s', "sort", "KEYS", option_sort, &shown->rows.order,
			     "sum samples by these (default: " DEFAULT_SORT ")"),
		OPT_STRING('e', "event", "NAME", &report->profile.only_event, "only this event"),
		OPT_FLAG('n', "show-nr-samples", &shown->show_samples, "add a column of samples"),
		OPT_FLAG(0, "show-total-period", &shown->show_period,
			 "add a column of event counts"),
		OPT_FLAG(0, "show-width", &shown->show_width,
			 "add a column of vector widths (default without -s)"),
		OPT_PERCENT(0, "percent-limit", &shown->min_percent,
			    "hide rows and calls below PERCENT"),
		OPT_CALLBACK(0, "percentage", "HOW", option_percentage, &shown->relative,
			     "absolute, or relative to what passes the filters"),
		OPT_STRING('t', "field-separator", "TEXT", &shown->separator,
			   "put TEXT between cells, and no padding"),
		OPT_CLEAR(0, "no-children", &shown->rows.children,
			  "do not count a function's callees towards it"),
		OPT_FLAG(0, "children", &shown->rows.children, NULL),
		OPT_OPTIONAL('g', "call-graph", "HOW", option_call_graph, report,
			     "graph, fractal, flat, folded or none; caller or callee"),
		OPT_CALLBACK('G', "inverted", NULL, option_inverted, &shown->graph, NULL),
		OPT_U64(0, "max-stack", "N", &report->profile.max_stack,
			"count the innermost N frames"),
		OPT_FLAG(0, "python", &report->python,
			 "in stacks, put Python's frames in place of the interpreter's"),
		OPT_CALLBACK(0, "time-quantum", "TIME", option_quantum,
			     &report->profile.time_quantum, "the step of -s time (default: 100ms)"),
		OPT_FLAG(0, "header", &report->header, "begin with what the file says of itself"),
		OPT_FLAG(0, "header-only", &report->header_only, "print only that"),
		OPT_FLAG(0, "tui", &report->tui, "explore the profile in the terminal"),
		OPT_FLAG(0, "stdio", &report->stdio,
			 "print the table; also with --html or --pprof"),
		OPT_FLAG(0, "findings", &report->only_findings,
			 "print only the findings and notes"),
		OPT_FLAG(0, "json", &report->json, "print one JSON object"),
		OPT_FLAG(0, "folded", &report->folded, "print folded stacks, for flame graphs"),
		OPT_FLAG(0, "show-unnamed", &shown->show_unnamed,
			 "in those, tell apart the functions that have no name"),
		OPT_STRING(0, "html", "FILE", &report->html, "write a page that works offline"),
		OPT_STRING(0, "pprof", "FILE", &report->pprof, "write a profile for pprof"),
		OPT_GATE(&report->gate, "exit with 3 if there are such findings"),
		OPT_CALLBACK(0, "expect", "GLOB:BITS", option_expect, &report->gate.expectations,
			     "exit with 3 unless these functions ran at least that wide"),
		OPT_SYNTAX(&report->reading.session.att_syntax),
		OPT_READING(&report->reading),
		OPT_OUTPUT,
		OPT_CALLBACK(0, "stdio-color", "WHEN", option_set_color, NULL, NULL),
		{},
	};
	const struct usage usage = {
		.synopsis =
			"xperf report [-i FILE]... [-s KEYS] [--tui | --json | --folded | --html FILE | --pprof FILE] [OPTIONS]",
		.options = options,
		.max_operands = argc,
	};

	report->argv = argv;
	return parse_options(argc, argv, &usage);
}

static struct error *settle_options(struct report *report)
{
	struct report_options *options = &report->options;
	struct graph_options *graph = &options->graph;

	if (report->json + report->folded + (report->header || report->header_only) > 1)
		return error_new(ERROR_USAGE, "choose one of --json, --folded and --header");
	if (report->only_findings && report->folded)
		return error_new(ERROR_USAGE, "choose one of --findings and --folded");
	if (report->header_only && (report->html || report->pprof || report->only_findings ||
				    gate_can_fail(&report->gate)))
		return error_new(ERROR_USAGE, "--header-only reads no samples; use --header");
	if (report->pprof && !strcmp(report->pprof, "-") && isatty(STDOUT_FILENO))
		return error_new(ERROR_USAGE,
				 "a pprof profile is not text; name a file, or use a pipe");
	if (options->separator && !*options->separator)
		return error_new(ERROR_USAGE, "the field separator is empty; try -t ,");
	if (!options->rows.order.nr) {
		TRY(sort_order_parse(&options->rows.order, DEFAULT_SORT));
		options->show_width = true;
	}
	if (graph->min_percent < 0)
		graph->min_percent = options->min_percent ?: DEFAULT_GRAPH_PERCENT;
	if (graph->order == GRAPH_ORDER_DEFAULT)
		graph->order = options->rows.children ? GRAPH_CALLER : GRAPH_CALLEE;
	options->rows.visits = graph->shape != GRAPH_NONE && !report->json;
	options->rows.outermost = graph->order == GRAPH_CALLER;
	options->rows.sort_by_self = report->json;
	options->quiet = verbosity < 0;
	return gate_check_options(&report->gate);
}

static bool prints_table(const struct report *report)
{
	if (report->json || report->folded || report->header_only || report->only_findings)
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
	if (report->only_findings || (!report->json && !prints_table(report)))
		return details;

	if (report->json || !options->quiet)
		details |= DETAIL_FINDINGS;
	if (report->json || options->show_width)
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
	return output_write(&sink->text);
}

static struct error *run_report(struct report *report)
{
	TRY(settle_options(report));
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
	if (!report->tui && (!is_bare || !isatty(STDIN_FILENO) || output_pager_is_cat()))
		return NULL;
	objection = report_browser_objection(&report->reading);
	if (objection && report->tui)
		log_warning("printing text, as %s", objection);
	report->tui = !objection;
	return NULL;
}

static struct error *take_operands(struct report *report, char **operands)
{
	const bool is_bare = nr_options_given == report->reading.inputs.nr;

	/* They are inputs too, as a shell makes them of "-i perf.*.data". */
	for (; *operands; operands++)
		TRY(vector_append(&report->reading.inputs, *operands));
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
