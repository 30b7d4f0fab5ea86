/*
 * lib/render/tui: a profile on a terminal, to be explored by keys. See xperf-browser(7).
 *
 * The screens are made of the lines that the text commands print, from the same analysis.
 */
#pragma once

#include "lib/analysis/explore/explorer.h"
#include "lib/analysis/profile/sort_key.h"
#include "lib/render/text/style.h"

/* What top tells the browser, and learns from it. */
struct live_state {
	const char *name;   /* of what is sampled */
	const char *ending; /* why no more samples will come, or NULL */
	const char *output_name;
	/* Appends what the command has printed. */
	void (*add_output)(struct buffer *out, void *context);
	void *context;
	bool is_frozen;
};

struct browser_options {
	struct sort_order order; /* empty for the default */
	bool children;
	bool relative;
	bool shows_samples;
	bool only_named;
	double min_percent;	 /* that a row needs */
	const char *filters;	 /* the options that chose the samples, or NULL */
	struct live_state *live; /* or NULL */
};

struct browser;

__must_check struct error *browser_create(struct explorer *explorer,
					  const struct browser_options *options,
					  struct browser **ret);

/* The explorer must have been cleared, as its topics have names from here. */
void browser_destroy(struct browser *browser);

/* Call after each explorer_collect() and explorer_clear(). */
void browser_refresh(struct browser *browser);

/* Obeys the keys that have been pressed, and asks the explorer for what the screen lacks. */
__must_check struct error *browser_compose(struct browser *browser);
void browser_paint(struct browser *browser);

__must_check struct error *browser_press(struct browser *browser, int key);
bool browser_has_quit(const struct browser *browser);

/* Whether what is on show must stay as it is for now. */
bool browser_holds_still(const struct browser *browser);

/* Appends the first screen as plain lines, with up to @max_rows functions. It needs no terminal. */
__must_check struct error *browser_print(struct browser *browser, const struct style *style,
					 size_t max_rows, struct buffer *out);
