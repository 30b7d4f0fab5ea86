#pragma once

#include "lib/base/buffer.h"
#include "lib/perf/attr.h"

/* Appends the name that perf gives an event of which a file has only the attr. */
void attr_name(const struct event_attr *attr, struct buffer *out);
