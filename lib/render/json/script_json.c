#include "lib/render/json/script_json.h"
#include "lib/analysis/code/access.h"

#include <inttypes.h>

#include "lib/base/digits.h"
#include "lib/base/number.h"
#include "lib/render/json/regs_json.h"
#include "lib/render/script_detail.h"

static void set_address(struct json_object *object, const char *key, u64 address)
{
	char text[2 + DIGITS_MAX] = "0x";

	json_set(object, key,
		 json_object_new_string_len(text, digits_hex(text + 2, address) - text));
}

/* Takes the text out of @text. */
static void set_buffer(struct json_object *object, const char *key, struct buffer *text)
{
	json_set_text(object, key, buffer_string(text));
	text->size = 0;
}

static void set_origin(struct json_object *object, u32 fields, const struct session_sample *item)
{
	const struct sample *sample = &item->sample;
	__cleanup_buffer struct buffer text = {};

	if (fields & FIELD_COMM)
		json_set_text(object, "comm", item->thread->comm);
	if (fields & FIELD_PID)
		json_set_s64(object, "pid", sample->pid);
	if (fields & FIELD_TID)
		json_set_s64(object, "tid", sample->tid);
	if (fields & FIELD_CPU)
		json_set_s64(object, "cpu", sample->cpu);
	if (fields & FIELD_MISC) {
		buffer_add_misc(&text, PERF_RECORD_SAMPLE, sample->misc);
		set_buffer(object, "misc", &text);
	}
	if (fields & (FIELD_MISC | FIELD_EXACT) ||
	    (fields & FIELD_IP && item->event->attr.perf.precise_ip))
		json_set_bool(object, "exact_ip", sample->misc & PERF_RECORD_MISC_EXACT_IP);
	if (fields & FIELD_TIME) {
		buffer_add_fixed(&text, sample->time, 9, 0);
		json_set(object, "time",
			 json_object_new_double_s((double)sample->time / NSEC_PER_SEC,
						  buffer_string(&text)));
	}
	if (fields & FIELD_PERIOD)
		json_set_u64(object, "period", sample->period);
	if (fields & FIELD_EVENT)
		json_set_text(object, "event", item->event->name);
}

static void set_trace(struct json_object *object, const struct script *script,
		      const struct session_sample *item)
{
	__cleanup_buffer struct buffer text = {};

	script_add_trace(&text, script, item);
	set_buffer(object, "trace", &text);
}

static void set_access(struct json_object *object, u32 fields, const struct session_sample *item)
{
	const struct sample *sample = &item->sample;

	if (fields & FIELD_ADDR)
		set_address(object, "addr", sample->addr);
	if (fields & FIELD_DATA_SRC)
		set_address(object, "data_src", sample->data_src);
	if (fields & FIELD_WEIGHT)
		json_set_u64(object, "weight", sample_weight(item));
	if (fields & FIELD_INS_LAT)
		json_set_u64(object, "ins_lat", sample_insn_latency(item));
	if (fields & FIELD_PHYS_ADDR)
		set_address(object, "phys_addr", sample->phys_addr);
	if (fields & FIELD_DATA_PAGE_SIZE)
		json_set_u64(object, "data_page_size", sample->data_page_size);
	if (fields & FIELD_CODE_PAGE_SIZE)
		json_set_u64(object, "code_page_size", sample->code_page_size);
}

static void set_function(struct json_object *object, const struct script *script, u32 fields,
			 const struct frame *frame, const struct source_frame *function)
{
	const struct location *location = frame->location;
	const struct source_line *line = &function->line;
	__cleanup_buffer struct buffer text = {};

	if (fields & FIELD_IP)
		set_address(object, "ip", frame->ip);
	if (fields & FIELD_SYM)
		json_set_text(object, "sym",
			      function->symbol ? function->symbol->name : "[unknown]");
	if (fields & FIELD_SYMOFF && location_symbol(location))
		json_set_u64(object, "symoff",
			     location->address + frame->past - location_symbol(location)->start);
	if (fields & FIELD_DSO)
		json_set_text(object, "dso", location->dso->path);
	if (fields & FIELD_SRCLINE && line->path) {
		buffer_printf(&text, "%s:%u",
			      script->options->full_source_path ? line->path : line->name,
			      line->line);
		set_buffer(object, "srcline", &text);
	}
	if (function->symbol && function->symbol->inlined)
		json_set_bool(object, "inlined", true);
}

static void set_stack(struct json_object *object, const struct script *script, u32 fields,
		      const struct session_sample *item)
{
	struct json_object *array = json_set_array(object, "callchain");
	struct stack stack = script_stack(script, item);

	for (const struct frame *frame = stack.frames; frame < stack.frames + stack.nr; frame++) {
		struct source_frame holder;
		struct source_functions functions =
			script_functions(script, frame->location, fields, &holder);

		for (size_t i = 0; i < functions.nr; i++)
			set_function(json_append(array, json_object_new_object()), script, fields,
				     frame, &functions.items[i]);
	}
	json_set_bool(object, "truncated", stack.end != STACK_WHOLE);
}

static void set_branch_symbol(struct json_object *object, const char *key,
			      const struct session_sample *item, u64 address)
{
	const struct symbol *symbol = location_symbol(script_frame_at(item, address).location);

	json_set_text(object, key, symbol ? symbol->name : "[unknown]");
}

static void set_branches(struct json_object *object, u32 fields, const struct session_sample *item)
{
	struct json_object *array = json_set_array(object, "brstack");

	for (u64 i = 0; i < sample_nr_branches(&item->sample); i++) {
		struct json_object *entry = json_append(array, json_object_new_object());
		struct branch branch = sample_branch(item, i);

		set_address(entry, "from", branch.from);
		set_address(entry, "to", branch.to);
		if (fields & FIELD_BRSTACKSYM) {
			set_branch_symbol(entry, "from_sym", item, branch.from);
			set_branch_symbol(entry, "to_sym", item, branch.to);
		}
		json_set_bool(entry, "mispredicted", branch.prediction == 'M');
		json_set_u64(entry, "cycles", branch.cycles);
	}
}

static void set_insn(struct json_object *object, u32 fields, struct byte_span bytes)
{
	__cleanup_buffer struct buffer text = {};

	if (fields & FIELD_INSNLEN && bytes.size)
		json_set_u64(object, "insnlen", bytes.size);
	for (size_t i = 0; i < bytes.size; i++)
		buffer_printf(&text, "%02x", bytes.data[i]);
	if (fields & FIELD_INSN && bytes.size)
		set_buffer(object, "insn", &text);
}

static void set_memory_operand(struct json_object *object, const struct script *script,
			       const struct session_sample *item)
{
	const struct sample *sample = &item->sample;
	const struct insn insn = insn_at(script->arch, item->location, sample);
	const struct sampled_access access =
		sampled_access(script->arch, &insn, 0, sample_follows_its_ip(sample), sample);

	if (!access.size)
		return;
	object = json_set_object(object, "mem");
	set_address(object, "address", access.address);
	json_set_u64(object, "size", access.size);
	json_set_bool(object, "reads", access.reads);
	json_set_bool(object, "writes", access.writes);
}

void script_add_json(struct buffer *out, const struct script *script,
		     const struct session_sample *item)
{
	const struct frame frame = { .location = item->location, .ip = item->sample.ip };
	u32 fields = script->fields[item->event->index];
	const struct sample *sample = &item->sample;
	__cleanup_json struct json_object *object = NULL;
	struct source_frame function;
	const struct insn *insn;
	struct insn scratch;

	if (!fields)
		return;
	object = json_object_new_object();
	insn = script_insn(script, item, &scratch);
	function = script_function_at(item->location, fields);
	set_origin(object, fields, item);
	if (fields & FIELD_TRACE)
		set_trace(object, script, item);
	set_function(object, script, fields, &frame, &function);
	set_access(object, fields, item);
	if (script_shows_stack(script, item->event))
		set_stack(object, script, fields, item);
	if (fields & FIELD_IREGS)
		json_set(object, "iregs",
			 reg_tokens_json(&script->intr_tokens, sample, &sample->intr_regs, insn));
	if (fields & FIELD_UREGS)
		json_set(object, "uregs",
			 reg_tokens_json(&script->user_tokens, sample, &sample->user_regs, insn));
	if (fields & (FIELD_IREGS | FIELD_UREGS))
		set_memory_operand(object, script, item);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM))
		set_branches(object, fields, item);
	if (fields & (FIELD_INSN | FIELD_INSNLEN))
		set_insn(object, fields, sample_insn_bytes(script, item, insn));
	buffer_add_json(out, object, JSON_C_TO_STRING_PLAIN);
}
