/* The parts of the first screen, from the top. Each appends to the browser's sheet. */
#pragma once

#include "lib/render/tui/screen.h"

void overview_add_totals(struct browser *browser);
void overview_add_findings(struct browser *browser);
__must_check struct error *overview_add_rows(struct browser *browser);

/* Whether the search, if there is one, finds @text. */
static inline bool search_finds(struct browser *browser, const char *text)
{
	return strcasestr(text, buffer_string(&browser->search));
}
