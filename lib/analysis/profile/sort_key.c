#include "lib/analysis/profile/sort_key.h"

#include <ctype.h>
#include <inttypes.h>

#include "arch/insn.h"
#include "lib/base/number.h"
#include "lib/base/text.h"
#include "lib/symbol/display_name.h"

static const struct place *place_of(const struct cell_source *source)
{
	return &source->profile->places.items[source->place];
}

static const struct function *function_in(const struct cell_source *source)
{
	return profile_function(source->profile, source->place);
}

static const struct recording *recording_of(const struct cell_source *source)
{
	return profile_recording(source->profile, source->entry);
}

static void format_comm(struct buffer *out, const struct cell_source *source)
{
	buffer_add_string(out, source->entry->of.comm);
}

static void format_host(struct buffer *out, const struct cell_source *source)
{
	buffer_add_printable(out, recording_of(source)->hostname ?: "-");
}

static void format_task(struct buffer *out, s32 id, const char *comm)
{
	buffer_add_signed(out, id, 7);
	buffer_add_char(out, ':');
	buffer_add_string(out, comm);
}

static s64 pid_number(const struct cell_source *source)
{
	return source->entry->of.pid;
}

static void format_pid(struct buffer *out, const struct cell_source *source)
{
	format_task(out, source->entry->of.pid, source->entry->of.process_comm);
}

/* A process stays one row when it changes its name, but other hosts use its number too. */
static void identify_pid(struct buffer *out, const struct cell_source *source)
{
	buffer_add_u32(out, source->entry->of.pid);
	format_host(out, source);
}

static s64 tid_number(const struct cell_source *source)
{
	return source->entry->of.tid;
}

static void format_tid(struct buffer *out, const struct cell_source *source)
{
	format_task(out, source->entry->of.tid, source->entry->of.comm);
}

static void identify_tid(struct buffer *out, const struct cell_source *source)
{
	buffer_add_u32(out, source->entry->of.tid);
	format_host(out, source);
}

static s64 cpu_number(const struct cell_source *source)
{
	return source->entry->of.cpu;
}

static void format_cpu(struct buffer *out, const struct cell_source *source)
{
	if (cpu_number(source) < 0)
		buffer_add_char(out, '-');
	else
		buffer_printf(out, "%03d", source->entry->of.cpu);
}

static void format_dso(struct buffer *out, const struct cell_source *source)
{
	buffer_add_string(out, function_in(source)->dso->name);
}

static void format_sym(struct buffer *out, const struct cell_source *source)
{
	const struct function *function = function_in(source);

	buffer_add_string(out, function->in_kernel ? "[k] " : "[.] ");
	name_add_short(out, function->name, source->max_name_size);
	if (function_is_inlined(function))
		buffer_add_string(out, " (inlined)");
}

static void identify_sym(struct buffer *out, const struct cell_source *source)
{
	buffer_add_u32(out, place_of(source)->function);
}

static void format_address(struct buffer *out, const struct cell_source *source)
{
	const struct location *location = place_of(source)->location;

	buffer_printf(out, "0x%016" PRIx64, location ? location->address : 0);
}

static void identify_address(struct buffer *out, const struct cell_source *source)
{
	format_address(out, source);
	buffer_add_string(out, function_in(source)->dso->path);
}

/* Without a line, perf's stand-ins: "main+12", or "libc.so.6[1a2b]". */
static void format_srcline(struct buffer *out, const struct cell_source *source)
{
	const struct place *place = place_of(source);
	const struct source_line *line = place_line(place);
	const struct function *function = function_in(source);

	if (line->path) {
		buffer_add_string(out, line->name);
		buffer_add_char(out, ':');
		buffer_add_unsigned(out, line->line, 0);
	} else if (!place->location || function_is_inlined(function)) {
		name_add_short(out, function->name, source->max_name_size);
	} else if (function_is_named(function)) {
		name_add_short(out, function->name, source->max_name_size);
		buffer_add_char(out, '+');
		buffer_add_unsigned(out, place->location->address - function->symbol->start, 0);
	} else {
		buffer_add_string(out, function->dso->name);
		buffer_add_char(out, '[');
		buffer_add_hex(out, place->location->address, 0);
		buffer_add_char(out, ']');
	}
}

static void format_srcfile(struct buffer *out, const struct cell_source *source)
{
	const struct source_line *line = place_line(place_of(source));

	buffer_add_string(out, line->path ? line->name : "??");
}

static void format_width(struct buffer *out, const struct cell_source *source)
{
	buffer_add_string(out, insn_width_name(source->entry->of.width));
}

static void format_lanes(struct buffer *out, const struct cell_source *source)
{
	enum lane_type type = source->entry->of.lanes;

	buffer_add_string(out, type ? lane_type_name(type) : "-");
}

static void format_isa(struct buffer *out, const struct cell_source *source)
{
	const enum insn_isa isa = source->entry->of.isa;

	buffer_add_string(out, isa ? insn_isa_name(isa) : "-");
}

static void format_insn(struct buffer *out, const struct cell_source *source)
{
	const struct profile *profile = source->profile;
	const struct sample_class *class = &source->entry->of;
	const struct place_flow *flow = &profile->flows.items[class->place];
	const bool is_precise = event_attr_is_precise(profile->events.items[class->event].attr);

	buffer_add_string(out, (is_precise ? flow->insn : flow->culprit) ?: "-");
}

/* "dot 0x1f40 dot.c:12"; or for code in no loop, "dot -". */
static void format_loop(struct buffer *out, const struct cell_source *source)
{
	const struct place_flow *flow = &source->profile->flows.items[source->place];
	const struct function *function = function_in(source);

	name_add_short(out,
		       function->symbol ? function->name : profile_label(source->profile, function),
		       source->max_name_size);
	if (!flow->loop_line) {
		buffer_add_string(out, " -");
		return;
	}
	buffer_printf(out, " 0x%" PRIx64, flow->loop);
	if (flow->loop_line->path)
		buffer_printf(out, " %s:%u", flow->loop_line->name, flow->loop_line->line);
}

static void identify_loop(struct buffer *out, const struct cell_source *source)
{
	format_loop(out, source);
	buffer_add_string(out, function_in(source)->dso->path);
}

static s64 rank_number(const struct cell_source *source)
{
	return recording_of(source)->rank;
}

static void format_rank(struct buffer *out, const struct cell_source *source)
{
	if (rank_number(source) < 0)
		buffer_add_char(out, '-');
	else
		buffer_add_signed(out, rank_number(source), 0);
}

/* As script shows it, and --time takes it. */
static void format_time(struct buffer *out, const struct cell_source *source)
{
	const u64 time = source->entry->of.time;

	if (source->profile->time_quantum % NSEC_PER_USEC)
		buffer_add_fixed(out, time, 9, 0);
	else
		buffer_add_fixed(out, time / NSEC_PER_USEC, 6, 0);
}

/* Files of one name are common: __init__.py, utils.py. */
static void identify_python(struct buffer *out, const struct python_line *line, bool by_function)
{
	if (!line)
		return;
	buffer_add(out, line->source.path, strlen(line->source.path) + 1);
	buffer_add_string(out, by_function ? line->function : line->label);
}

static void format_pyline(struct buffer *out, const struct cell_source *source)
{
	const struct python_line *line = source->entry->of.python.line;

	buffer_add_string(out, line ? line->label : "-");
}

static void identify_pyline(struct buffer *out, const struct cell_source *source)
{
	identify_python(out, source->entry->of.python.line, false);
}

/* A name like "<module>" says nothing without its file. */
static void format_pyfunc(struct buffer *out, const struct cell_source *source)
{
	const struct python_line *line = source->entry->of.python.line;

	buffer_add_string(out, line ? line->function : "-");
	if (line && *line->function == '<')
		buffer_printf(out, " (%s)", line->source.name);
}

static void identify_pyfunc(struct buffer *out, const struct cell_source *source)
{
	identify_python(out, source->entry->of.python.line, true);
}

static void format_pyfile(struct buffer *out, const struct cell_source *source)
{
	const struct python_line *line = source->entry->of.python.line;

	buffer_add_string(out, line ? line->source.path : "-");
}

static void format_pyleaf(struct buffer *out, const struct cell_source *source)
{
	const struct python_line *line = source->entry->of.python.innermost;

	buffer_add_string(out, line ? location_symbol(line->location)->name : "-");
}

static void identify_pyleaf(struct buffer *out, const struct cell_source *source)
{
	buffer_add_u64(out, (uintptr_t)source->entry->of.python.innermost);
}

const struct sort_key sort_keys[NR_SORT_KEYS] = {
	[SORT_COMM] = { "comm", "command", "Command", .format = format_comm },
	[SORT_PID] = { "pid", "tgid", "    Pid:Command", DETAIL_PROCESS | DETAIL_INPUT,
		       .format = format_pid, .identify = identify_pid, .number = pid_number },
	[SORT_TID] = { "tid", "thread", "    Tid:Command", DETAIL_THREAD | DETAIL_INPUT,
		       .format = format_tid, .identify = identify_tid, .number = tid_number },
	[SORT_CPU] = { "cpu", NULL, "CPU", DETAIL_CPU, .format = format_cpu, .number = cpu_number },
	[SORT_DSO] = { "dso", NULL, "Shared Object", .of_place = true, .format = format_dso },
	[SORT_SYM] = { "sym", "symbol", "Symbol", .of_place = true, .format = format_sym,
		       .identify = identify_sym, .unsorted = sizeof("[k]") },
	[SORT_ADDRESS] = { "addr", "address", "Address", .of_place = true, .format = format_address,
			   .identify = identify_address },
	[SORT_SRCLINE] = { "srcline", NULL, "Source:Line", DETAIL_LINE, .of_place = true,
			   .format = format_srcline },
	[SORT_SRCFILE] = { "srcfile", NULL, "Source File", DETAIL_LINE, .of_place = true,
			   .format = format_srcfile },
	[SORT_WIDTH] = { "width", NULL, "Width", DETAIL_INSN, .format = format_width },
	[SORT_LANES] = { "lanes", "lanetype", "Lanes", DETAIL_INSN, .format = format_lanes },
	[SORT_ISA] = { "isa", NULL, "ISA", DETAIL_INSN, .format = format_isa },
	[SORT_INSN] = { "insn", "instruction", "Instruction", DETAIL_FLOW, .format = format_insn },
	[SORT_LOOP] = { "loop", NULL, "Loop", DETAIL_FLOW, .of_place = true, .format = format_loop,
			.identify = identify_loop },
	[SORT_RANK] = { "rank", NULL, "Rank", DETAIL_INPUT, .format = format_rank,
			.number = rank_number },
	[SORT_HOST] = { "host", "hostname", "Host", DETAIL_INPUT, .format = format_host },
	[SORT_TIME] = { "time", NULL, "Time", DETAIL_TIME, .format = format_time },
	[SORT_PYLINE] = { "pyline", NULL, "Python Line", DETAIL_PYTHON, .format = format_pyline,
			  .identify = identify_pyline },
	[SORT_PYFUNC] = { "pyfunc", "pyfunction", "Python Function", DETAIL_PYTHON,
			  .format = format_pyfunc, .identify = identify_pyfunc },
	[SORT_PYFILE] = { "pyfile", NULL, "Python File", DETAIL_PYTHON, .format = format_pyfile },
	[SORT_PYLEAF] = { "pyleaf", NULL, "Innermost Python", DETAIL_PYTHON,
			  .format = format_pyleaf, .identify = identify_pyleaf },
};

bool sort_order_has(const struct sort_order *order, enum sort_key_id id)
{
	sort_order_for_each(key, order) {
		if (*key == &sort_keys[id])
			return true;
	}
	return false;
}

void sort_order_add(struct sort_order *order, const struct sort_key *key)
{
	if (!sort_order_has(order, key - sort_keys))
		order->keys[order->nr++] = key;
}

bool text_names_key(const char *typed, const char *name)
{
	for (;; typed++, name++) {
		typed += strspn(typed, "-_");
		name += strspn(name, "-_");
		if (!*name || tolower((u8)*typed) != *name)
			return !*name && !*typed;
	}
}

struct error *sort_key_find(const char *name, const char *others, const struct sort_key **ret)
{
	__cleanup_buffer struct buffer names = {};

	array_for_each(key, sort_keys) {
		*ret = key;
		if (text_names_key(name, key->name) ||
		    text_names_key(name, key->alias ?: key->name))
			return NULL;
		buffer_printf(&names, "%s%s", names.size ? ", " : "", key->name);
	}
	return error_new(ERROR_USAGE, "unknown sort key '%s'; the keys are %s%s", name,
			 buffer_string(&names), others);
}

static struct error *add_key(struct sort_order *order, const char *name)
{
	const struct sort_key *key;

	/* perf lets this be named, and rows are in its order anyway. */
	if (!strcasecmp(name, "overhead"))
		return NULL;
	TRY(sort_key_find(name, "", &key));
	sort_order_add(order, key);
	return NULL;
}

struct error *sort_order_parse(struct sort_order *order, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	char *list = copy, *name;

	if (!copy)
		return &error_no_memory;
	while ((name = text_next_item(&list)))
		TRY(add_key(order, name));
	if (!order->nr)
		return error_new(ERROR_USAGE, "'%s' names no sort key; try comm,dso,sym", text);
	return NULL;
}
