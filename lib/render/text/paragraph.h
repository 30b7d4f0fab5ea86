/* Prose in lines. */
#pragma once

#include "lib/render/text/style.h"

enum {
	PARAGRAPH_INDENT = 2,
	PARAGRAPH_COLUMNS = 80, /* where the style has none */
};

/* Moves @text to @out as indented lines. They break at spaces, but not before a number's unit. */
void paragraph_add(struct buffer *out, const struct style *style, struct buffer *text);
