/* Every space here is where perf puts it: scripts cut these lines by column. */
#include "lib/render/text/script_text.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/render/script_detail.h"
#include "lib/render/text/regs_text.h"

enum {
	COMM_WIDTH = 16,
	ID_WIDTH = 5,
	MISC_WIDTH = 6,
	PERIOD_WIDTH = 10,
	ADDRESS_WIDTH = 16,
	CACHE_MAX_TEXT = 32 << 20,
};

void script_cache_deinit(struct script_cache *cache)
{
	vector_for_each(style, &cache->styles)
		vector_deinit(&style->spans);
	vector_deinit(&cache->styles);
	buffer_deinit(&cache->text);
}

static void pad_from(struct buffer *out, size_t start, size_t width)
{
	buffer_add_repeated(out, ' ', width - min(width, out->size - start));
}

static void add_ids(struct buffer *out, u64 fields, const struct sample *sample)
{
	bool both = fields & FIELD_PID && fields & FIELD_TID;

	buffer_add_signed(out, fields & FIELD_PID ? sample->pid : sample->tid, ID_WIDTH);
	if (both) {
		buffer_add_char(out, '/');
		buffer_add_signed(out, sample->tid, -ID_WIDTH);
	}
	buffer_add_char(out, ' ');
}

static void add_cpu(struct buffer *out, s32 cpu)
{
	buffer_add(out, "[00", cpu < 0 || cpu >= 100 ? 1 : cpu >= 10 ? 2 : 3);
	buffer_add_signed(out, cpu, 0);
	buffer_add_string(out, "] ");
}

void script_add_origin(struct buffer *out, const struct script *script,
		       const struct session_sample *item, u32 record_type)
{
	const struct thread_view *thread = item->thread;
	const struct sample *sample = &item->sample;
	const unsigned int decimals = script->options->nanoseconds ? 9 : 6;
	u64 fields = script->fields[item->event->index];

	if (fields & FIELD_COMM) {
		if (thread->comm_size < COMM_WIDTH && !script_shows_stack(script, item->event))
			buffer_add_repeated(out, ' ', COMM_WIDTH - thread->comm_size);
		buffer_add(out, thread->comm, thread->comm_size);
		buffer_add_char(out, ' ');
	}
	if (fields & (FIELD_PID | FIELD_TID))
		add_ids(out, fields, sample);
	if (fields & FIELD_CPU)
		add_cpu(out, sample->cpu);
	if (fields & FIELD_MISC) {
		size_t start = out->size;

		buffer_add_misc(out, record_type, sample->misc);
		pad_from(out, start, MISC_WIDTH);
	}
	if (fields & FIELD_TOD) {
		script_clock_add_day(out, script->clock, sample->time, decimals);
		buffer_add_char(out, ' ');
	}
	if (fields & FIELD_TIME) {
		script_clock_add_time(out, script->clock, sample->time, decimals, decimals + 6);
		buffer_add_string(out, ": ");
	}
}

/* The offset is always from the start of the function that holds the code. */
static void add_symbol(struct buffer *out, const struct symbol *symbol, const struct frame *frame,
		       bool with_offset)
{
	const struct symbol *holder = location_symbol(frame->location);

	buffer_add_string(out, symbol ? symbol->name : "[unknown]");
	if (symbol && holder && with_offset && frame->location->dso->kind != DSO_PYTHON) {
		buffer_add_string(out, "+0x");
		buffer_add_hex(out, frame->location->address + frame->past - holder->start, 0);
	}
}

static void add_dso(struct buffer *out, const char *before, u64 fields, const struct frame *frame)
{
	const struct dso *dso = frame->location->dso;

	buffer_add_string(out, before);
	buffer_add(out, dso->path, dso->path_size);
	if (fields & FIELD_DSOFF && script_has_offset(frame->location)) {
		buffer_add_string(out, "+0x");
		buffer_add_hex(out, frame->location->offset + frame->past, 0);
	}
	buffer_add_char(out, ')');
}

static void add_source_line(struct buffer *out, const struct script *script,
			    const struct source_line *line, const struct frame *frame)
{
	const struct location *location = frame->location;

	if (line->path) {
		buffer_add_string(out, "\n  ");
		script_add_source_line(out, script, line);
	} else if (location->dso->kind != DSO_UNKNOWN) {
		buffer_printf(out, "\n  %s[%" PRIx64 "]", location->dso->name,
			      location->address + frame->past);
	}
}

static void add_function(struct buffer *out, const struct script *script, u64 fields,
			 const struct frame *frame, const struct source_frame *function)
{
	bool inlined = function->symbol && function->symbol->inlined;

	if (fields & (FIELD_SYM | FIELD_SYMOFF)) {
		buffer_add_char(out, ' ');
		add_symbol(out, function->symbol, frame, fields & FIELD_SYMOFF);
	}
	if (fields & FIELD_DSO && !inlined)
		add_dso(out, " (", fields, frame);
	if (fields & FIELD_SRCLINE)
		add_source_line(out, script, &function->line, frame);
	if (inlined)
		buffer_add_string(out, " (inlined)");
}

/* To perf, a function is inlined exactly if its name in the source is not that of the symbol. */
static const struct symbol *symbol_as_in_perf(const struct location *location, size_t index)
{
	const struct source_frames *frames = location_functions(location);
	const struct symbol *symbol = frames->items[index].symbol,
			    *holder = location_symbol(location);

	if (index == frames->nr - 1)
		return frames->declared ?: holder;
	return symbol && holder && !strcmp(symbol->name, holder->name) ? holder : symbol;
}

static void add_stack_lines(struct buffer *out, const struct script *script, u64 fields,
			    const struct frame *frame)
{
	struct source_frame holder;
	struct source_functions functions =
		script_functions(script, frame->location, fields, &holder);

	for (size_t i = 0; i < functions.nr; i++) {
		struct source_frame function = functions.items[i];

		if (!script->options->no_inline)
			function.symbol = symbol_as_in_perf(frame->location, i);
		buffer_add_char(out, '\t');
		buffer_add_hex(out, frame->location->offset + frame->past, ADDRESS_WIDTH);
		add_function(out, script, fields, frame, &function);
		buffer_add_char(out, '\n');
	}
}

/* A location's text depends on which fields are shown, and on whether it is in a stack. */
static u64 style_key(u64 fields, const struct frame *frame, bool in_stack)
{
	return (fields & FIELDS_OF_LOCATION) | frame->past << 1 | in_stack;
}

static struct text_style *find_style(const struct script_cache *cache, u64 key)
{
	vector_for_each(style, &cache->styles) {
		if (style->key == key)
			return style;
	}
	return NULL;
}

/* NULL without memory. */
static struct text_span *span_for(struct script_cache *cache, u64 key, u32 id)
{
	struct text_style *style = find_style(cache, key);

	if (!style && !vector_append(&cache->styles, (struct text_style){ .key = key }))
		style = vector_last(&cache->styles);
	return style && !vector_extend(&style->spans, id + 1) ? &style->spans.items[id] : NULL;
}

void script_prefetch(const struct script *script, const struct script_cache *cache,
		     const struct session_sample *item)
{
	const struct text_style *style = find_style(
		cache, style_key(script->fields[item->event->index], &(struct frame){}, false));
	const u32 id = item->location->id;

	if (style && id < style->spans.nr && style->spans.items[id].size) {
		const struct text_span *span = &style->spans.items[id];

		__builtin_prefetch(cache->text.data + span->at);
		__builtin_prefetch(cache->text.data + span->at + span->size);
	}
}

/* Nearly all text is about the same few locations, so it is made once and then copied. */
static void add_location(struct buffer *out, const struct script *script,
			 struct script_cache *cache, u64 fields, const struct frame *frame,
			 bool in_stack)
{
	struct text_span *span;

	if (cache->text.size > CACHE_MAX_TEXT)
		script_cache_deinit(cache);
	span = span_for(cache, style_key(fields, frame, in_stack), frame->location->id);
	if (span && !span->size) {
		span->at = cache->text.size;
		if (in_stack) {
			add_stack_lines(&cache->text, script, fields, frame);
		} else {
			struct source_frame function = script_function_at(frame->location, fields);

			add_function(&cache->text, script, fields, frame, &function);
		}
		span->size = cache->text.size - span->at;
	}
	if (!span || cache->text.failed)
		out->failed = true;
	else if (span->size)
		buffer_add(out, cache->text.data + span->at, span->size);
}

static void add_stack(struct buffer *out, const struct script *script, struct script_cache *cache,
		      u64 fields, const struct session_sample *item)
{
	struct stack stack = script_stack(script, item);

	buffer_add_char(out, '\n');
	for (size_t i = 0; i < stack.nr; i++)
		add_location(out, script, cache, fields, &stack.frames[i], true);
	/*
	 * Most chains of most programs lack a frame pointer; a line for that would part
	 * from perf.
	 */
	if (stack.end != STACK_WHOLE && stack.end != STACK_NO_FRAME_POINTER &&
	    fields & (FIELD_SYM | FIELD_SYMOFF))
		buffer_printf(out, "\t%*d " STACK_CUT_NAME "%s\n", ADDRESS_WIDTH, 0,
			      fields & FIELD_DSO ? " ([unknown])" : "");
}

/* Only a page fault's address is taken for a place in the program. */
static void add_address(struct buffer *out, const struct script *script, struct script_cache *cache,
			u64 fields, const struct session_sample *item)
{
	const struct perf_event_attr *attr = &item->event->attr.perf;

	buffer_add_hex(out, item->sample.addr, ADDRESS_WIDTH);
	if (attr->type == PERF_TYPE_SOFTWARE && fields & FIELDS_OF_LOCATION &&
	    (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
	     attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
	     attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)) {
		struct frame frame = script_frame_at(item, item->sample.addr);

		add_location(out, script, cache, fields & ~FIELD_SRCLINE, &frame, false);
	}
}

static void add_access(struct buffer *out, u64 fields, const struct session_sample *item)
{
	if (fields & FIELD_DATA_SRC) {
		buffer_add_hex(out, item->sample.data_src, ADDRESS_WIDTH);
		buffer_add_char(out, ' ');
		buffer_add_data_source(out, item->sample.data_src);
	}
	if (fields & FIELD_WEIGHT)
		buffer_add_unsigned(out, sample_weight(item), ADDRESS_WIDTH);
	if (fields & FIELD_INS_LAT)
		buffer_add_unsigned(out, sample_insn_latency(item), ADDRESS_WIDTH);
}

static void add_branch_end(struct buffer *out, u64 fields, const struct session_sample *item,
			   u64 address)
{
	struct frame frame = {};

	if (fields & FIELD_DSO || !(fields & FIELD_BRSTACK))
		frame = script_frame_at(item, address);
	if (fields & FIELD_BRSTACK) {
		buffer_add_string(out, "0x");
		buffer_add_hex(out, address, 0);
	} else {
		add_symbol(out, location_symbol(frame.location), &frame, true);
	}
	if (fields & FIELD_DSO)
		add_dso(out, "(", fields, &frame);
	buffer_add_char(out, '/');
}

static void add_branches(struct buffer *out, u64 fields, const struct session_sample *item)
{
	for (u64 i = 0; i < sample_nr_branches(&item->sample); i++) {
		struct branch branch = sample_branch(item, i);

		buffer_add_string(out, fields & FIELD_BRSTACK ? " " : "");
		add_branch_end(out, fields, item, branch.from);
		add_branch_end(out, fields, item, branch.to);
		buffer_printf(out, "%c/%c/%c/%u/%s ", branch.prediction,
			      "-X"[branch.in_transaction], "-A"[branch.aborted], branch.cycles,
			      branch.type);
	}
}

static void add_insn(struct buffer *out, u64 fields, struct byte_span bytes)
{
	if (fields & FIELD_INSNLEN)
		buffer_printf(out, " ilen: %zu", bytes.size);
	if (fields & FIELD_INSN && bytes.size) {
		buffer_add_string(out, " insn:");
		for (size_t i = 0; i < bytes.size; i++)
			buffer_printf(out, " %02x", bytes.data[i]);
	}
}

static void add_pages(struct buffer *out, u64 fields, const struct sample *sample)
{
	if (fields & FIELD_PHYS_ADDR)
		buffer_add_hex(out, sample->phys_addr, ADDRESS_WIDTH);
	if (fields & FIELD_DATA_PAGE_SIZE) {
		buffer_add_char(out, ' ');
		buffer_add_page_size(out, sample->data_page_size);
	}
	if (fields & FIELD_CODE_PAGE_SIZE) {
		buffer_add_char(out, ' ');
		buffer_add_page_size(out, sample->code_page_size);
	}
}

static void add_after_ip(struct buffer *out, const struct script *script, u64 fields,
			 const struct session_sample *item)
{
	const struct sample *sample = &item->sample;
	struct insn scratch;
	const struct insn *insn = script_insn(script, item, &scratch);

	if (fields & FIELD_IREGS)
		reg_tokens_add(out, &script->intr_tokens, sample, &sample->intr_regs, insn);
	if (fields & FIELD_UREGS)
		reg_tokens_add(out, &script->user_tokens, sample, &sample->user_regs, insn);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM))
		add_branches(out, fields, item);
	if (fields & (FIELD_INSN | FIELD_INSNLEN))
		add_insn(out, fields, sample_insn_bytes(script, item, insn));
	if (fields & FIELD_DISASM && insn->length) {
		buffer_add_string(out, "\t\t");
		script_add_assembly(out, script, item, insn);
	}
	add_pages(out, fields, sample);
	if (fields & FIELD_EXACT)
		buffer_add_string(out, sample->misc & PERF_RECORD_MISC_EXACT_IP ? " exact:1" :
										  " exact:0");
}

static void add_python(struct buffer *out, const struct script *script, u64 fields,
		       const struct session_sample *item)
{
	const struct python_line *line = resolver_python(item->resolver, &item->sample).line;

	if (fields & FIELD_PYLINE) {
		if (line)
			script_add_source_line(out, script, &line->source);
		buffer_add_string(out, line ? " " : "- ");
	}
	if (fields & FIELD_PYFUNC) {
		buffer_add_string(out, line ? line->function : "-");
		buffer_add_char(out, ' ');
	}
}

void script_add_sample(struct buffer *out, const struct script *script, struct script_cache *cache,
		       const struct session_sample *item, const struct decoded_insn *decoded)
{
	const struct buffer *event_name = &script->event_names[item->event->index];
	u64 fields = script->fields[item->event->index];

	if (!fields)
		return;
	script_add_origin(out, script, item, PERF_RECORD_SAMPLE);
	if (fields & FIELD_PERIOD) {
		buffer_add_unsigned(out, item->sample.period, PERIOD_WIDTH);
		buffer_add_char(out, ' ');
	}
	if (fields & FIELD_EVENT)
		buffer_add(out, event_name->data, event_name->size);
	if (fields & (FIELD_PYLINE | FIELD_PYFUNC))
		add_python(out, script, fields, item);
	if (fields & FIELD_TRACE)
		script_add_trace(out, script, item);
	if (fields & FIELD_ADDR)
		add_address(out, script, cache, fields, item);
	add_access(out, fields, item);
	if (script_shows_stack(script, item->event)) {
		add_stack(out, script, cache, fields, item);
	} else if (fields & FIELD_IP) {
		buffer_add_char(out, ' ');
		buffer_add_hex(out, item->sample.ip, ADDRESS_WIDTH);
	}
	/* perf leaves these out without the IP, which nobody can have meant. */
	if (fields & FIELDS_OF_LOCATION && !script_shows_stack(script, item->event) &&
	    (fields & FIELD_IP || !(fields & (FIELD_ADDR | FIELD_BRSTACK | FIELD_BRSTACKSYM))))
		add_location(out, script, cache, fields,
			     &(struct frame){ .location = item->location }, false);
	if (fields >= FIELD_IREGS)
		add_after_ip(out, script, fields, item);
	if (decoded)
		decoded_add(out, decoded);
	buffer_add_char(out, '\n');
}
