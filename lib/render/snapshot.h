/* The views of xperf regs. */
#pragma once

#include "lib/analysis/session.h"
#include "lib/analysis/snapshot.h"
#include "lib/render/style.h"

struct snapshot_view {
	const struct snapshot_options *options;
	struct style style;
	bool show_all; /* the user named the registers, so none is left out or abridged */
	bool show_event;
	bool no_inline;
};

/* One block of lines: who, when and where, the instructions, and the registers. */
void snapshot_render(struct buffer *out, const struct snapshot_view *view,
		     const struct session_sample *sample, const struct snapshot *snapshot);

void register_summary_render(struct buffer *out, const struct style *style,
			     const struct register_summary *summary);
