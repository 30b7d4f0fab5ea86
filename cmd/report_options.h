/* The command line of xperf report. */
#pragma once

#include "cmd/gate.h"
#include "cmd/reading.h"
#include "lib/render/report_view.h"
#include "lib/render/text/style.h"

struct report {
	struct reading reading;
	struct report_options options;
	struct profile profile;
	struct sink sink;
	struct style style;
	struct gate gate;
	char **argv;
	struct row_fields sorting; /* -s */
	struct row_fields fields;  /* -F */
	bool adds_figure[NR_FIGURES];
	bool has_widths;
	bool asks_for_children;
	const char *html;
	const char *pprof;
	bool tui;
	bool stdio;
	bool json;
	bool folded;
	bool python;
	bool only_findings;
	bool stats;
	bool thread_counts;
	bool header;
	bool header_only;
};

/* Returns the operands. */
char **parse_report_options(struct report *report, int argc, char **argv);

/* Refuses options that do not go together, and fills in the defaults. */
__must_check struct error *settle_report_options(struct report *report);
