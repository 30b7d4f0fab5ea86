#include "lib/render/text/paragraph.h"

#include <ctype.h>

enum {
	MAX_COLUMNS = 100
};

static bool is_number(const char *word, size_t size)
{
	const size_t start = strspn(word, "(+-");

	return size > start && isdigit((u8)word[start]) && isdigit((u8)word[size - 1]);
}

/* A word; or a number with the word after it, which may be anything that is counted. */
static size_t unbroken_size(const char *text)
{
	const size_t size = strcspn(text, " ");

	if (is_number(text, size) && text[size] && isalpha((u8)text[size + 1]))
		return size + 1 + strcspn(text + size + 1, " ");
	return size;
}

void paragraph_add(struct buffer *out, const struct style *style, struct buffer *text)
{
	size_t columns = min(style->columns ?: PARAGRAPH_COLUMNS, MAX_COLUMNS), column = 0;
	const char *word = buffer_string(text);

	for (size_t size; (size = unbroken_size(word)); word += size + strspn(word + size, " ")) {
		if (column && column + 1 + size > columns) {
			buffer_add_char(out, '\n');
			column = 0;
		}
		buffer_add_repeated(out, ' ', column ? 1 : PARAGRAPH_INDENT);
		buffer_add(out, word, size);
		column += (column ? 1 : PARAGRAPH_INDENT) + size;
	}
	buffer_add_char(out, '\n');
	out->failed |= text->failed;
	text->size = 0;
}
