/* The views of xperf regs. */
#pragma once

#include "lib/analysis/code/typed_regs.h"
#include "lib/render/text/style.h"
#include "lib/session/session.h"

enum regs_extent {
	REGS_NEARBY, /* those that the instructions around the sample use */
	REGS_BRIEF,  /* only the vectors of the two that are shown, under one line of heading */
	REGS_ALL,    /* but unused vectors that are zero share a line */
	REGS_NAMED,  /* each in full, and no memory */
};

struct regs_view {
	const struct typing_options *options;
	struct style style;
	enum regs_extent extent;
	bool show_event;
	bool no_inline;
};

/* One block of lines: who, when and where, the instructions, and the registers. */
void regs_view_render(struct buffer *out, const struct regs_view *view,
		      const struct session_sample *sample, struct python_place python,
		      const struct typed_regs *typed);

void register_summary_render(struct buffer *out, const struct style *style,
			     const struct register_summary *summary);
