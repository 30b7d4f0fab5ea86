/* xperf report: where the time went, and what the vector registers say about it. */
#include <getopt.h>

#include "cmd/command.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/base/text.h"
#include "lib/render/header.h"
#include "lib/render/report.h"

#define DEFAULT_SORT "comm,dso,sym"
#define DEFAULT_GRAPH_PERCENT 0.5

struct report {
	struct reading reading;
	struct report_options options;
	struct profile profile;
	struct sink sink;
	char **argv;
	bool stdio;
	bool json;
	bool folded;
	bool header;
	bool header_only;
};

static void report_deinit(struct report *report)
{
	buffer_deinit(&report->sink.text);
	profile_deinit(&report->profile);
	reading_deinit(&report->reading);
}

static struct error *option_sort(const struct option_spec *option, const char *arg)
{
	return sort_order_parse(option->value, arg);
}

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

static struct error *option_percent_limit(const struct option_spec *option, const char *arg)
{
	struct report_options *options = option->value;

	if (!text_to_percent(arg, &options->min_percent))
		return error_new(ERROR_USAGE,
				 "--percent-limit takes a number from 0 to 100, not '%s'", arg);
	return NULL;
}

static struct error *option_percentage(const struct option_spec *option, const char *arg)
{
	if (strcasecmp(arg, "relative") && strcasecmp(arg, "absolute"))
		return error_new(ERROR_USAGE, "--percentage takes relative or absolute, not '%s'",
				 arg);
	*(bool *)option->value = !strcasecmp(arg, "relative");
	return NULL;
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
		OPT_CALLBACK(0, "percent-limit", "PERCENT", option_percent_limit, shown,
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
		OPT_FLAG(0, "header", &report->header, "begin with what the file says of itself"),
		OPT_FLAG(0, "header-only", &report->header_only, "print only that"),
		OPT_FLAG(0, "stdio", &report->stdio, "print the table (default)"),
		OPT_FLAG(0, "json", &report->json, "print one JSON object"),
		OPT_FLAG(0, "folded", &report->folded, "print folded stacks, for flame graphs"),
		OPT_READING(&report->reading),
		OPT_OUTPUT,
		{},
	};
	const struct usage usage = {
		.synopsis = "xperf report [-i FILE]... [-s KEYS] [--json | --folded] [OPTIONS]",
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
	return NULL;
}

static unsigned int details_needed(const struct report *report)
{
	const struct histogram_options *rows = &report->options.rows;
	unsigned int details = report->reading.session.no_inline ? 0 : DETAIL_INLINES;

	if (report->folded)
		return details | DETAIL_STACK;
	if (rows->children || rows->visits)
		details |= DETAIL_STACK;
	if (report->options.show_width || report->json)
		details |= DETAIL_INSN;
	sort_order_for_each(key, &rows->order)
		details |= (*key)->details;
	return details;
}

/* Operands are inputs too, as a shell makes them of "-i perf.*.data". */
static struct error *load_profile(struct report *report, char **operands)
{
	struct reading *reading = &report->reading;
	struct session *session;

	for (; *operands; operands++)
		TRY(vector_append(&reading->inputs, *operands));
	if (!reading->inputs.nr) {
		TRY(reading_open_only(reading, &session));
		return profile_add(&report->profile, session);
	}
	vector_for_each(path, &reading->inputs) {
		TRY(reading_open(reading, *path, &session));
		TRY(profile_add(&report->profile, session));
	}
	return NULL;
}

static struct error *print_report(struct report *report)
{
	struct sink *sink = &report->sink;

	vector_for_each(input, &report->profile.inputs) {
		if (report->header || report->header_only)
			header_print(&sink->text, input->recording);
	}
	if (report->json)
		TRY(report_print_json(sink, &report->profile, &report->options));
	else if (report->folded)
		TRY(report_print_folded(sink, &report->profile));
	else if (!report->header_only)
		TRY(report_print_table(sink, &report->profile, &report->options));
	return output_write(&sink->text);
}

static struct error *run_report(struct report *report, char **operands)
{
	TRY(settle_options(report));
	report->profile.details = details_needed(report);
	TRY(load_profile(report, operands));
	TRY(print_report(report));
	return profile_conclude(&report->profile);
}

int cmd_report(int argc, char **argv)
{
	__cleanup(report_deinit) struct report report = {
		.options = { .rows.children = true, .graph.min_percent = -1 },
		.sink.drain = output_write_if_full,
	};
	char **operands = parse_report_options(&report, argc, argv);

	report.sink.style = output_begin();
	return exit_status(output_end(run_report(&report, operands)));
}
