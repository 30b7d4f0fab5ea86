#include "lib/symbol/kallsyms.h"

#include "lib/symbol/text_cursor.h"

enum {
	LAST_SYMBOL_SIZE = 4096
};

/* "ADDRESS TYPE NAME\t[MODULE]" */
struct kallsyms_line {
	u64 address;
	char type;
	struct raw_name name;
	struct raw_name module;
};

static struct kallsyms_line read_line(struct cursor *text)
{
	struct cursor cursor = cursor_line(text);
	struct kallsyms_line line = { .address = cursor_hex(&cursor) };
	const char *type = cursor_bytes(&cursor, 2);
	const u8 *tab = memchr(cursor.at, '\t', cursor_left(&cursor));

	line.type = type ? *type : '?';
	line.name = (struct raw_name){ (const char *)cursor.at, (tab ?: cursor.end) - cursor.at };
	if (tab)
		line.module = (struct raw_name){ (const char *)tab + 1, cursor.end - tab - 1 };
	return line;
}

static const u8 *line_start(const u8 *first, const u8 *within)
{
	const u8 *newline = memrchr(first, '\n', within - first);

	return newline ? newline + 1 : first;
}

/* The first line that is a module's, or has an address above @address. */
static const u8 *first_line_above(struct cursor text, u64 address)
{
	while (cursor_left(&text)) {
		const u8 *middle = line_start(text.at, text.at + cursor_left(&text) / 2);
		struct cursor rest = { .at = middle, .end = text.end };
		struct kallsyms_line line = read_line(&rest);

		if (line.module.text || line.address > address)
			text.end = middle;
		else
			text.at = rest.at;
	}
	return text.at;
}

struct kallsyms kallsyms_over(const void *text, size_t size)
{
	struct kallsyms kallsyms = { cursor_over(text, size), cursor_over(text, size) };

	kallsyms.core.end = kallsyms.modules.at = first_line_above(kallsyms.core, UINT64_MAX);
	return kallsyms;
}

static bool name_is(struct raw_name name, const char *string)
{
	return name.text && name.length == strlen(string) &&
	       !memcmp(name.text, string, name.length);
}

u64 kallsyms_address_of(const struct kallsyms *kallsyms, const char *name)
{
	for (struct cursor text = kallsyms->core; cursor_left(&text);) {
		struct kallsyms_line line = read_line(&text);

		if (name_is(line.name, name))
			return line.address;
	}
	return 0;
}

static bool is_code(const struct kallsyms_line *line)
{
	return tolower(line->type) == 't' || tolower(line->type) == 'w';
}

/* Of several names for an address this finds the last, as perf does. */
bool kallsyms_find(const struct kallsyms *kallsyms, u64 address, struct raw_symbol *ret)
{
	struct cursor text = kallsyms->core;
	const u8 *next = first_line_above(text, address);
	struct kallsyms_line line;

	if (next == text.at)
		return false;
	text.at = line_start(text.at, next - 1);
	line = read_line(&text);
	*ret = (struct raw_symbol){
		.start = line.address,
		.end = cursor_left(&text) ? read_line(&text).address :
					    line.address + LAST_SYMBOL_SIZE,
		.name = line.name,
		.is_label = true,
	};
	return is_code(&line) && line.address && address < ret->end;
}

struct error *kallsyms_add_module(const struct kallsyms *kallsyms, const char *module, u64 shift,
				  struct symbol_table *table, struct arena *arena)
{
	for (struct cursor text = kallsyms->modules; cursor_left(&text);) {
		struct kallsyms_line line = read_line(&text);
		struct symbol_entry entry = { .is_label = true };

		if (!name_is(line.module, module) || !is_code(&line) || !line.address)
			continue;
		entry.name = arena_string(arena, line.name.text, line.name.length);
		if (!entry.name)
			return &error_no_memory;
		TRY(symbol_table_add(table, line.address + shift, UINT64_MAX, entry));
	}
	return symbol_table_finish(table);
}
