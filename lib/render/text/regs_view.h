/* The views of xperf regs. */
#pragma once

#include "lib/analysis/code/typed_regs.h"
#include "lib/render/text/style.h"
#include "lib/session/session.h"

struct regs_view {
	const struct typing_options *options;
	struct style style;
	bool show_all; /* the user named the registers, so none is left out or abridged */
	bool show_event;
	bool no_inline;
};

/* One block of lines: who, when and where, the instructions, and the registers. */
void regs_view_render(struct buffer *out, const struct regs_view *view,
		      const struct session_sample *sample, const struct typed_regs *typed);

void register_summary_render(struct buffer *out, const struct style *style,
			     const struct register_summary *summary);
