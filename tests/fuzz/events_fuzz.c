/* perf's -e syntax, on this machine and on each PMU that xperf can explain. Nothing is opened. */
#include "lib/event/explain.h"
#include "lib/event/pmu_model.h"
#include "tests/fuzz/fuzz.h"

struct error *__wrap_catalog_unknown_event(struct pmu_list *pmus, const char *typed,
					   const char *name);

/* The search for the nearest of thousands of names would take nearly all the time. */
struct error *__wrap_catalog_unknown_event(struct pmu_list *pmus __maybe_unused, const char *typed,
					   const char *name)
{
	return error_new(ERROR_USAGE, "unknown event '%s' in '%s'", name, typed);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct pmu_list machines[3];
	__cleanup_free char *text = strndup((const char *)data, size);

	if (!machines[1].loaded) {
		require(succeeds(pmu_list_imitate(&machines[1], pmu_model_find("tremont"))));
		require(succeeds(pmu_list_imitate(&machines[2], pmu_model_find("p4"))));
	}
	array_for_each(pmus, machines) {
		__cleanup_event_list struct event_list events = {};
		__cleanup_buffer struct buffer out = {};

		if (succeeds(event_list_parse(&events, pmus, text)))
			succeeds(explain_events(&events, &out));
	}
	return 0;
}
