/* C++ and Rust names can run to thousands of characters, nearly all of them arguments. */
#include "lib/symbol/display_name.h"

enum {
	MAX_KEPT_DEPTH = 3
};

size_t name_operator_length(const char *text)
{
	const size_t word = strlen("operator");

	if (!strncmp(text, "->", 2))
		return 2;
	if (strncmp(text, "operator", word))
		return 0;
	if (text[word] == ',')
		return word + 1;
	return word + (strncmp(text + word, "()", 2) ? strspn(text + word, "<>=-") : 2);
}

/* Leaves out what is inside more than @max_depth brackets. */
static void add_to_depth(struct buffer *out, const char *name, int max_depth)
{
	int depth = 0;

	while (*name) {
		size_t length = name_operator_length(name);
		bool opens = !length && strchr("<(", *name);

		depth -= !length && depth && strchr(">)", *name);
		/* It is a name, and no argument. */
		if (!strncmp(name, "(anonymous namespace)", strlen("(anonymous namespace)"))) {
			length = strlen("(anonymous namespace)");
			opens = false;
		}
		if (depth <= max_depth)
			buffer_add(out, name, length ?: 1);
		name += length ?: 1;
		if (opens && depth++ == max_depth && *name != ')')
			buffer_add_string(out, NAME_ELLIPSIS);
	}
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The end of a name says the most. */
static void add_without_middle(struct buffer *out, const char *name, size_t max_size)
{
	size_t head = max_size / 4;
	const char *tail = name + strlen(name) - (max_size - head - strlen(NAME_ELLIPSIS));

	while (head && continues_character(name[head]))
		head--;
	while (continues_character(*tail))
		tail++;
	buffer_printf(out, "%.*s" NAME_ELLIPSIS "%s", (int)head, name, tail);
}

void name_add_short(struct buffer *out, const char *name, size_t max_size)
{
	__cleanup_buffer struct buffer shorter = {};

	if (!max_size || strlen(name) <= max_size || (!strstr(name, "::") && !strchr(name, '<'))) {
		buffer_add_string(out, name);
		return;
	}
	for (int depth = MAX_KEPT_DEPTH; depth >= 0 && (!shorter.size || shorter.size > max_size);
	     depth--) {
		shorter.size = 0;
		add_to_depth(&shorter, name, depth);
	}
	if (shorter.size > max_size && !shorter.failed)
		add_without_middle(out, buffer_string(&shorter), max_size);
	else
		buffer_add(out, shorter.data, shorter.size);
	out->failed |= shorter.failed;
}
