/* libpfm4 has its own copy of the kernel's header, so this file cannot include attr.h. */
#include "lib/event/pfm.h"

#include <perfmon/pfmlib_perf_event.h>

#include "lib/base/buffer.h"

void pfm_imitate(const char *pfm_pmu)
{
	/* The library has no other way to be told. */
	setenv("LIBPFM_FORCE_PMU", pfm_pmu, true);
}

struct error *pfm_encode(const char *name, bool *ret_known, struct pfm_encoding *ret)
{
	struct perf_event_attr attr = {};
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };
	pfm_err_t status;

	*ret_known = false;
	if (pfm_initialize() != PFM_SUCCESS)
		return NULL;
	status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
	if (status == PFM_ERR_NOTFOUND || status == PFM_ERR_INVAL)
		return NULL;
	*ret_known = true;
	if (status != PFM_SUCCESS)
		return error_new(ERROR_USAGE, "libpfm4 says: %s; see 'xperf list %.*s'",
				 pfm_strerror(status), (int)strcspn(name, ":."), name);
	if (attr.exclude_user || attr.exclude_kernel)
		return error_new(ERROR_USAGE,
				 "put the modifier u or k at its end, as in EVENT:UMASK:u");
	*ret = (struct pfm_encoding){ attr.type, attr.config, attr.config1 };
	return NULL;
}

static void visit_event(int index, pfm_event_fn *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	__cleanup_buffer struct buffer name = {};

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		name.size = 0;
		buffer_printf(&name, "%s.%s", event.name, mask.name);
		visit(buffer_string(&name), mask.desc, context);
	}
	if (!name.size)
		visit(event.name, event.desc, context);
}

void pfm_for_each_event(pfm_event_fn *visit, void *context)
{
	pfm_pmu_t id;

	if (pfm_initialize() != PFM_SUCCESS)
		return;
	pfm_for_all_pmus(id)
	{
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
			visit_event(index, visit, context);
	}
}
