/* Which registers each capture path can deliver on this machine. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/event/probe.h"

/* The agent, ptrace and timers all deliver the same. */
struct reg_set user_path_regs(void);

/* Why they lack some of @regs, as a clause. */
const char *user_path_why_not(const struct reg_set *regs);

/* What the kernel dumps for @event, in the intr block. */
struct reg_set kernel_path_regs(struct probe *probe, const struct event *event);

/* What some path delivers for some event. */
__must_check struct error *any_path_regs(struct reg_set *ret);

/* Appends a table of each path's registers, with the reason for each that it lacks. */
__must_check struct error *paths_describe(struct buffer *out);
