#include "lib/event/resolve.h"

#include <errno.h>

#include "lib/base/text.h"
#include "lib/event/catalog.h"
#include "lib/event/pfm.h"
#include "lib/event/pmu_model.h"
#include "lib/event/tracefs.h"
#include "lib/perf/generic_events.h"

struct event_resolver {
	struct event_list *list;
	struct pmu_list *pmus;
	const struct event_text *text;
};

/* Each appends what the name means to it, which may be nothing. */
typedef struct error *resolver_fn(const struct event_resolver *resolver);

static struct error *bad_event(const struct event_resolver *resolver, struct error *err)
{
	return err ? error_wrap(err, "bad event '%s'", resolver->text->typed) : NULL;
}

/* @pmu may be NULL. */
static struct error *add_event(const struct event_resolver *resolver, const char *name,
			       const struct perf_event_attr *attr, const struct pmu *pmu,
			       const char *terms)
{
	struct event *event;

	TRY(vector_append(resolver->list, (struct event){ .attr.perf = *attr, .pmu = pmu }));
	event = vector_last(resolver->list);
	event->name = strdup(name);
	if (!event->name)
		return &error_no_memory;
	if (pmu)
		TRY(cpu_list_copy(&pmu->cpus, &event->cpus));
	return terms ? bad_event(resolver, event_apply_terms(event, terms)) : NULL;
}

/* Under its name as typed: @name, then the terms. */
static struct error *add_as_typed(const struct event_resolver *resolver, const char *name,
				  const struct perf_event_attr *attr, const struct pmu *pmu)
{
	__cleanup_buffer struct buffer full = {};
	const char *terms = resolver->text->terms;

	buffer_add_string(&full, name);
	if (terms)
		buffer_printf(&full, "/%s/", terms);
	return add_event(resolver, buffer_string(&full), attr, pmu, terms);
}

static bool raw_event_encode(const char *name, struct perf_event_attr *ret)
{
	const char *digits = name + 1;

	if (*name != 'r' && *name != 'R')
		return false;
	digits += strncasecmp(digits, "0x", 2) ? 0 : 2;
	if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
		return false;
	errno = 0;
	ret->type = PERF_TYPE_RAW;
	ret->config = strtoull(digits, NULL, 16);
	return !errno;
}

/* A name that stands for an event of a core PMU. @pmu is NULL on a machine without one. */
static struct error *core_event_encode(const struct event_resolver *resolver, const struct pmu *pmu,
				       const char *name, bool *ret_known,
				       struct perf_event_attr *ret)
{
	u64 config = 0;

	*ret_known = generic_event_encode(name, ret) && ret->type != PERF_TYPE_SOFTWARE;
	if (*ret_known) {
		if (pmu && resolver->pmus->nr_core > 1)
			ret->config |= (u64)pmu->type << GENERIC_PMU_SHIFT;
		return NULL;
	}
	*ret_known = raw_event_encode(name, ret);
	if (!*ret_known && pmu && pmu->model && pmu->model->encode) {
		TRY(bad_event(resolver, pmu->model->encode(name, ret_known, &config)));
		ret->config = config;
	}
	ret->type = pmu ? pmu->type : PERF_TYPE_RAW;
	return NULL;
}

static struct error *resolve_software(const struct event_resolver *resolver)
{
	const char *name = resolver->text->name;
	struct perf_event_attr attr = {};

	if (!strncasecmp(name, "mem:", 4))
		TRY(bad_event(resolver, breakpoint_encode(name + 4, &attr)));
	else if (!generic_event_encode(name, &attr) || attr.type != PERF_TYPE_SOFTWARE)
		return NULL;
	return add_as_typed(resolver, name, &attr, NULL);
}

/* PMU/TERMS/, where the first term may name an event: cpu_atom/cycles/. */
static struct error *resolve_pmu_terms(const struct event_resolver *resolver)
{
	__cleanup_buffer struct buffer name = {};
	__cleanup_free char *first = NULL;
	const char *terms = resolver->text->terms;
	struct perf_event_attr attr = {};
	struct pmu *pmu;
	bool known = false;

	TRY(pmu_list_load(resolver->pmus));
	pmu = terms ? pmu_list_find(resolver->pmus, resolver->text->name) : NULL;
	if (!pmu)
		return NULL;
	TRY(pmu_load(pmu));
	buffer_printf(&name, "%s/%s/", resolver->text->name, terms);
	first = strndup(terms, strcspn(terms, ","));
	if (!first)
		return &error_no_memory;
	if (pmu->is_core && !pmu_knows_term(pmu, text_trim(first)))
		TRY(core_event_encode(resolver, pmu, text_trim(first), &known, &attr));
	if (known)
		terms += strcspn(terms, ",");
	else
		attr = (struct perf_event_attr){ .type = pmu->type };
	return add_event(resolver, buffer_string(&name), &attr, pmu, terms);
}

/* An event that was named without its PMU, where several may have it: "PMU/NAME,TERMS/". */
static const char *qualified_name(const struct event_resolver *resolver, const struct pmu *pmu,
				  struct buffer *name)
{
	const char *terms = resolver->text->terms;

	name->size = 0;
	buffer_printf(name, "%s/%s%s%s/", pmu->name, resolver->text->name, terms ? "," : "",
		      terms ?: "");
	return buffer_string(name);
}

static struct error *resolve_core(const struct event_resolver *resolver)
{
	__cleanup_buffer struct buffer name = {};
	size_t nr_core = resolver->pmus->nr_core;

	for (size_t i = 0; i < max(nr_core, 1); i++) {
		const struct pmu *pmu = nr_core ? &resolver->pmus->items[i] : NULL;
		struct perf_event_attr attr = {};
		bool known;

		TRY(core_event_encode(resolver, pmu, resolver->text->name, &known, &attr));
		if (known && nr_core > 1)
			TRY(add_event(resolver, qualified_name(resolver, pmu, &name), &attr, pmu,
				      resolver->text->terms));
		else if (known)
			TRY(add_as_typed(resolver, resolver->text->name, &attr, pmu));
	}
	return NULL;
}

static struct error *resolve_alias(const struct event_resolver *resolver)
{
	__cleanup_buffer struct buffer name = {}, terms = {};
	const struct event_text *text = resolver->text;

	buffer_printf(&terms, "%s,%s", text->name, text->terms ?: "");
	vector_for_each(pmu, resolver->pmus) {
		const struct perf_event_attr attr = { .type = pmu->type };
		bool only = pmu->is_core && resolver->pmus->nr_core == 1 && !text->terms;

		TRY(pmu_load(pmu));
		if (pmu_entry_find(&pmu->aliases, text->name))
			TRY(add_event(resolver,
				      only ? text->name : qualified_name(resolver, pmu, &name),
				      &attr, pmu, buffer_string(&terms)));
	}
	return NULL;
}

static struct error *resolve_pfm(const struct event_resolver *resolver)
{
	struct perf_event_attr attr = {};
	const struct pmu *owner = NULL;
	struct pfm_encoding encoding;
	bool known;

	TRY(bad_event(resolver, pfm_encode(resolver->text->name, &known, &encoding)));
	if (!known)
		return NULL;
	attr.type = encoding.type;
	attr.config = encoding.config;
	attr.config1 = encoding.config1;
	vector_for_each(pmu, resolver->pmus) {
		if (pmu->is_core && pmu->type == attr.type)
			owner = pmu;
	}
	return add_as_typed(resolver, resolver->text->name, &attr, owner);
}

static struct error *resolve_tracepoints(const struct event_resolver *resolver)
{
	__cleanup_free char *subsystem = strdup(resolver->text->name);
	__cleanup_names struct names matches = {};
	char *pattern = subsystem;
	struct error *err;

	if (!subsystem)
		return &error_no_memory;
	strsep(&pattern, ":");
	if (!pattern || strchr(pattern, ':'))
		return NULL;
	err = tracefs_match(subsystem, pattern, &matches);
	if (err)
		return error_wrap(err, "cannot look up tracepoint '%s'", resolver->text->typed);
	vector_for_each(match, &matches) {
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
		char *separator = strchr(*match, '/');
		u64 id;

		TRY(tracefs_id(*match, &id));
		attr.config = id;
		*separator = ':';
		TRY(add_as_typed(resolver, *match, &attr, NULL));
		*separator = '/';
		vector_last(resolver->list)->tracepoint = take(*match);
	}
	return NULL;
}

/* "cycles:x" is no tracepoint of a subsystem "cycles". */
static struct error *refuse_unknown_modifier(const struct event_resolver *resolver)
{
	const char *name = resolver->text->name, *colon = strchr(name, ':');
	__cleanup_free char *head = colon ? strndup(name, colon - name) : NULL;
	struct perf_event_attr attr;

	if (head && (generic_event_encode(head, &attr) || raw_event_encode(head, &attr)))
		return unknown_modifiers(colon + 1, resolver->text->typed);
	return NULL;
}

static struct error *unknown_pmu(const struct event_resolver *resolver)
{
	__cleanup_buffer struct buffer names = {};

	vector_for_each(pmu, resolver->pmus)
		buffer_printf(&names, " %s", pmu->name);
	return error_new(ERROR_USAGE,
			 "unknown PMU or event '%s' in '%s'; this machine's PMUs are:%s",
			 resolver->text->name, resolver->text->typed,
			 names.size ? buffer_string(&names) : " none");
}

struct error *event_resolve(struct event_list *list, struct pmu_list *pmus,
			    const struct event_text *text)
{
	/* The cheap and the common come first. The second reads the list of PMUs for the rest. */
	static resolver_fn *const resolvers[] = {
		resolve_software,	 resolve_pmu_terms, resolve_core,	 resolve_alias,
		refuse_unknown_modifier, resolve_pfm,	    resolve_tracepoints,
	};
	const struct event_resolver resolver = { list, pmus, text };
	size_t before = list->nr;

	array_for_each(resolve, resolvers) {
		TRY((*resolve)(&resolver));
		if (list->nr > before)
			return NULL;
	}
	if (text->terms && !strchr(text->name, ':'))
		return unknown_pmu(&resolver);
	return catalog_unknown_event(pmus, text->typed, text->name);
}
