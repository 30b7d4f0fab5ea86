/*
 * A core PMU whose particulars xperf knows: enough to explain its events on another
 * CPU, and to give the reason where the kernel would only say EINVAL.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/event/event.h"
#include "lib/event/pmu.h"

/* What the kernel makes of a generic hardware or cache event. */
struct model_event {
	const char *name;
	u64 config;
	u64 config1;
};

/* Tables end with {}. */
struct pmu_model {
	const char *names[4]; /* for --pmu, the usual one first */
	const char *title;
	const char *pfm_name;
	const struct pmu_entry *formats;
	const struct pmu_entry *aliases; /* may be NULL */
	const struct model_event *generic_events;

	/* @caps_name is the PMU's caps/pmu_name, or NULL. */
	bool (*recognise)(const struct pmu *pmu, const char *caps_name);
	/* Optional: the model's own event names. Sets *@ret_known if @name is meant as one. */
	struct error *(*encode)(const char *name, bool *ret_known, u64 *ret_config);
	/* The rest get attrs of PERF_TYPE_RAW. */
	struct error *(*check)(const struct perf_event_attr *attr);
	/* Optional: whether these can all count at once. */
	struct error *(*check_group)(const struct perf_event_attr *attrs, size_t count);
	void (*explain)(const struct perf_event_attr *attr, struct buffer *out);
	/* What `xperf list --pmu` says besides the tables above. */
	void (*describe)(struct buffer *out);
};

/* NULL if there is none. */
const struct pmu_model *pmu_model_find(const char *name);
const struct pmu_model *pmu_model_recognise(const struct pmu *pmu, const char *caps_name);

/* Appends their usual names. */
void pmu_model_names(const char *separator, struct buffer *out);

static inline const struct pmu_model *event_model(const struct event *event)
{
	return event->pmu ? event->pmu->model : NULL;
}

/* @event, which has a model, as the raw event that the kernel programs. */
__must_check struct error *pmu_model_translate(const struct event *event,
					       struct perf_event_attr *ret);

/* Refuses what the model of their PMU, if it has one, rules out for one group of events. */
__must_check struct error *pmu_model_check(const struct event *group, size_t count);
