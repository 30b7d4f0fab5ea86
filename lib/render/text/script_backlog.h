/*
 * Reading the kernel's symbols takes as long as formatting 200,000 samples, so
 * the text is made meanwhile, with gaps for them, and waits here.
 */
#pragma once

#include "lib/render/text/script_text.h"

typedef struct error *text_writer_fn(struct buffer *text);

/* All zeros is empty. */
struct script_backlog {
	VECTOR(struct script_page) pages;
	size_t size;
};

void script_backlog_deinit(struct script_backlog *backlog);

/* Empties @page, and writes it now or later. */
__must_check struct error *script_backlog_add(struct script_backlog *backlog,
					      const struct script *script, struct script_page *page,
					      text_writer_fn *write_text);

/* Writes all pages, waiting for their symbols if need be. */
__must_check struct error *script_backlog_flush(struct script_backlog *backlog,
						const struct script *script,
						text_writer_fn *write_text);
