/* The lines of kallsyms and of perf maps, which are too long for stdio and end in no NUL. */
#pragma once

#include <ctype.h>

#include "lib/base/cursor.h"

/* The next line, without its end. */
static inline struct cursor cursor_line(struct cursor *text)
{
	const u8 *newline = memchr(text->at, '\n', cursor_left(text));
	struct cursor line = { .at = text->at, .end = newline ?: text->end };

	text->at = newline ? newline + 1 : text->end;
	if (cursor_left(&line) && line.end[-1] == '\r')
		line.end--;
	return line;
}

static inline void cursor_skip_blanks(struct cursor *text)
{
	while (cursor_left(text) && (*text->at == ' ' || *text->at == '\t'))
		text->at++;
}

/* A hexadecimal number, with or without 0x, and the blanks around it. Overruns if there is none. */
static inline u64 cursor_hex(struct cursor *text)
{
	const u8 *first;
	u64 value = 0;

	cursor_skip_blanks(text);
	if (cursor_left(text) > 2 && text->at[0] == '0' && tolower(text->at[1]) == 'x')
		text->at += 2;
	for (first = text->at; cursor_left(text) && isxdigit(*text->at); text->at++)
		value = value << 4 | (isdigit(*text->at) ? *text->at - '0' : (*text->at & 7) + 9);
	text->overrun |= text->at == first;
	cursor_skip_blanks(text);
	return value;
}
