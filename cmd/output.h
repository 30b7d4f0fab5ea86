/*
 * Standard output of the commands that read recordings:
 *
 *	struct style style = output_begin();
 *	return exit_status(output_end(run(&style)));
 *
 * where run() fills buffers and passes them to output_write(), on one thread at a time.
 */
#pragma once

#include "cmd/options.h"
#include "lib/render/text/style.h"

option_fn option_set_color, option_no_pager;

#define OPT_COLOR                                                \
	OPT_OPTIONAL(0, "color", "WHEN", option_set_color, NULL, \
		     "colour: always, never or auto (on a terminal)")
#define OPT_OUTPUT \
	OPT_COLOR, OPT_CALLBACK(0, "no-pager", NULL, option_no_pager, NULL, "do not use a pager")

/* Call after the options are parsed. */
struct style output_begin(void);

/* In place of that, for a command that has no pager. */
struct style output_style(void);

/* Whether the user has set a pager that never waits for a key. */
bool output_pager_is_cat(void);

/*
 * Writes @text out and empties it. On a terminal the first call starts the
 * pager, which also takes over stderr. Fails if the reader has gone.
 */
__must_check struct error *output_write(struct buffer *text);

/* output_write() once @text is worth a system call. */
static inline __must_check struct error *output_write_if_full(struct buffer *text)
{
	return text->size >= 65536 ? output_write(text) : NULL;
}

/* Writes @contents to the file @path and says so; or to standard output if that is "-". */
__must_check struct error *output_save(const char *path, struct buffer *contents);

/*
 * Waits for the pager. Passes @err on, unless it only says that the reader has
 * seen enough. Fails if a file changed while it was read.
 */
__must_check struct error *output_end(struct error *err);
