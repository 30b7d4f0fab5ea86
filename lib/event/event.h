/* The events of a recording, from perf's -e syntax. */
#pragma once

#include "lib/event/attr.h"
#include "lib/event/cpu_list.h"

struct event {
	char *name; /* as report shows it */
	struct event_attr attr;
	size_t leader;	      /* the index of its group's first event; its own outside a group */
	struct cpu_list cpus; /* where its PMU counts; empty for everywhere */
};

struct event_list {
	VECTOR(struct event);
};

void event_list_deinit(struct event_list *list);
