/* The screen and the keys, through ncurses. There is one terminal. */
#pragma once

#include "lib/base/error.h"

/* Any other key is its character. */
enum key {
	PRESS_NONE = -1,
	PRESS_INTERRUPT = '\003',
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_REDRAW = '\f',
	PRESS_ERASE_ALL = '\025',
	PRESS_ESCAPE = '\033',
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_BACKSPACE,
	PRESS_HELP,
};

struct screen_size {
	int rows;
	int columns;
};

/* Why standard output cannot be drawn on, or NULL. */
const char *terminal_objection(void);

/*
 * Has each signal that would end the process call terminal_restore() first. A handler that
 * may let the process go on must be installed afterwards.
 */
void terminal_guard(void);

__must_check struct error *terminal_open(bool has_color);
void terminal_close(void);

/* Gives the terminal back until the next frame. */
void terminal_suspend(void);

/* The same for good, in a signal's handler or whatever state ncurses is in. */
void terminal_restore(void);

/* Readable when there is a key. */
int terminal_keyboard(void);

/* Never waits. */
int terminal_take_key(void);

/* Without the margin on the left. */
struct screen_size terminal_size(void);

/* A frame starts out empty. */
void terminal_begin_frame(void);
void terminal_end_frame(void);

/* Sends all of the next frame, and not just what has changed. */
void terminal_distrust(void);

/*
 * Shows what fits of @text, without its first @shift columns; ">" marks a cut. It may have the
 * colours of style.h. A bar is in reverse video, and as wide as the screen.
 */
void terminal_paint(int row, const char *text, int shift, bool is_bar);

/* Puts ">" in the margin of a bar. */
void terminal_mark(int row);
