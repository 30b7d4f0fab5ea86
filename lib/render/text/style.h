/*
 * lib/render/text: output as lines, for a terminal or for awk.
 *
 * A style is what their destination can show. All zeros suits a file or a pipe.
 */
#pragma once

#include "lib/base/buffer.h"

struct style {
	bool color;
	unsigned int columns; /* of the terminal; 0 if lines may have any length */
};

/* For name_add_short(): only a terminal gets shortened names. */
static inline size_t style_name_size(const struct style *style)
{
	return style->columns ? max(style->columns / 2, 60u) : 0;
}

/* Parameters of ANSI's SGR sequence; join them with ";". */
#define COLOR_BOLD "1"
#define COLOR_DIM "2"
#define COLOR_RED "31"
#define COLOR_GREEN "32"
#define COLOR_YELLOW "33"
#define COLOR_BLUE "34"
#define COLOR_MAGENTA "35"
#define COLOR_CYAN "36"

/* A NULL @color changes nothing. */
static inline void color_begin(struct buffer *out, const struct style *style, const char *color)
{
	if (style->color && color) {
		buffer_add_string(out, "\033[");
		buffer_add_string(out, color);
		buffer_add_char(out, 'm');
	}
}

static inline void color_end(struct buffer *out, const struct style *style, const char *color)
{
	color_begin(out, style, color ? "" : NULL);
}

/* Hot, warm or neither, at perf's thresholds. */
static inline const char *percent_color(double percent)
{
	return percent >= 5 ? COLOR_RED : percent > 0.5 ? COLOR_GREEN : NULL;
}
