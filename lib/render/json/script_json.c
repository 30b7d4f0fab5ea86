#include "lib/render/json/script_json.h"

#include "lib/render/json/decoded_json.h"
#include "lib/render/json/regs_json.h"
#include "lib/render/script_detail.h"

/* Takes the text out of @text. */
static void stream_buffer(struct buffer *out, const char *key, struct buffer *text)
{
	stream_text(out, key, buffer_string(text));
	out->failed |= text->failed;
	text->size = 0;
}

static void stream_line(struct buffer *out, const char *key, const struct script *script,
			const struct source_line *line)
{
	__cleanup_buffer struct buffer text = {};

	script_add_source_line(&text, script, line);
	stream_buffer(out, key, &text);
}

static void add_origin(struct buffer *out, const struct script *script, u64 fields,
		       const struct session_sample *item)
{
	const struct sample *sample = &item->sample;
	__cleanup_buffer struct buffer text = {};

	if (fields & FIELD_COMM)
		stream_text(out, "comm", item->thread->comm);
	if (fields & FIELD_PID)
		stream_s64(out, "pid", sample->pid);
	if (fields & FIELD_TID)
		stream_s64(out, "tid", sample->tid);
	if (fields & FIELD_CPU)
		stream_s64(out, "cpu", sample->cpu);
	if (fields & FIELD_MISC) {
		buffer_add_misc(&text, PERF_RECORD_SAMPLE, sample->misc);
		stream_buffer(out, "misc", &text);
	}
	if (fields & (FIELD_MISC | FIELD_EXACT) ||
	    (fields & FIELD_IP && item->event->attr.perf.precise_ip))
		stream_bool(out, "exact_ip", sample->misc & PERF_RECORD_MISC_EXACT_IP);
	if (fields & FIELD_TIME) {
		stream_key(out, "time");
		script_clock_add_time(out, script->clock, sample->time, 9, 0);
	}
	if (fields & FIELD_TOD) {
		script_clock_add_day(&text, script->clock, sample->time, 9);
		stream_buffer(out, "tod", &text);
	}
	if (fields & FIELD_PERIOD)
		stream_u64(out, "period", sample->period);
	if (fields & FIELD_EVENT)
		stream_text(out, "event", item->event->name);
}

static void add_trace(struct buffer *out, const struct script *script,
		      const struct session_sample *item)
{
	__cleanup_buffer struct buffer text = {};

	script_add_trace(&text, script, item);
	stream_buffer(out, "trace", &text);
}

static void add_access(struct buffer *out, u64 fields, const struct session_sample *item)
{
	const struct sample *sample = &item->sample;

	if (fields & FIELD_ADDR)
		stream_address(out, "addr", sample->addr);
	if (fields & FIELD_DATA_SRC)
		stream_address(out, "data_src", sample->data_src);
	if (fields & FIELD_WEIGHT)
		stream_u64(out, "weight", sample_weight(item));
	if (fields & FIELD_INS_LAT)
		stream_u64(out, "ins_lat", sample_insn_latency(item));
	if (fields & FIELD_PHYS_ADDR)
		stream_address(out, "phys_addr", sample->phys_addr);
	if (fields & FIELD_DATA_PAGE_SIZE)
		stream_u64(out, "data_page_size", sample->data_page_size);
	if (fields & FIELD_CODE_PAGE_SIZE)
		stream_u64(out, "code_page_size", sample->code_page_size);
}

static void add_function(struct buffer *out, const struct script *script, u64 fields,
			 const struct frame *frame, const struct source_frame *function)
{
	const struct location *location = frame->location;
	const struct source_line *line = &function->line;

	if (fields & FIELD_IP)
		stream_address(out, "ip", frame->ip);
	if (fields & FIELD_SYM)
		stream_text(out, "sym", function->symbol ? function->symbol->name : "[unknown]");
	if (fields & FIELD_SYMOFF && location_symbol(location) && location->dso->kind != DSO_PYTHON)
		stream_u64(out, "symoff",
			   location->address + frame->past - location_symbol(location)->start);
	if (fields & FIELD_DSO)
		stream_text(out, "dso", location->dso->path);
	if (fields & FIELD_DSOFF && script_has_offset(location))
		stream_u64(out, "dsoff", location->offset + frame->past);
	if (fields & FIELD_SRCLINE && line->path)
		stream_line(out, "srcline", script, line);
	if (function->symbol && function->symbol->inlined)
		stream_bool(out, "inlined", true);
}

static void add_stack(struct buffer *out, const struct script *script, u64 fields,
		      const struct session_sample *item)
{
	struct stack stack = script_stack(script, item);

	stream_raw(out, "callchain", "[");
	for (const struct frame *frame = stack.frames; frame < stack.frames + stack.nr; frame++) {
		struct source_frame holder;
		struct source_functions functions =
			script_functions(script, frame->location, fields, &holder);

		for (size_t i = 0; i < functions.nr; i++) {
			stream_raw(out, NULL, "{");
			add_function(out, script, fields, frame, &functions.items[i]);
			buffer_add_char(out, '}');
		}
	}
	buffer_add_char(out, ']');
	stream_bool(out, "truncated", stack.end != STACK_WHOLE);
}

static void add_branch_symbol(struct buffer *out, const char *key,
			      const struct session_sample *item, u64 address)
{
	const struct symbol *symbol = location_symbol(script_frame_at(item, address).location);

	stream_text(out, key, symbol ? symbol->name : "[unknown]");
}

static void add_branches(struct buffer *out, u64 fields, const struct session_sample *item)
{
	stream_raw(out, "brstack", "[");
	for (u64 i = 0; i < sample_nr_branches(&item->sample); i++) {
		struct branch branch = sample_branch(item, i);

		stream_raw(out, NULL, "{");
		stream_address(out, "from", branch.from);
		stream_address(out, "to", branch.to);
		if (fields & FIELD_BRSTACKSYM) {
			add_branch_symbol(out, "from_sym", item, branch.from);
			add_branch_symbol(out, "to_sym", item, branch.to);
		}
		stream_bool(out, "mispredicted", branch.prediction == 'M');
		stream_u64(out, "cycles", branch.cycles);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
}

static void add_insn(struct buffer *out, u64 fields, struct byte_span bytes)
{
	__cleanup_buffer struct buffer text = {};

	if (fields & FIELD_INSNLEN && bytes.size)
		stream_u64(out, "insnlen", bytes.size);
	for (size_t i = 0; i < bytes.size; i++)
		buffer_printf(&text, "%02x", bytes.data[i]);
	if (fields & FIELD_INSN && bytes.size)
		stream_buffer(out, "insn", &text);
}

static void add_assembly(struct buffer *out, const struct script *script,
			 const struct session_sample *item, const struct insn *insn)
{
	__cleanup_buffer struct buffer text = {};

	script_add_assembly(&text, script, item, insn);
	stream_buffer(out, "disasm", &text);
}

static void add_memory_operand(struct buffer *out, const struct script *script,
			       const struct session_sample *item)
{
	const struct sample *sample = &item->sample;
	const struct insn insn = insn_at(script->arch, item->location, sample);
	const struct sampled_access access =
		sampled_access(script->arch, &insn, 0, sample_follows_its_ip(sample), sample);

	if (!access.size)
		return;
	stream_raw(out, "mem", "{");
	stream_address(out, "address", access.address);
	stream_u64(out, "size", access.size);
	stream_bool(out, "reads", access.reads);
	stream_bool(out, "writes", access.writes);
	buffer_add_char(out, '}');
}

static void add_python(struct buffer *out, const struct script *script, u64 fields,
		       const struct session_sample *item)
{
	const struct python_place place = resolver_python(item->resolver, &item->sample);

	if (fields & FIELD_PYLINE && place.line) {
		stream_line(out, "pyline", script, &place.line->source);
		stream_line(out, "pyleaf", script, &place.innermost->source);
	} else if (fields & FIELD_PYLINE) {
		stream_text(out, "pyline", NULL);
		stream_text(out, "pyleaf", NULL);
	}
	if (fields & FIELD_PYFUNC)
		stream_text(out, "pyfunc", place.line ? place.line->function : NULL);
}

void script_add_json(struct buffer *out, const struct script *script,
		     const struct session_sample *item, const struct decoded_insn *decoded)
{
	const struct frame frame = { .location = item->location, .ip = item->sample.ip };
	u64 fields = script->fields[item->event->index];
	const struct sample *sample = &item->sample;
	struct source_frame function;
	const struct insn *insn;
	struct insn scratch;

	if (!fields)
		return;
	buffer_add_char(out, '{');
	insn = script_insn(script, item, &scratch);
	function = script_function_at(item->location, fields);
	add_origin(out, script, fields, item);
	if (fields & (FIELD_PYLINE | FIELD_PYFUNC))
		add_python(out, script, fields, item);
	if (fields & FIELD_TRACE)
		add_trace(out, script, item);
	add_function(out, script, fields, &frame, &function);
	add_access(out, fields, item);
	if (script_shows_stack(script, item->event))
		add_stack(out, script, fields, item);
	if (fields & FIELD_IREGS)
		stream_registers(out, "iregs", &script->intr_tokens, sample, &sample->intr_regs,
				 insn);
	if (fields & FIELD_UREGS)
		stream_registers(out, "uregs", &script->user_tokens, sample, &sample->user_regs,
				 insn);
	if (fields & (FIELD_IREGS | FIELD_UREGS))
		add_memory_operand(out, script, item);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM))
		add_branches(out, fields, item);
	if (fields & (FIELD_INSN | FIELD_INSNLEN))
		add_insn(out, fields, sample_insn_bytes(script, item, insn));
	if (fields & FIELD_DISASM && insn->length)
		add_assembly(out, script, item, insn);
	if (decoded)
		stream_decoded(out, decoded, item->location->address);
	buffer_add(out, "}\n", 2);
}
