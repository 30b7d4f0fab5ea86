/*
 * A terminal for a command, while xperf draws on the real one. A process of its own keeps the
 * last of what is printed there, so the command can go on printing whatever becomes of xperf.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/buffer.h"

struct printed;

/* All zeros is none. */
struct side_terminal {
	struct printed *printed;
	int fd;
	pid_t keeper;
};

/* It is as large as standard output. */
__must_check struct error *side_terminal_open(struct side_terminal *side);
void side_terminal_deinit(struct side_terminal *side);

/* In a child: leaves the real terminal's session, and replaces each standard stream that is one. */
void side_terminal_enter(const struct side_terminal *side);

/* Call when the command has ended. Waits a moment for the rest of its output. */
void side_terminal_drain(struct side_terminal *side);

/* Appends at most the last @max_size bytes, and returns how many came before them. */
u64 side_terminal_read(const struct side_terminal *side, size_t max_size, struct buffer *out);
