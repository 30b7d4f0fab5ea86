/* What the screens of a browser share. Each kind of screen is a file. */
#pragma once

#include "lib/render/text/findings_text.h"
#include "lib/render/text/regs_view.h"
#include "lib/render/tui/browser.h"
#include "lib/render/tui/call_folds.h"
#include "lib/render/tui/finding_ages.h"
#include "lib/render/tui/sheet.h"
#include "lib/render/tui/terminal.h"

struct key_binding {
	int keys[5];
	const char *names; /* these two are for the help */
	const char *help;
	struct error *(*act)(struct browser *browser, int key);
};

struct screen_type {
	const char *name;
	const char *hints; /* the keys to start with */
	/* Appends the lines of the browser's present screen to its sheet. */
	struct error *(*compose)(struct browser *browser);
	/* Fills in its pane for the line under the cursor; or NULL. */
	struct error *(*compose_pane)(struct browser *browser);
	const struct key_binding *keys; /* before the common ones; ends with {} */
};

extern const struct screen_type overview_screen, loops_screen, listing_screen, samples_screen,
	sort_screen, time_screen, help_screen, facts_screen, output_screen;
extern const struct key_binding live_keys[], common_keys[], moving_keys[];

struct screen {
	const struct screen_type *type;
	struct viewport view;
	bool is_placed; /* its cursor has been put where the user was headed */

	/* What it is about, in terms that outlast a subject. */
	u64 function;
	const char *name;
	u64 address;
	u64 finding; /* its id, or 0 */
	size_t number;
};

/* A line that the user is typing. */
struct prompt {
	const char *label; /* NULL if there is none */
	struct buffer text;
	const char *fallback; /* stands for an empty text; or NULL */
	bool is_incremental;  /* each change counts at once, and Escape takes all back */
	struct error *(*accept)(struct browser *browser, const char *text);
};

/* The zoom's samples, in rows. */
struct tabulation {
	bool is_current;
	u64 subject; /* its number */
	struct profile profile;
	struct histogram rows;
	struct call_folds calls;
};

enum {
	MAX_SCREENS = 8
};

struct browser {
	struct explorer *explorer;
	struct live_state *live;
	const char *filters;
	struct style style;
	int rows;
	size_t max_rows; /* of functions, when printing without a terminal; else 0 */

	/* What the user has chosen. */
	struct zoom zoom;
	struct sort_order given_order;
	struct histogram_options sorting;
	bool relative;
	bool shows_samples;
	double min_percent;
	bool shows_native_stacks;
	struct buffer search; /* on the first screen */
	struct buffer sought; /* in a listing */
	struct fold_state folds;
	bool hides_source;
	size_t lane_choice; /* 0 gives each register its own type */
	bool shows_all_registers;

	struct screen screens[MAX_SCREENS];
	size_t nr_screens;
	struct sheet sheet;
	struct sheet pane;
	bool is_composed;
	bool awaits_lines; /* that the cursor would be on */
	VECTOR(int) typed; /* keys that are yet to be obeyed */
	struct tabulation table;
	struct finding_ages ages;
	struct prompt prompt;
	struct buffer message;
	struct intern_table names;
	bool has_quit;
};

static inline struct screen *present_screen(struct browser *browser)
{
	return &browser->screens[browser->nr_screens - 1];
}

/* The first brings the sheet and the pane up to date, for the size of the terminal. */
__must_check struct error *browser_lay_out(struct browser *browser);
__must_check struct error *browser_compose_sheet(struct browser *browser);

/* Never NULL, but it may be all zeros. */
const struct target *selected_target(struct browser *browser);

/* The name of @screen is copied. */
__must_check struct error *browser_enter(struct browser *browser, struct screen screen);
void browser_leave(struct browser *browser);

/* Copies @name, for as long as the browser lives. */
__must_check struct error *browser_keep_name(struct browser *browser, const char **name);

__printf(2, 3) void browser_say(struct browser *browser, const char *format, ...);
void browser_prompt(struct browser *browser, const char *label,
		    struct error *(*accept)(struct browser *browser, const char *text));

/* Call when the zoom, the sorting or the form of stacks has changed. */
void browser_recount(struct browser *browser);

/* NULL while it is on its way, or if it failed; a line of @sheet then says which. */
const struct study *browser_study(struct browser *browser, struct sheet *sheet, struct topic topic);

/* The zoom's findings, or NULL likewise. */
const struct findings *browser_findings(struct browser *browser, struct sheet *sheet);

/* The function of the present screen; or NULL, and a line of the sheet says why. */
const struct annotated_function *browser_listing(struct browser *browser);

/* The zoom's event, with its totals; NULL while those are on their way. */
const struct profile_event *browser_event(struct browser *browser);

/* What shares are of; 0 likewise. */
u64 browser_whole(struct browser *browser);

/* Appends "12.34%" in @width columns, or dots if @whole is not known yet. */
void add_overhead(struct buffer *out, const struct style *style, u64 period, u64 whole, int width);

/* Appends "0.25 s", with the decimals that it needs. */
void add_elapsed(struct buffer *out, u64 nanoseconds);

/* Appends one sample as xperf regs shows it. */
__must_check struct error *add_kept_sample(struct buffer *out, const struct browser *browser,
					   const struct kept_sample *sample,
					   enum regs_extent extent);

/* The action of l and L. */
__must_check struct error *change_lane_type(struct browser *browser, int key);

static inline void add_in_color(struct buffer *out, const struct style *style, const char *color,
				const char *text)
{
	color_begin(out, style, color);
	buffer_add_string(out, text);
	color_end(out, style, color);
}
