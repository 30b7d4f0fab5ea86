/* The PMUs that sysfs describes: their types, formats and aliases. */
#pragma once

#include "lib/event/cpu_list.h"
#include "lib/perf/attr.h"

struct pmu_model;

/* A file of format/ ("umask", "config:8-15") or of events/ ("slots", "event=0,umask=4"). */
struct pmu_entry {
	char *name;
	char *value;
};

struct pmu_entries {
	VECTOR(struct pmu_entry);
};

struct pmu {
	char *name;
	u32 type;
	bool is_core;
	struct cpu_list cpus;	       /* empty for all */
	const struct pmu_model *model; /* NULL for most */

	/* After pmu_load(), which core PMUs have had. */
	bool loaded;
	struct pmu_entries formats;
	struct pmu_entries aliases;
};

/* Core PMUs come first. All zeros is a list that will be read when it is first needed. */
struct pmu_list {
	VECTOR(struct pmu);
	size_t nr_core; /* more than one on a hybrid CPU */
	bool loaded;
};

__must_check struct error *pmu_list_load(struct pmu_list *list);

/* Makes @list that of a machine with this one PMU, whatever the host is. */
__must_check struct error *pmu_list_imitate(struct pmu_list *list, const struct pmu_model *model);

void pmu_list_deinit(struct pmu_list *list);
#define __cleanup_pmu_list __cleanup(pmu_list_deinit)

/* By its own name or its model's. */
struct pmu *pmu_list_find(const struct pmu_list *list, const char *name);

__must_check struct error *pmu_load(struct pmu *pmu);

/* Names match in any letter case. NULL if absent. */
const struct pmu_entry *pmu_entry_find(const struct pmu_entries *entries, const char *name);

/* The bits of an attr that a format names. */
struct pmu_field {
	unsigned int word; /* 0 for config, 1 for config1 ... */
	u64 mask;
};

/* Parses "config1:0-7,32-35", or "config1" for all of it. */
bool pmu_field_parse(const char *format, struct pmu_field *ret);

/* False if @value does not fit. */
bool pmu_field_set(struct pmu_field field, u64 value, struct event_attr *attr);
u64 pmu_field_get(struct pmu_field field, const struct event_attr *attr);
