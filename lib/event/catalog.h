/* Every event name that means something on a machine. */
#pragma once

#include "lib/event/pmu.h"

enum event_kind {
	EVENT_HARDWARE,
	EVENT_CACHE,
	EVENT_SOFTWARE,
	EVENT_PMU,   /* an alias in sysfs */
	EVENT_MODEL, /* from libpfm4 */
	EVENT_TRACEPOINT,
	NR_EVENT_KINDS
};

#define ALL_EVENT_KINDS (BIT(NR_EVENT_KINDS) - 1)

struct catalog_entry {
	enum event_kind kind;
	const char *name;
	const char *alias;		    /* another name, or NULL */
	const char *description;	    /* or NULL */
	const struct perf_event_attr *attr; /* for the first three kinds */
};

typedef void catalog_fn(const struct catalog_entry *entry, void *context);

/*
 * Visits the events whose kind has its bit in @kinds, whether they open or not.
 * Tracepoints come last, so that an error about tracefs leaves the rest whole.
 */
__must_check struct error *catalog_for_each(struct pmu_list *pmus, u64 kinds, catalog_fn *visit,
					    void *context);

/* "unknown event", with the nearest name if one is near. */
__error_constructor struct error *catalog_unknown_event(struct pmu_list *pmus, const char *typed,
							const char *name);
