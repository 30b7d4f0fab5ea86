#include "lib/event/catalog.h"

#include "lib/base/log.h"
#include "lib/base/nearest.h"
#include "lib/event/pfm.h"
#include "lib/event/tracefs.h"
#include "lib/perf/generic_events.h"

struct catalog_walk {
	u64 kinds;
	catalog_fn *visit;
	void *context;
};

static void visit_generic(const char *name, const char *alias, const struct perf_event_attr *attr,
			  void *context)
{
	const struct catalog_walk *walk = context;
	const struct catalog_entry entry = {
		.kind = attr->type == PERF_TYPE_HARDWARE ? EVENT_HARDWARE :
			attr->type == PERF_TYPE_HW_CACHE ? EVENT_CACHE :
							   EVENT_SOFTWARE,
		.name = name,
		.alias = alias,
		.attr = attr,
	};

	if (walk->kinds & BIT(entry.kind))
		walk->visit(&entry, walk->context);
}

static void visit_name(const struct catalog_walk *walk, enum event_kind kind, const char *name,
		       const char *description)
{
	walk->visit(
		&(struct catalog_entry){ .kind = kind, .name = name, .description = description },
		walk->context);
}

static void visit_pfm(const char *name, const char *description, void *context)
{
	visit_name(context, EVENT_MODEL, name, description);
}

static struct error *visit_aliases(const struct catalog_walk *walk, struct pmu_list *pmus)
{
	__cleanup_buffer struct buffer name = {};

	TRY(pmu_list_load(pmus));
	vector_for_each(pmu, pmus) {
		TRY(pmu_load(pmu));
		vector_for_each(alias, &pmu->aliases) {
			name.size = 0;
			buffer_printf(&name, "%s/%s/", pmu->name, alias->name);
			visit_name(walk, EVENT_PMU, buffer_string(&name), alias->value);
		}
	}
	return NULL;
}

static struct error *visit_tracepoints(const struct catalog_walk *walk)
{
	__cleanup_names struct names tracepoints = {};

	TRY(tracefs_match("*", "*", &tracepoints));
	vector_for_each(name, &tracepoints) {
		*strchr(*name, '/') = ':';
		visit_name(walk, EVENT_TRACEPOINT, *name, NULL);
	}
	return NULL;
}

struct error *catalog_for_each(struct pmu_list *pmus, u64 kinds, catalog_fn *visit, void *context)
{
	struct catalog_walk walk = { kinds, visit, context };

	generic_event_for_each(visit_generic, &walk);
	if (kinds & BIT(EVENT_PMU))
		TRY(visit_aliases(&walk, pmus));
	if (kinds & BIT(EVENT_MODEL))
		pfm_for_each_event(visit_pfm, &walk);
	return kinds & BIT(EVENT_TRACEPOINT) ? visit_tracepoints(&walk) : NULL;
}

static void consider(const struct catalog_entry *entry, void *nearest)
{
	/* A model-specific event, without its unit mask. */
	if (entry->kind == EVENT_MODEL) {
		__cleanup_free char *stem = strndup(entry->name, strcspn(entry->name, "."));

		nearest_consider(nearest, stem ?: "");
	}
	nearest_consider(nearest, entry->name);
	if (entry->alias)
		nearest_consider(nearest, entry->alias);
}

struct error *catalog_unknown_event(struct pmu_list *pmus, const char *typed, const char *name)
{
	struct nearest nearest = { .typed = name };

	log_error(LOG_LEVEL_VERBOSE, catalog_for_each(pmus, ALL_EVENT_KINDS, consider, &nearest));
	if (*nearest.best)
		return error_new(
			ERROR_USAGE,
			"unknown event '%s'; did you mean '%s'? 'xperf list' shows them all", typed,
			nearest.best);
	return error_new(ERROR_USAGE, "unknown event '%s'; see 'xperf list'", typed);
}
