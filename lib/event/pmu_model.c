#include "lib/event/pmu_model.h"

#include "arch/host.h"
#include "lib/perf/generic_events.h"

const struct pmu_model *pmu_model_find(const char *name)
{
	for (const struct pmu_model *const *model = host_pmu.models; *model; model++) {
		array_for_each(spelling, (*model)->names) {
			if (*spelling && !strcasecmp(name, *spelling))
				return *model;
		}
	}
	return NULL;
}

const struct pmu_model *pmu_model_recognise(const struct pmu *pmu, const char *caps_name)
{
	for (const struct pmu_model *const *model = host_pmu.models; *model; model++) {
		if ((*model)->recognise(pmu, caps_name))
			return *model;
	}
	return NULL;
}

void pmu_model_names(const char *separator, struct buffer *out)
{
	for (const struct pmu_model *const *model = host_pmu.models; *model; model++)
		buffer_printf(out, "%s%s", model == host_pmu.models ? "" : separator,
			      (*model)->names[0]);
}

struct error *pmu_model_translate(const struct event *event, struct perf_event_attr *ret)
{
	const struct pmu_model *model = event_model(event);

	*ret = event->attr.perf;
	ret->type = PERF_TYPE_RAW;
	if (event->attr.perf.type == event->pmu->type)
		return NULL;
	for (const struct model_event *known = model->generic_events; known->name; known++) {
		if (generic_event_is(&event->attr.perf, known->name)) {
			ret->config = known->config;
			ret->config1 = known->config1;
			return NULL;
		}
	}
	return error_new(ERROR_OTHER,
			 "event '%s' is not available on %s; see 'xperf list --pmu=%s'",
			 event->name, model->title, model->names[0]);
}

static struct error *refuse_group(struct error *err, const struct event *group, size_t count)
{
	__cleanup_buffer struct buffer names = {};

	for (size_t i = 0; i < count; i++)
		buffer_printf(&names, "%s%s", i ? "," : "", group[i].name);
	return error_wrap(err, "group '{%s}' cannot be scheduled", buffer_string(&names));
}

struct error *pmu_model_check(const struct event *group, size_t count)
{
	__cleanup_free struct perf_event_attr *attrs = calloc(count, sizeof(*attrs));
	const struct pmu_model *model = NULL;
	size_t nr_attrs = 0;
	struct error *err;

	if (!attrs)
		return &error_no_memory;
	for (const struct event *event = group; event < group + count; event++) {
		if (!event_model(event))
			continue;
		model = event_model(event);
		TRY(pmu_model_translate(event, &attrs[nr_attrs]));
		err = model->check(&attrs[nr_attrs++]);
		if (err)
			return error_wrap(err, "bad %s event '%s'", model->title, event->name);
	}
	err = nr_attrs > 1 && model->check_group ? model->check_group(attrs, nr_attrs) : NULL;
	return err ? refuse_group(err, group, count) : NULL;
}
