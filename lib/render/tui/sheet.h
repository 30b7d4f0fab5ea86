/* All the lines of a screen, of which the terminal shows some. All zeros is empty. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/vector.h"

struct finding;
struct row;

enum fold_mark {
	FOLD_NONE = ' ',
	FOLD_CLOSED = '+',
	FOLD_OPEN = '-',
};

static inline enum fold_mark fold_mark_of(bool folds, bool is_open)
{
	return !folds ? FOLD_NONE : is_open ? FOLD_OPEN : FOLD_CLOSED;
}

/* What a line is about. Each member may be 0. */
struct target {
	u64 function; /* its mark */
	const char *name;
	u64 address;
	const char *dso;
	const struct row *row;
	const struct finding *finding;
	u64 number; /* of a choice; or an instruction's samples */
	enum fold_mark fold;
};

static inline bool target_folds(const struct target *target)
{
	return target->fold == FOLD_OPEN || target->fold == FOLD_CLOSED;
}

struct sheet_line {
	size_t start; /* in the text */
	u64 id;	      /* the same in the next sheet; 0 if the cursor passes it by */
	bool is_heading;
	bool is_minor; /* the cursor does not start there */
	struct target target;
};

struct sheet {
	struct buffer text; /* append whole lines, then call one of the functions below */
	size_t taken;
	VECTOR(struct sheet_line);
};

void sheet_deinit(struct sheet *sheet);

static inline void sheet_clear(struct sheet *sheet)
{
	sheet->text.size = sheet->taken = sheet->nr = 0;
}

/* Takes the text up to @end. Its first line is like @first, and any others are plain. */
void sheet_take_up_to(struct sheet *sheet, size_t end, struct sheet_line first);

/* Ends the last line, unless it has a newline, and takes all. */
void sheet_take(struct sheet *sheet, struct sheet_line first);

static inline void sheet_take_plain(struct sheet *sheet)
{
	sheet_take(sheet, (struct sheet_line){});
}

static inline void sheet_take_heading(struct sheet *sheet)
{
	sheet_take(sheet, (struct sheet_line){ .is_heading = true });
}

static inline void sheet_take_choice(struct sheet *sheet, u64 id, struct target target)
{
	sheet_take(sheet, (struct sheet_line){ .id = id ?: 1, .target = target });
}

static inline void sheet_add_gap(struct sheet *sheet)
{
	buffer_add_char(&sheet->text, '\n');
	sheet_take_plain(sheet);
}

static inline const char *sheet_text(const struct sheet *sheet, size_t line)
{
	return sheet->text.data + sheet->items[line].start;
}

/* The part of a sheet that is on show. All zeros is its start. */
struct viewport {
	size_t top;
	size_t cursor;
	u64 cursor_id;	       /* 0: the cursor stays on the first line that it can */
	bool is_scrolled_away; /* by the user, from the cursor */
	int shift;	       /* columns to the left that are out of sight */
	size_t height;
};

/* The line under the cursor, or NULL. */
const struct sheet_line *viewport_line(const struct viewport *view, const struct sheet *sheet);

/* Call when the sheet or the height has changed. */
void viewport_settle(struct viewport *view, const struct sheet *sheet);

void viewport_move_to(struct viewport *view, const struct sheet *sheet, size_t line);

/* These move the cursor if there is a line for it nearby, and else scroll. @direction is 1 or -1.
 */
void viewport_step(struct viewport *view, const struct sheet *sheet, int direction);
void viewport_turn_page(struct viewport *view, const struct sheet *sheet, int direction);
void viewport_move_to_end(struct viewport *view, const struct sheet *sheet, int direction);

/* The line to show in @row: the heading of what follows stays in the first. */
size_t viewport_line_in(const struct viewport *view, const struct sheet *sheet, size_t row);
