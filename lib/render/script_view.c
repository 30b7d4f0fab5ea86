#include "lib/render/script_view.h"

#include "lib/base/text.h"

static struct error *prepare_event_names(struct script *script, const struct recording *recording)
{
	size_t width = 0;

	vector_for_each(event, &recording->events)
		width = max(width, text_columns(event->name));
	vector_for_each(event, &recording->events) {
		struct buffer *text = &script->event_names[event->index];

		/* One absurd name must not be paid for by every event. */
		buffer_add_padded(text, event->name, min(width, 256));
		buffer_add_string(text, ": ");
		TRY(buffer_error(text));
	}
	return NULL;
}

static bool shows_any(const struct script *script, u64 fields)
{
	for (size_t i = 0; i < script->nr_events; i++) {
		if (script->fields[i] & fields)
			return true;
	}
	return false;
}

struct error *script_init(struct script *script, const struct script_options *options,
			  const struct session *session)
{
	const struct recording *recording = session_recording(session);
	struct reg_tokens tokens = { .arch = session_arch(session), .lanes = options->lanes };

	*script = (struct script){ .options = options,
				   .arch = tokens.arch,
				   .intr_tokens = tokens,
				   .user_tokens = tokens };
	if (recording->has_shown_regs) {
		script->intr_tokens.shown = &recording->shown_intr_regs;
		script->user_tokens.shown = &recording->shown_user_regs;
	}
	script->fields = calloc(recording->events.nr, sizeof(*script->fields));
	script->event_names = calloc(recording->events.nr, sizeof(*script->event_names));
	script->disassembler = calloc(1, sizeof(*script->disassembler));
	script->clock = calloc(1, sizeof(*script->clock));
	if (!script->fields || !script->event_names || !script->disassembler || !script->clock)
		return &error_no_memory;
	script->clock->base = options->time_base;
	script->disassembler->arch = script->arch;
	script->nr_events = recording->events.nr;
	TRY(field_choice_resolve(&options->fields, recording, options->json ? FIELD_PID : 0,
				 script->fields));
	if (shows_any(script, FIELD_TRACE))
		TRY(tracing_create(&recording->features.items[FEATURE_TRACING_DATA],
				   &script->tracing));
	if (shows_any(script, FIELD_TOD))
		TRY(script_clock_find_day(script->clock, recording));
	return prepare_event_names(script, recording);
}

void script_deinit(struct script *script)
{
	for (size_t i = 0; i < script->nr_events; i++)
		buffer_deinit(&script->event_names[i]);
	free(script->event_names);
	free(script->fields);
	tracing_destroy(script->tracing);
	if (script->disassembler)
		disassembler_deinit(script->disassembler);
	free(script->disassembler);
	free(script->clock);
}

bool script_shows_symbols(const struct script *script)
{
	return shows_any(script, FIELD_SYM | FIELD_SYMOFF | FIELD_BRSTACKSYM);
}

struct stack script_stack(const struct script *script, const struct session_sample *item)
{
	struct stack stack =
		resolver_stack(item->resolver, item->thread, &item->event->attr, &item->sample);

	if (script->options->python)
		stack = resolver_weave(item->resolver, stack, &item->sample);
	return stack_innermost(stack, script->options->max_stack);
}

struct frame script_frame_at(const struct session_sample *item, u64 address)
{
	return (struct frame){ .ip = address,
			       .location = resolver_locate_address(item->resolver, item->thread,
								   address, item->sample.time) };
}

static const char *name_kernel_function(const void *item, u64 *address)
{
	const struct location *location = script_frame_at(item, *address).location;
	const struct symbol *symbol =
		dso_in_kernel(location->dso) ? location_symbol(location) : NULL;

	if (symbol)
		*address -= location->address - symbol->start;
	return symbol ? symbol->name : NULL;
}

void script_add_source_line(struct buffer *out, const struct script *script,
			    const struct source_line *line)
{
	buffer_add_string(out, script->options->full_source_path ? line->path : line->name);
	buffer_add_char(out, ':');
	buffer_add_unsigned(out, line->line, 0);
}

void script_add_trace(struct buffer *out, const struct script *script,
		      const struct session_sample *item)
{
	tracing_format(script->tracing, item->event->attr.perf.config, item->sample.raw,
		       (struct function_namer){ name_kernel_function, item }, out);
}

struct source_frame script_function_at(const struct location *location, u64 fields)
{
	struct source_frame function = {};

	if (fields & (FIELD_SYM | FIELD_SYMOFF))
		function.symbol = location_symbol(location);
	if (fields & FIELD_SRCLINE)
		function.line = *location_line(location);
	return function;
}

struct source_functions script_functions(const struct script *script,
					 const struct location *location, u64 fields,
					 struct source_frame *scratch)
{
	const struct source_frames *all;

	if (script->options->no_inline) {
		*scratch = script_function_at(location, fields);
		return (struct source_functions){ scratch, 1 };
	}
	all = fields & FIELD_SRCLINE ? location_frames(location) : location_functions(location);
	return (struct source_functions){ all->items, all->nr };
}

const struct insn *script_insn(const struct script *script, const struct session_sample *item,
			       struct insn *scratch)
{
	u64 fields = script->fields[item->event->index];

	if (fields & (FIELD_INSN | FIELD_INSNLEN | FIELD_DISASM) ||
	    (script->options->lanes.automatic && fields & (FIELD_IREGS | FIELD_UREGS))) {
		*scratch = insn_at(script->arch, item->location, &item->sample);
		return scratch;
	}
	return NULL;
}

void script_add_assembly(struct buffer *out, const struct script *script,
			 const struct session_sample *item, const struct insn *insn)
{
	script->arch->insns->format(insn, item->location->address, out);
}
