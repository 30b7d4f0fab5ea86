/* xperf report --tui. */
#pragma once

#include "cmd/reading.h"
#include "lib/render/report_view.h"

/* Why there can be no browser for these inputs on this terminal, or NULL. */
const char *report_browser_objection(const struct reading *reading);

/* @settings is an empty profile. */
__must_check struct error *report_browse(struct reading *reading, const struct profile *settings,
					 const struct report_options *options);
