/* Rows of lanes for people, aligned so that the same bytes are in the same columns. */
#pragma once

#include "lib/analysis/code/insn_window.h"
#include "lib/analysis/code/shown_regs.h"
#include "lib/render/text/style.h"

struct lane_row {
	const char *mark; /* up to two characters before the name, or NULL */
	char name[REGISTER_NAME_MAX];
	struct lanes lanes; /* the inactive ones are dimmed, and never coloured as odd */
	u16 nr_used;	    /* among so many, those are masked off, and also put in parentheses */
	struct lane_set faults; /* these are put in brackets */
	bool certain;		/* of the type; else no lane is called odd */
};

/*
 * Numbers are exact where @style's columns allow. Else floats lose digits, down
 * to seven characters, and then rows wrap.
 */
void lane_rows_render(struct buffer *out, const struct style *style, unsigned int indent,
		      const struct lane_row *rows, size_t nr);

/* A lane in at most 11 characters, padded to @width. */
void buffer_add_brief_lane(struct buffer *out, u64 bits, enum lane_type type, int width);

/* "12%"; but "<1%" and ">99%" rather than none and all. */
void buffer_add_share(struct buffer *out, u64 part, u64 whole, int width);

/* NULL for a class that is not odd. */
const char *lane_class_color(enum lane_class class);
