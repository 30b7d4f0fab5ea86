#include "lib/symbol/jit.h"

#include "lib/base/hash_map.h"
#include "lib/base/text.h"
#include "lib/symbol/text_cursor.h"

#define JITDUMP_MAGIC UINT32_C(0x4a695444)
#define SAME_FILE "\xff" /* as in the line before */

/* V8 signs its header, and shifts its lines by the ELF header that perf inject puts first. */
#define V8_SIGNATURE UINT32_C(0xdeadbeef)
#define V8_LINE_SHIFT 0x40

enum {
	JIT_CODE_LOAD = 0,
	JIT_CODE_MOVE = 1,
	JIT_CODE_DEBUG_INFO = 2,
};

struct jitdump_header {
	u32 magic;
	u32 version;
	u32 size;
	u32 elf_machine;
	u32 reserved;
} __packed;

struct jitdump_record {
	u32 type;
	u32 size;
	u64 time;
} __packed;

struct jitdump_load {
	u32 pid;
	u32 tid;
	u64 vma;
	u64 address;
	u64 size;
	u64 index;
} __packed;

struct jitdump_move {
	u32 pid;
	u32 tid;
	u64 vma;
	u64 old_address;
	u64 address;
	u64 size;
	u64 index;
} __packed;

struct jitdump_line {
	u64 address;
	u32 line;
	u32 discriminator;
} __packed;

DEFINE_INTEGER_MAP(index_map, size_t);
DEFINE_INTEGER_MAP(lines_map, struct byte_span);

struct jitdump {
	struct jit_code *jit;
	struct index_map loaded; /* by the compiler's index: that in jit->functions */
	struct lines_map lines;	 /* by address; they come before their code */
	u64 line_shift;
};

struct jit_lookup {
	const struct jit_code *jit;
	u64 time;
	const struct jit_function *before;
	const struct jit_function *after;
};

void jit_code_deinit(struct jit_code *jit)
{
	vector_deinit(&jit->functions);
	vector_deinit(&jit->ranges);
}

static struct error *add_function(struct jit_code *jit, struct jit_function function)
{
	TRY(vector_append(&jit->functions, function));
	return ranges_add(&jit->ranges, function.symbol.start, function.symbol.end,
			  jit->functions.nr - 1);
}

/* "START SIZE NAME" */
struct error *jit_code_add_perf_map(struct jit_code *jit, struct byte_span text)
{
	struct cursor lines = cursor_over(text.data, text.size);
	size_t first_bad = 0;

	for (size_t number = 1; cursor_left(&lines); number++) {
		struct cursor line = cursor_line(&lines);
		struct raw_symbol symbol = {};

		if (!cursor_left(&line))
			continue;
		symbol.start = cursor_hex(&line);
		symbol.end = symbol.start + cursor_hex(&line);
		symbol.name = (struct raw_name){ (const char *)line.at, cursor_left(&line) };
		if (line.overrun)
			first_bad = first_bad ?: number;
		else if (symbol.name.length)
			TRY(add_function(jit, (struct jit_function){ .symbol = symbol }));
	}
	return first_bad ? error_new(ERROR_FORMAT, "line %zu is damaged", first_bad) : NULL;
}

static struct error *apply_load(struct jitdump *dump, u64 time, struct cursor *body)
{
	const struct jitdump_load *load = cursor_bytes(body, sizeof(*load));
	struct jit_function function = { .time = time };
	const struct byte_span *lines;
	size_t *index;

	function.symbol.name = raw_name_of(cursor_string(body));
	if (!load || !cursor_bytes(body, load->size))
		return NULL;
	function.symbol.start = load->address;
	function.symbol.end = load->address + load->size;
	function.code = (struct byte_span){ body->at - load->size, load->size };
	lines = lines_map_find(&dump->lines, load->address);
	if (lines) {
		function.lines = *lines;
		function.lines_start = load->address + dump->line_shift;
		lines_map_remove(&dump->lines, load->address);
	}
	index = index_map_get(&dump->loaded, load->index);
	if (!index)
		return &error_no_memory;
	*index = dump->jit->functions.nr;
	return add_function(dump->jit, function);
}

static struct error *apply_move(struct jitdump *dump, u64 time, struct cursor *body)
{
	const struct jitdump_move *move = cursor_bytes(body, sizeof(*move));
	const size_t *index = move ? index_map_find(&dump->loaded, move->index) : NULL;
	struct jit_function function;

	if (!index)
		return NULL;
	function = dump->jit->functions.items[*index];
	function.time = time;
	function.symbol.start = move->address;
	function.symbol.end = move->address + function.code.size;
	return add_function(dump->jit, function);
}

static struct error *apply_debug_info(struct jitdump *dump, struct cursor *body)
{
	struct byte_span *lines = lines_map_get(&dump->lines, cursor_u64(body));

	if (!lines)
		return &error_no_memory;
	*lines = (struct byte_span){ body->at, cursor_left(body) };
	return NULL;
}

static struct error *apply_record(struct jitdump *dump, const struct jitdump_record *record,
				  struct cursor *body)
{
	switch (record->type) {
	case JIT_CODE_LOAD:
		return apply_load(dump, record->time + dump->jit->clock_lead, body);
	case JIT_CODE_MOVE:
		return apply_move(dump, record->time + dump->jit->clock_lead, body);
	case JIT_CODE_DEBUG_INFO:
		return apply_debug_info(dump, body);
	default:
		return NULL;
	}
}

static void jitdump_deinit(struct jitdump *dump)
{
	index_map_deinit(&dump->loaded);
	lines_map_deinit(&dump->lines);
}

struct error *jit_code_add_jitdump(struct jit_code *jit, struct byte_span bytes)
{
	__cleanup(jitdump_deinit) struct jitdump dump = { .jit = jit };
	struct cursor file = cursor_over(bytes.data, bytes.size);
	const struct jitdump_header *header = cursor_bytes(&file, sizeof(*header));

	if (!header || header->magic != JITDUMP_MAGIC ||
	    !cursor_bytes(&file, header->size - sizeof(*header)))
		return error_new(ERROR_FORMAT, "it is not a jitdump in this machine's byte order");
	dump.line_shift = header->reserved == V8_SIGNATURE ? V8_LINE_SHIFT : 0;

	while (cursor_left(&file)) {
		size_t offset = file.at - bytes.data;
		const struct jitdump_record *record = cursor_bytes(&file, sizeof(*record));
		struct cursor body = { .at = file.at };

		if (!record || !cursor_bytes(&file, record->size - sizeof(*record)))
			return error_new(ERROR_FORMAT, "it is cut short at offset %zu", offset);
		body.end = file.at;
		TRY(apply_record(&dump, record, &body));
		if (body.overrun)
			return error_new(ERROR_FORMAT, "the record at offset %zu is damaged",
					 offset);
	}
	return NULL;
}

struct error *jit_code_finish(struct jit_code *jit)
{
	TRY(ranges_sort(&jit->ranges));
	ranges_index(&jit->ranges);
	return NULL;
}

static bool came_later(const struct jit_function *a, const struct jit_function *b)
{
	return a->time != b->time ? a->time > b->time : a > b;
}

static bool consider_function(const struct range *range, void *context)
{
	struct jit_lookup *lookup = context;
	const struct jit_function *function = &lookup->jit->functions.items[range->value];

	if (function->time <= lookup->time) {
		if (!lookup->before || came_later(function, lookup->before))
			lookup->before = function;
	} else if (!lookup->after || came_later(lookup->after, function)) {
		lookup->after = function;
	}
	return true;
}

/* Compilers report code after it has started to run, so the first function also covers the past. */
struct jit_match jit_code_find(const struct jit_code *jit, u64 address, u64 time)
{
	struct jit_lookup lookup = { .jit = jit, .time = time };

	ranges_visit(&jit->ranges, address, consider_function, &lookup);
	return (struct jit_match){
		.function = lookup.before ?: lookup.after,
		.since = lookup.before ? lookup.before->time : 0,
		.until = lookup.after ? lookup.after->time - 1 : UINT64_MAX,
	};
}

static bool is_text(const char *name)
{
	size_t length;

	while ((length = text_printable_char(name)))
		name += length;
	return !*name;
}

/* Some versions of V8 write stray memory in place of the file's name; such lines are dropped. */
const char *jit_function_line(const struct jit_function *function, u64 address, u32 *ret_line)
{
	const char *found = NULL, *file = NULL;
	struct cursor lines;

	if (!function->lines.size)
		return NULL;
	lines = cursor_over(function->lines.data, function->lines.size);
	for (u64 left = cursor_u64(&lines); left; left--) {
		const struct jitdump_line *entry = cursor_bytes(&lines, sizeof(*entry));
		const char *name = cursor_string(&lines);

		if (lines.overrun)
			return NULL;
		if (strcmp(name, SAME_FILE))
			file = name;
		if (entry->address <= function->lines_start + (address - function->symbol.start)) {
			found = file;
			*ret_line = entry->line;
		}
	}
	return found && is_text(found) && cursor_left(&lines) < sizeof(u64) ? found : NULL;
}
