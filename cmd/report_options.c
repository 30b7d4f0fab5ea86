#include "cmd/report_options.h"

#include <getopt.h>

#include "cmd/command.h"
#include "cmd/output.h"
#include "lib/base/text.h"

#define DEFAULT_SORT "comm,dso,sym"
#define DEFAULT_GRAPH_PERCENT 0.5
#define MAX_COLUMN_WIDTH 1000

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

static struct error *option_no_graph(const struct option_spec *option,
				     const char *arg __maybe_unused)
{
	return graph_options_parse(option->value, "none");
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

static struct error *option_fields(const struct option_spec *option, const char *arg)
{
	return row_fields_parse(option->value, arg);
}

static struct error *option_children(const struct option_spec *option,
				     const char *arg __maybe_unused)
{
	struct report *report = option->value;

	report->asks_for_children = report->options.rows.children = true;
	return NULL;
}

static struct error *option_widths(const struct option_spec *option, const char *arg)
{
	__cleanup_free char *copy = strdup(arg);
	struct report *report = option->value;
	char *rest = copy;

	memset(report->options.column_widths, 0, sizeof(report->options.column_widths));
	report->has_widths = true;
	for (size_t n = 0; rest; n++) {
		u64 width;

		if (n == MAX_ROW_FIELDS || !text_to_u64(text_trim(strsep(&rest, ",")), &width) ||
		    width > MAX_COLUMN_WIDTH)
			return error_new(
				ERROR_USAGE,
				"--column-widths takes a number up to %d for each column, as in 0,8,20; not '%s'",
				MAX_COLUMN_WIDTH, arg);
		report->options.column_widths[n] = width;
	}
	return copy ? NULL : &error_no_memory;
}

char **parse_report_options(struct report *report, int argc, char **argv)
{
	struct report_options *shown = &report->options;
	const struct option_spec options[] = {
		OPT_CALLBACK('s', "sort", "KEYS", option_fields, &report->sorting,
			     "sum samples by these (default: " DEFAULT_SORT ")"),
		OPT_CALLBACK('F', "fields", "LIST", option_fields, &report->fields,
			     "show these columns, and order rows by them; +LIST adds some"),
		OPT_FLAG('H', "hierarchy", &shown->rows.hierarchy,
			 "nest the rows, with a level for each key"),
		OPT_STRING('e', "event", "NAME", &report->profile.only_event, "only this event"),
		OPT_FLAG('n', "show-nr-samples", &report->adds_figure[FIGURE_SAMPLES],
			 "add a column of samples"),
		OPT_FLAG(0, "show-total-period", &report->adds_figure[FIGURE_PERIOD],
			 "add a column of event counts"),
		OPT_FLAG(0, "show-width", &report->adds_figure[FIGURE_WIDTHS],
			 "add a column of vector widths (default without -s)"),
		OPT_FLAG(0, "show-cpu-utilization", &shown->rows.splits_modes,
			 "add columns for the kernel and for user mode"),
		OPT_FLAG(0, "showcpuutilization", &shown->rows.splits_modes, NULL),
		OPT_CALLBACK('w', "column-widths", "LIST", option_widths, report,
			     "make the columns this wide; 0 fits the cells"),
		OPT_FLAG('U', "hide-unresolved", &shown->rows.only_named,
			 "only functions that have a name"),
		OPT_PERCENT(0, "percent-limit", &shown->min_percent,
			    "hide rows and calls below PERCENT"),
		OPT_CALLBACK(0, "percentage", "HOW", option_percentage, &shown->relative,
			     "absolute, or relative to what passes the filters"),
		OPT_STRING('t', "field-separator", "TEXT", &shown->separator,
			   "put TEXT between cells, and no padding"),
		OPT_CLEAR(0, "no-children", &shown->rows.children,
			  "do not count a function's callees towards it"),
		OPT_CALLBACK(0, "children", NULL, option_children, report, NULL),
		OPT_OPTIONAL('g', "call-graph", "HOW", option_call_graph, report,
			     "graph, fractal, flat, folded or none; caller or callee"),
		OPT_CALLBACK(0, "no-call-graph", NULL, option_no_graph, &shown->graph, NULL),
		OPT_CALLBACK('G', "inverted", NULL, option_inverted, &shown->graph, NULL),
		OPT_U64(0, "max-stack", "N", &report->profile.max_stack,
			"count the innermost N frames"),
		OPT_FLAG(0, "python", &report->python,
			 "in stacks, put Python's frames in place of the interpreter's"),
		OPT_CALLBACK(0, "time-quantum", "TIME", option_quantum,
			     &report->profile.time_quantum, "the step of -s time (default: 100ms)"),
		OPT_FLAG(0, "header", &report->header, "begin with what the file says of itself"),
		OPT_FLAG(0, "header-only", &report->header_only, "print only that"),
		OPT_FLAG(0, "stats", &report->stats,
			 "count the records of each type, in place of the table"),
		OPT_FLAG('T', "thread-counts", &report->thread_counts,
			 "end with each thread's counts, from record -s"),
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

static void add_figure(struct row_fields *columns, enum figure figure, bool is_wanted)
{
	if (is_wanted)
		row_fields_add(columns, (struct row_field){ .figure = figure });
}

/* As in perf, a key of -F is a sort key too, and one of -s is a column too. */
static struct error *choose_columns(struct report *report)
{
	struct report_options *options = &report->options;
	struct row_fields *columns = &options->columns, sorting = {};
	struct histogram_options *rows = &options->rows;
	const bool is_named = report->fields.nr && !report->fields.extends;

	if (report->sorting.nr ? report->sorting.extends : !is_named)
		TRY(row_fields_parse(&sorting, DEFAULT_SORT));
	row_fields_add_all(&sorting, &report->sorting);
	sort_order_add_fields(&rows->order, &sorting);
	sort_order_add_fields(&rows->order, &report->fields);
	if (!rows->order.nr && (!is_named || rows->hierarchy))
		return error_new(ERROR_USAGE, "the rows need a sort key; try -s " DEFAULT_SORT);

	options->named_columns = is_named;
	if (is_named) {
		*columns = report->fields;
		rows->ranking = sorting;
		row_fields_add_all(&rows->ranking, &report->fields);
	}
	add_figure(columns, FIGURE_CHILDREN, !is_named);
	add_figure(columns, FIGURE_SELF, !is_named);
	add_figure(columns, FIGURE_KERNEL, rows->splits_modes);
	add_figure(columns, FIGURE_USER, rows->splits_modes);
	for (enum figure figure = FIGURE_NONE; figure < NR_FIGURES; figure++)
		add_figure(columns, figure, report->adds_figure[figure]);
	row_fields_add_all(columns, &report->fields);
	add_figure(columns, FIGURE_WIDTHS,
		   !report->sorting.nr && !report->fields.nr && !report->has_widths);
	row_fields_add_all(columns, &sorting);
	rows->splits_modes = report_has_figure(options, FIGURE_KERNEL) ||
			     report_has_figure(options, FIGURE_USER);
	return NULL;
}

struct error *settle_report_options(struct report *report)
{
	struct report_options *options = &report->options;
	struct graph_options *graph = &options->graph;

	if (report->json + report->folded + (report->header || report->header_only) > 1)
		return error_new(ERROR_USAGE, "choose one of --json, --folded and --header");
	if (report->only_findings && report->folded)
		return error_new(ERROR_USAGE, "choose one of --findings and --folded");
	if ((report->stats || report->thread_counts) &&
	    (report->json || report->folded || report->only_findings))
		return error_new(ERROR_USAGE,
				 "--stats and -T go with none of --json, --folded and --findings");
	if (report->header_only &&
	    (report->stats || report->thread_counts || report->html || report->pprof ||
	     report->only_findings || gate_can_fail(&report->gate)))
		return error_new(ERROR_USAGE, "--header-only reads no samples; use --header");
	if (report->pprof && !strcmp(report->pprof, "-") && isatty(STDOUT_FILENO))
		return error_new(ERROR_USAGE,
				 "a pprof profile is not text; name a file, or use a pipe");
	if (options->separator && !*options->separator)
		return error_new(ERROR_USAGE, "the field separator is empty; try -t ,");
	if (options->separator && report->has_widths)
		return error_new(ERROR_USAGE, "-t pads no cells; choose one of -t and -w");
	TRY(choose_columns(report));
	report->reading.session.filter.only_named = options->rows.only_named;
	options->relative |= options->rows.only_named;
	if (graph->min_percent < 0)
		graph->min_percent = options->min_percent ?: DEFAULT_GRAPH_PERCENT;
	if (graph->order == GRAPH_ORDER_DEFAULT)
		graph->order = options->rows.children ? GRAPH_CALLER : GRAPH_CALLEE;
	if (options->rows.hierarchy && options->rows.children && report->asks_for_children)
		log_warning("leaving out --children, as the levels of --hierarchy must add up");
	options->rows.children &= !options->rows.hierarchy;
	options->rows.visits = graph->shape != GRAPH_NONE && !report->json;
	options->rows.outermost = graph->order == GRAPH_CALLER;
	options->rows.sort_by_self = report->json;
	options->quiet = verbosity < 0;
	return gate_check_options(&report->gate);
}
