/* libtraceevent reads as far as a length or an index in a payload tells it to. */
#pragma once

#include <stdbool.h>

struct tep_event;

/*
 * Rewrites how @event prints, so that each of those is below 8,192, the size of
 * the kernel's largest payload. False if memory runs out.
 */
bool tracing_bound_lengths(struct tep_event *event);
