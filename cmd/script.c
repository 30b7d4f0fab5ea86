#include "cmd/command.h"
#include "cmd/output.h"
#include "cmd/reading.h"
#include "lib/render/json/script_json.h"
#include "lib/render/text/header_text.h"
#include "lib/render/text/script_text.h"

struct script_command {
	struct reading reading;
	struct script_options options;
	bool reltime;
	bool deltatime;
	bool header;
	bool header_only;
	bool mmap_events;
	bool task_events;
	bool switch_events;
	bool lost_events;
	struct session *session;
	struct script script;
};

struct script_worker {
	struct script_cache cache;
	struct sample_decoder decoder;
};

static struct error *add_sample(void *context, void *state, void *text,
				const struct session_sample *item)
{
	const struct script *script = &((const struct script_command *)context)->script;
	struct decoded_insn room, *decoded = NULL;
	struct script_worker *worker = state;

	if (script->fields[item->event->index] & FIELD_DECODED) {
		decoded = &room;
		TRY(sample_decode(&worker->decoder, script->disassembler, item, decoded));
	}
	if (script->options->json)
		script_add_json(text, script, item, decoded);
	else
		script_add_sample(text, script, &worker->cache, item, decoded);
	return NULL;
}

static void prefetch(void *context, void *worker, const struct session_sample *item)
{
	script_prefetch(&((const struct script_command *)context)->script,
			&((struct script_worker *)worker)->cache, item);
}

static bool shows_record(const struct script_command *command, u32 type)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return command->mmap_events;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return command->task_events;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return command->switch_events;
	case PERF_RECORD_LOST:
		return command->lost_events;
	default:
		return false;
	}
}

static struct error *add_record(void *context, void *worker __maybe_unused, void *text,
				const struct record_header *record,
				const struct session_sample *where)
{
	const struct script_command *command = context;

	if (shows_record(command, record->type))
		script_add_record(text, &command->script, record, where);
	return NULL;
}

static struct error *write_text(void *context __maybe_unused, void *text)
{
	return output_write(text);
}

static void deinit_worker(void *state)
{
	struct script_worker *worker = state;

	script_cache_deinit(&worker->cache);
	sample_decoder_deinit(&worker->decoder);
}

static void deinit_text(void *text)
{
	buffer_deinit(text);
}

/* Like perf's, the text has inlined functions in unwound stacks, but not in the kernel's chains. */
static bool shows_inlines(const struct script_command *command, const struct session *session)
{
	const struct session_options *options = &command->reading.session;

	if (options->no_inline || options->always_inline || command->options.json)
		return !options->no_inline;
	vector_for_each(event, &session_recording(session)->events)
		if (event->attr.perf.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

static struct error *print_header(const struct session *session)
{
	__cleanup_buffer struct buffer text = {};

	header_print(&text, session_recording(session));
	return output_write(&text);
}

static struct error *choose_time_base(struct script_command *command)
{
	if (command->reltime && command->deltatime)
		return error_new(ERROR_USAGE, "choose one of --reltime and --deltatime");
	if (command->reltime || command->deltatime) {
		command->options.time_base = command->reltime ? TIME_SINCE_FIRST : TIME_SINCE_LAST;
		/* A line then depends on those before it. */
		command->reading.session.nr_threads = 1;
	}
	return NULL;
}

static struct error *run_script(struct script_command *command)
{
	bool shows_records = command->mmap_events || command->task_events ||
			     command->switch_events || command->lost_events;
	struct session_ops ops = {
		.worker_size = sizeof(struct script_worker),
		.batch_size = sizeof(struct buffer),
		.streams = true,
		.sample = add_sample,
		.prefetch = prefetch,
		.record = shows_records ? add_record : NULL,
		.consume = write_text,
		.worker_deinit = deinit_worker,
		.batch_deinit = deinit_text,
	};
	struct session *session;

	if (command->options.json && (shows_records || command->header || command->header_only))
		return error_new(
			ERROR_USAGE,
			"--json prints only samples; it goes with neither --header nor --show-*-events");
	TRY(choose_time_base(command));
	TRY(reading_open_only(&command->reading, &command->session));
	session = command->session;
	if (command->options.python)
		reading_warn_unless_stacks(session_recording(session));
	command->options.no_inline = !shows_inlines(command, session);
	TRY(script_init(&command->script, &command->options, session));
	if (command->header || command->header_only)
		TRY(print_header(session));
	if (command->header_only)
		return NULL;
	ops.no_symbols = !script_shows_symbols(&command->script);
	TRY(session_run(session, &ops, command));
	return session_conclude(session);
}

static struct error *option_fields(const struct option_spec *option, const char *arg)
{
	return field_choice_parse(option->value, arg);
}

static struct error *option_lanes(const struct option_spec *option, const char *arg)
{
	return lane_choice_parse(arg, option->value);
}

int cmd_script(int argc, char **argv)
{
	/* Never freed: exit() does that much faster. */
	static struct script_command command;
	struct script_options *shown = &command.options;
	const struct option_spec options[] = {
		OPT_CALLBACK('F', "fields", "LIST", option_fields, &shown->fields,
			     "show these fields; +FIELD and -FIELD change the default"),
		OPT_CALLBACK(0, "lanes", "TYPE", option_lanes, &shown->lanes,
			     "cut vectors into f32, u8, ... lanes; or hex, auto, perf"),
		OPT_FLAG(0, "json", &shown->json, "print a JSON object on a line for each sample"),
		OPT_FLAG(0, "ns", &shown->nanoseconds, "show times to the nanosecond"),
		OPT_FLAG(0, "reltime", &command.reltime, "count times from the first line"),
		OPT_FLAG(0, "deltatime", &command.deltatime,
			 "count each time from the line before"),
		OPT_FLAG('G', "hide-call-graph", &shown->hide_stacks, "show the IP, and no stack"),
		OPT_FLAG(0, "python", &shown->python,
			 "in stacks, put Python's frames in place of the interpreter's"),
		OPT_U64(0, "max-stack", "N", &shown->max_stack, "show the innermost N frames"),
		OPT_FLAG(0, "full-source-path", &shown->full_source_path,
			 "show whole paths in srcline"),
		OPT_FLAG(0, "header", &command.header, "describe the recording first"),
		OPT_FLAG(0, "header-only", &command.header_only,
			 "describe the recording, and stop"),
		OPT_FLAG(0, "show-mmap-events", &command.mmap_events, "show mappings too"),
		OPT_FLAG(0, "show-task-events", &command.task_events,
			 "show forks, execs, new names and exits too"),
		OPT_FLAG(0, "show-switch-events", &command.switch_events,
			 "show context switches too"),
		OPT_FLAG(0, "show-lost-events", &command.lost_events,
			 "show where samples were lost too"),
		OPT_SYNTAX(&command.reading.session.att_syntax),
		OPT_READING(&command.reading),
		OPT_OUTPUT,
		{},
	};
	const struct usage usage = {
		.synopsis = "xperf script [-i FILE] [-F FIELDS] [--lanes=TYPE] [--json] [OPTIONS]",
		.options = options,
	};

	parse_options(argc, argv, &usage);
	output_begin();
	return exit_status(output_end(run_script(&command)));
}
