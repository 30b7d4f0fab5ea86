#include "cmd/command.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/render/json/annotation_json.h"
#include "lib/render/text/annotation_text.h"

enum {
	MAX_FUNCTIONS = 10,  /* unless some are named */
	SHORT_FUNCTION = 60, /* instructions; it is listed whole */
};

static const double MIN_PERCENT = 1;

struct annotate {
	struct reading reading;
	const char *symbol;
	const char *event;
	struct listing_options view;
	double min_percent; /* negative unless it is given */
	bool is_global;
	bool full;
	bool json;

	const struct recording *recording;
	struct disassembler disassembler;
	struct annotator annotator;
};

static void annotate_deinit(struct annotate *annotate)
{
	annotator_deinit(&annotate->annotator);
	disassembler_deinit(&annotate->disassembler);
	reading_deinit(&annotate->reading);
}

static struct error *add_sample(void *context, void *worker, void *batch __maybe_unused,
				const struct session_sample *sample)
{
	return annotator_add(worker, &((struct annotate *)context)->disassembler, sample);
}

static struct error *merge_worker(void *context, void *worker)
{
	return annotator_merge(&((struct annotate *)context)->annotator, worker);
}

static void deinit_worker(void *worker)
{
	annotator_deinit(worker);
}

/* The one named, else the first with samples; or NULL. */
static const struct recorded_event *choose_event(const struct annotate *annotate)
{
	vector_for_each(event, &annotate->recording->events) {
		if (annotate->event ? !strcasecmp(annotate->event, event->name) :
				      event->span_samples)
			return event;
	}
	return NULL;
}

static struct error *no_event(const struct annotate *annotate)
{
	const struct recording *recording = annotate->recording;
	__cleanup_buffer struct buffer names = {};

	if (!annotate->event)
		return error_new(ERROR_OTHER, "'%s' has no samples to annotate", recording->name);
	vector_for_each(event, &recording->events)
		buffer_printf(&names, "%s%s", names.size ? ", " : "", event->name);
	return error_new(ERROR_OTHER, "'%s' has no event '%s'; it has %s", recording->name,
			 annotate->event, buffer_string(&names));
}

static struct error *no_function(const struct session *session,
				 const struct symbol_pattern *pattern)
{
	const char *loss = machine_lost_binary(session_machine(session));
	struct error *err;

	if (!loss)
		return symbol_pattern_failure(pattern);
	err = error_new(ERROR_OTHER, "cannot look for '%s' everywhere: %s", pattern->text, loss);
	return pattern->hint ? error_advise(err, "elsewhere, %s", pattern->hint) : err;
}

static struct error *print_json(const struct recorded_event *event,
				const struct annotations *annotations)
{
	__cleanup_json struct json_object *object = json_object_new_object();
	__cleanup_buffer struct buffer text = {};
	struct json_object *functions;

	json_set_text(object, "event", event->name);
	json_set_u64(object, "samples", event->span_samples);
	functions = json_set_array(object, "functions");
	vector_for_each(function, annotations)
		json_append(functions, annotation_json(function));
	buffer_add_json(&text, object, JSON_C_TO_STRING_PLAIN);
	return output_write(&text);
}

static struct error *print_text(const struct annotate *annotate, const struct style *style,
				const struct recorded_event *event,
				const struct annotations *annotations)
{
	__cleanup_buffer struct buffer text = {};
	struct listing_options view = annotate->view;

	view.measure.whole = annotate->is_global ? event : NULL;
	vector_for_each(function, annotations) {
		view.only_hot =
			!annotate->full && !annotate->symbol && function->insns.nr > SHORT_FUNCTION;
		if (function != annotations->items)
			buffer_add_char(&text, '\n');
		annotation_render(&text, style, &view, function);
		TRY(output_write(&text));
	}
	return NULL;
}

static struct error *choose_functions(const struct annotate *annotate,
				      const struct recorded_event *event, struct annotations *ret)
{
	const struct annotator *annotator = &annotate->annotator;

	if (annotate->min_percent >= 0 || annotate->reading.session.filter.symbols.nr)
		return annotator_conclude(annotator, event, annotate->min_percent, SIZE_MAX, ret);
	TRY(annotator_conclude(annotator, event, MIN_PERCENT, MAX_FUNCTIONS, ret));
	return ret->nr ? NULL : annotator_conclude(annotator, event, 0, 1, ret);
}

static struct error *run(struct annotate *annotate, const struct style *style)
{
	static const struct session_ops ops = { .worker_size = sizeof(struct annotator),
						.sample = add_sample,
						.merge = merge_worker,
						.worker_deinit = deinit_worker };
	struct symbol_patterns *symbols = &annotate->reading.session.filter.symbols;
	__cleanup(session_destroy_p) struct session *session = NULL;
	__cleanup(annotations_deinit) struct annotations annotations = {};
	const struct recorded_event *event;

	if (annotate->symbol)
		TRY(symbol_patterns_parse(symbols, annotate->symbol));
	TRY(reading_open_only(&annotate->reading, &session));
	annotate->recording = session_recording(session);
	annotate->disassembler.arch = session_arch(session);
	TRY(session_run(session, &ops, annotate));
	event = choose_event(annotate);
	if (!event)
		return no_event(annotate);
	TRY(choose_functions(annotate, event, &annotations));
	if (!annotations.nr && annotate->min_percent > 0 && annotate->annotator.sightings.nr)
		log_warning("no function reaches --percent-limit %g", annotate->min_percent);
	else if (!annotations.nr && annotate->symbol)
		return no_function(session, symbols->items);
	vector_for_each(function, &annotations)
		TRY(annotated_function_survey(function, &annotate->annotator, event));
	TRY(annotate->json ? print_json(event, &annotations) :
			     print_text(annotate, style, event, &annotations));
	return session_conclude(session);
}

static struct error *option_count(const struct option_spec *option, const char *arg __maybe_unused)
{
	struct listing_measure *measure = option->value;

	measure->as_count = true;
	measure->by_period = option->short_name != 'n';
	return NULL;
}

static struct error *option_percent_type(const struct option_spec *option, const char *arg)
{
	static const char *const types[2][2] = { { "local-hits", "local-period" },
						 { "global-hits", "global-period" } };
	struct annotate *annotate = option->value;

	for (int is_global = 0; is_global < 2; is_global++) {
		for (int by_period = 0; by_period < 2; by_period++) {
			if (strcasecmp(arg, types[is_global][by_period]))
				continue;
			annotate->is_global = is_global;
			if (!annotate->view.measure.as_count)
				annotate->view.measure.by_period = by_period;
			return NULL;
		}
	}
	return error_new(
		ERROR_USAGE,
		"unknown type of percentage '%s'; use local-hits, local-period, global-hits or global-period",
		arg);
}

int cmd_annotate(int argc, char **argv)
{
	__cleanup(annotate_deinit) struct annotate annotate = { .min_percent = -1 };
	struct listing_options *view = &annotate.view;
	bool ignored;
	const struct option_spec options[] = {
		OPT_STRING('e', "event", "NAME", &annotate.event,
			   "count this event's samples (default: the first)"),
		OPT_FLAG(0, "full", &annotate.full, "list long functions whole"),
		OPT_FLAG(0, "no-source", &view->no_source,
			 "name source lines, but do not show them"),
		OPT_CLEAR(0, "source", &view->no_source, NULL),
		OPT_FLAG('P', "full-paths", &view->full_paths,
			 "name source files by their whole paths"),
		OPT_FLAG(0, "asm-raw", &view->shows_bytes, "show the bytes of each instruction"),
		OPT_CLEAR(0, "no-asm-raw", &view->shows_bytes, NULL),
		OPT_SYNTAX(&annotate.reading.session.att_syntax),
		OPT_CALLBACK('n', "show-nr-samples", NULL, option_count, &view->measure,
			     "show samples in place of shares"),
		OPT_CALLBACK(0, "show-total-period", NULL, option_count, &view->measure,
			     "show event counts in place of shares"),
		OPT_CALLBACK(0, "percent-type", "TYPE", option_percent_type, &annotate,
			     "local-hits (default), local-period, global-hits, global-period"),
		OPT_PERCENT(0, "percent-limit", &annotate.min_percent,
			    "list all functions with at least PERCENT"),
		OPT_FLAG(0, "json", &annotate.json, "print one JSON object"),
		OPT_STRING('s', "symbol", "SYMBOL", &annotate.symbol, NULL),
		OPT_FLAG(0, "stdio", &ignored, NULL),
		OPT_READING(&annotate.reading),
		OPT_OUTPUT,
		OPT_CALLBACK(0, "stdio-color", "WHEN", option_set_color, NULL, NULL),
		{}
	};
	const struct usage usage = { .synopsis = "xperf annotate [-i FILE] [OPTIONS] [SYMBOL]",
				     .options = options,
				     .max_operands = 1 };
	struct style style;

	annotate.symbol = *parse_options(argc, argv, &usage) ?: annotate.symbol;
	style = output_begin();
	return exit_status(output_end(run(&annotate, &style)));
}
