#include "lib/render/tui/sheet.h"

void sheet_deinit(struct sheet *sheet)
{
	buffer_deinit(&sheet->text);
	vector_deinit(sheet);
}

void sheet_take_up_to(struct sheet *sheet, size_t end, struct sheet_line first)
{
	for (char *newline;
	     !sheet->text.failed && sheet->taken < end &&
	     (newline = memchr(sheet->text.data + sheet->taken, '\n', end - sheet->taken));
	     first = (struct sheet_line){}) {
		*newline = '\0';
		first.start = sheet->taken;
		sheet->taken = newline + 1 - sheet->text.data;
		sheet->text.failed |= !!vector_append(sheet, first);
	}
}

void sheet_take(struct sheet *sheet, struct sheet_line first)
{
	if (sheet->text.size > sheet->taken && sheet->text.data[sheet->text.size - 1] != '\n')
		buffer_add_char(&sheet->text, '\n');
	sheet_take_up_to(sheet, sheet->text.size, first);
}

const struct sheet_line *viewport_line(const struct viewport *view, const struct sheet *sheet)
{
	return view->cursor < sheet->nr && sheet->items[view->cursor].id ?
		       &sheet->items[view->cursor] :
		       NULL;
}

/* The nearest line for the cursor from @line on, or the number of lines. */
static size_t find_choice(const struct sheet *sheet, size_t line, int direction)
{
	while (line < sheet->nr && !sheet->items[line].id)
		line += direction;
	return min(line, sheet->nr);
}

static size_t find_nearest_choice(const struct sheet *sheet, size_t line, int direction)
{
	const size_t ahead = find_choice(sheet, line, direction);

	return ahead < sheet->nr ? ahead : find_choice(sheet, line, -direction);
}

static void scroll_to(struct viewport *view, const struct sheet *sheet, ssize_t top)
{
	view->top = max(min(top, (ssize_t)sheet->nr - (ssize_t)view->height), 0);
}

static bool is_in_sight(const struct viewport *view, size_t line)
{
	/* The first row may be under a heading. */
	return line >= view->top + !!view->top && line < view->top + view->height;
}

static void reveal_cursor(struct viewport *view, const struct sheet *sheet)
{
	const ssize_t cursor = view->cursor, height = view->height;

	if (view->cursor >= sheet->nr || is_in_sight(view, cursor))
		return;
	scroll_to(view, sheet, cursor - height / 3);
}

static bool is_wanted(const struct viewport *view, const struct sheet_line *line)
{
	return view->cursor_id ? line->id == view->cursor_id : line->id && !line->is_minor;
}

void viewport_settle(struct viewport *view, const struct sheet *sheet)
{
	size_t line = 0;

	if (!sheet->nr)
		return;
	while (line < sheet->nr && !is_wanted(view, &sheet->items[line]))
		line++;
	view->cursor = line < sheet->nr ?
			       line :
			       find_nearest_choice(sheet, min(view->cursor, sheet->nr - 1), 1);
	scroll_to(view, sheet, view->top);
	if (view->cursor_id && !view->is_scrolled_away)
		reveal_cursor(view, sheet);
}

static void select_line(struct viewport *view, const struct sheet *sheet, size_t line)
{
	if (line < sheet->nr) {
		view->cursor = line;
		view->cursor_id = sheet->items[line].id;
	}
	view->is_scrolled_away = !is_in_sight(view, view->cursor);
}

void viewport_move_to(struct viewport *view, const struct sheet *sheet, size_t line)
{
	if (line < sheet->nr && !is_in_sight(view, line))
		scroll_to(view, sheet, (ssize_t)line - (ssize_t)view->height / 2);
	select_line(view, sheet, line);
}

void viewport_step(struct viewport *view, const struct sheet *sheet, int direction)
{
	const size_t next = find_choice(sheet, view->cursor + direction, direction);

	if (next == sheet->nr || !is_in_sight(view, next))
		scroll_to(view, sheet, (ssize_t)view->top + direction);
	select_line(view, sheet, is_in_sight(view, next) ? next : sheet->nr);
}

void viewport_turn_page(struct viewport *view, const struct sheet *sheet, int direction)
{
	const ssize_t step = direction * max((ssize_t)view->height - 1, 1);
	const ssize_t line = min((ssize_t)view->cursor + step, (ssize_t)sheet->nr - 1);

	scroll_to(view, sheet, (ssize_t)view->top + step);
	select_line(view, sheet, find_nearest_choice(sheet, max(line, 0), -direction));
}

void viewport_move_to_end(struct viewport *view, const struct sheet *sheet, int direction)
{
	const size_t end = direction > 0 ? sheet->nr - 1 : 0;

	scroll_to(view, sheet, end);
	select_line(view, sheet, find_choice(sheet, end, -direction));
}

size_t viewport_line_in(const struct viewport *view, const struct sheet *sheet, size_t row)
{
	for (size_t line = view->top; !row && line < sheet->nr; line--) {
		if (sheet->items[line].is_heading)
			return line;
	}
	return view->top + row;
}
