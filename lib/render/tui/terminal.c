#include "lib/render/tui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
	/* How long the rest of a key's sequence may take to follow its escape. */
	ESCAPE_PATIENCE_MS = 40,
	FIRST_SGR_COLOR = 30,
	MARGIN = 1,
};

static struct {
	SCREEN *screen;
	FILE *keyboard;
	bool has_color;
	atomic_bool is_taken;
	struct termios modes;  /* as they were */
	struct buffer goodbye; /* what undoes the rest */
	struct sigaction previous[NSIG];
} terminal;

/* Whatever standard input is, if it is no terminal, is for someone else. */
static int open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				      open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

const char *terminal_objection(void)
{
	__cleanup_close int keyboard = open_keyboard();
	bool can_move;
	int reason;

	if (!isatty(STDOUT_FILENO))
		return "standard output is not a terminal";
	if (keyboard < 0)
		return "there is no terminal to read keys from";
	if (setupterm(NULL, STDOUT_FILENO, &reason) != OK)
		return "TERM names no terminal that is known here";
	can_move = cursor_address;
	del_curterm(cur_term);
	return can_move ? NULL : "this terminal cannot move its cursor";
}

void terminal_restore(void)
{
	if (!atomic_exchange(&terminal.is_taken, false))
		return;
	errno = file_write_all(STDOUT_FILENO, terminal.goodbye.data, terminal.goodbye.size);
	tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
}

/* A true fault comes again by itself, with its address. */
static void restore_and_die(int number, siginfo_t *info, void *context __maybe_unused)
{
	const bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE;

	terminal_restore();
	sigaction(number, &terminal.previous[number], NULL);
	if (!is_fault || info->si_code <= 0)
		raise(number);
}

void terminal_guard(void)
{
	const u64 harmless = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGTSTP) |
			     SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU) | SIGNAL_BIT(SIGURG) |
			     SIGNAL_BIT(SIGWINCH);
	const struct sigaction action = { .sa_sigaction = restore_and_die, .sa_flags = SA_SIGINFO };

	for (int number = 1; number < NSIG; number++) {
		if (!(harmless & SIGNAL_BIT(number)) &&
		    !sigaction(number, NULL, &terminal.previous[number]) &&
		    terminal.previous[number].sa_handler != SIG_IGN)
			sigaction(number, &action, NULL);
	}
}

static int add_to_goodbye(int byte)
{
	buffer_add_char(&terminal.goodbye, (char)byte);
	return byte;
}

static void prepare_goodbye(void)
{
	const char *const steps[] = { exit_attribute_mode, cursor_normal, keypad_local,
				      exit_ca_mode };

	array_for_each(step, steps) {
		if (*step)
			tputs(*step, 1, add_to_goodbye);
	}
}

struct error *terminal_open(bool has_color)
{
	/* ncurses would suspend the process itself, and take the terminal back in the background.
	 */
	const sighandler_t on_suspend = signal(SIGTSTP, SIG_IGN);

	/* Like all output, this is UTF-8 whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	tcgetattr(STDOUT_FILENO, &terminal.modes);
	terminal.keyboard = fdopen(open_keyboard(), "r");
	terminal.screen = terminal.keyboard ? newterm(NULL, stdout, terminal.keyboard) : NULL;
	signal(SIGTSTP, on_suspend);
	if (!terminal.screen)
		return error_new(ERROR_OTHER, "cannot draw on this terminal; use --stdio");
	prepare_goodbye();
	terminal.is_taken = true;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_PATIENCE_MS);
	curs_set(0);
	terminal.has_color =
		has_color && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (short color = COLOR_RED; terminal.has_color && color <= COLOR_CYAN; color++)
		init_pair(color, color, -1);
	return NULL;
}

void terminal_suspend(void)
{
	if (terminal.is_taken)
		endwin();
	terminal.is_taken = false;
}

void terminal_close(void)
{
	terminal_suspend();
	if (terminal.screen)
		delscreen(take(terminal.screen));
	if (terminal.keyboard)
		fclose(take(terminal.keyboard));
	buffer_deinit(&terminal.goodbye);
}

int terminal_keyboard(void)
{
	return fileno(terminal.keyboard);
}

int terminal_take_key(void)
{
	static const int names[][2] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_ENTER, PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ KEY_F(1), PRESS_HELP },
	};
	wint_t key;

	for (int status; (status = get_wch(&key)) != ERR;) {
		if (status == OK)
			return key == '\b' || key == '\177' ? PRESS_BACKSPACE : (int)key;
		array_for_each(name, names) {
			if ((*name)[0] == (int)key)
				return (*name)[1];
		}
	}
	return PRESS_NONE;
}

struct screen_size terminal_size(void)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	if (size.ws_row && size.ws_col && is_term_resized(size.ws_row, size.ws_col)) {
		resize_term(size.ws_row, size.ws_col);
		terminal_distrust();
	}
	return (struct screen_size){ LINES, max(COLS - MARGIN, 1) };
}

void terminal_begin_frame(void)
{
	/* After a suspension, ncurses would leave the arrows off until a key has come. */
	if (!terminal.is_taken) {
		/* In the background, this stops the process before anything is sent. */
		reset_prog_mode();
		terminal.is_taken = true;
		keypad(stdscr, true);
	}
	erase();
}

void terminal_end_frame(void)
{
	refresh();
}

void terminal_distrust(void)
{
	clearok(curscr, true);
}

/* Takes "\033[1;31m" off *@text. */
static attr_t take_attributes(const char **text)
{
	attr_t attributes = A_NORMAL;
	char *end = (char *)*text + 1;

	while (*end == '[' || *end == ';') {
		const long code = strtol(end + 1, &end, 10);

		attributes |= code == 1 ? A_BOLD : code == 2 ? A_DIM : A_NORMAL;
		if (code > FIRST_SGR_COLOR && terminal.has_color)
			attributes |= COLOR_PAIR(code - FIRST_SGR_COLOR);
	}
	*text = end + (*end == 'm');
	return attributes;
}

/* These have no width, and some would turn the rest of the line around. */
static bool is_format_character(wchar_t wide)
{
	return (wide >= 0x200b && wide <= 0x200f) || (wide >= 0x202a && wide <= 0x202e) ||
	       (wide >= 0x2060 && wide <= 0x206f) || wide == 0x061c || wide == 0xfeff;
}

static wchar_t take_character(const char **text)
{
	const size_t size = text_printable_char(*text);
	wchar_t wide = L'?';

	if (size)
		mbtowc(&wide, *text, size);
	*text += size ?: 1;
	return is_format_character(wide) ? L'?' : wide;
}

void terminal_paint(int row, const char *text, int shift, bool is_bar)
{
	if (move(row, 0) == ERR)
		return;
	attrset(is_bar ? A_REVERSE : A_NORMAL);
	hline(' ' | (is_bar ? A_REVERSE : A_NORMAL), COLS);
	for (int column = MARGIN - shift; *text;) {
		wchar_t wide;
		int width;

		if (*text == '\033') {
			const attr_t attributes = take_attributes(&text);

			attrset(is_bar ? A_REVERSE | (attributes & A_BOLD) : attributes);
			continue;
		}
		wide = take_character(&text);
		width = wcwidth(wide);
		if (column + width > COLS && wide != ' ') {
			mvaddch(row, COLS - 1, '>');
			break;
		}
		if (width && column >= MARGIN && column < COLS)
			mvaddnwstr(row, column, &wide, 1);
		else if (!width && column > MARGIN && column <= COLS)
			addnwstr(&wide, 1);
		column += width;
	}
}

void terminal_mark(int row)
{
	attrset(A_REVERSE);
	mvaddch(row, 0, '>');
}
