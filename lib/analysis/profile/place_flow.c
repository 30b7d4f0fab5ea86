/* For the sort keys that go by the code around a place: its loop, and its likely culprit. */
#include "lib/analysis/loops/flow_graph.h"
#include "lib/analysis/profile/places.h"

struct flow_namer {
	struct profile *profile;
	struct flow_graph graph;
	struct buffer text;
};

static void flow_namer_deinit(struct flow_namer *namer)
{
	flow_graph_deinit(&namer->graph);
	buffer_deinit(&namer->text);
}

/* What comes before its operands; "-" if the code is not at hand. */
static struct error *name_insn(struct flow_namer *namer, u64 address, const char **ret)
{
	struct intern_table *names = &namer->profile->names;
	struct insn insn;
	u32 id;

	namer->text.size = 0;
	if (flow_decode(&namer->graph, address, &insn))
		namer->graph.arch->insns->name(&insn, &namer->text);
	TRY(intern_string(names, namer->text.size ? buffer_string(&namer->text) : "-", &id));
	*ret = interned_string(names, id);
	return NULL;
}

static struct error *describe(struct flow_namer *namer, const struct location *location,
			      struct place_flow *ret)
{
	const struct flow_graph *graph = &namer->graph;
	const u32 loop = flow_loop_at(graph, location->address);

	if (loop) {
		ret->loop = flow_loop_address(graph, loop);
		ret->loop_line = flow_loop_line(graph, loop);
	}
	TRY(name_insn(namer, location->address, &ret->insn));
	return name_insn(namer, flow_culprit(graph, location->address), &ret->culprit);
}

static int compare_functions(const struct location *a, const struct location *b)
{
	return compare((uintptr_t)a->dso, (uintptr_t)b->dso) ?:
		       compare((uintptr_t)location_extent(a), (uintptr_t)location_extent(b));
}

static int compare_places(const void *left, const void *right)
{
	const struct place *const *a = left, *const *b = right;

	return compare_functions((*a)->location, (*b)->location);
}

struct error *places_follow_flow(struct profile *profile, const struct arch *arch)
{
	__cleanup(flow_namer_deinit) struct flow_namer namer = { .profile = profile };
	__cleanup_free const struct place **sorted = calloc(profile->places.nr, sizeof(*sorted));
	size_t nr = 0;

	if (!sorted)
		return &error_no_memory;
	TRY(vector_extend(&profile->flows, profile->places.nr));
	vector_for_each(place, &profile->places) {
		if (place->location)
			sorted[nr++] = place;
	}
	qsort(sorted, nr, sizeof(*sorted), compare_places);
	for (size_t i = 0; i < nr; i++) {
		const struct location *location = sorted[i]->location;

		if (!i || !location_extent(location) ||
		    compare_functions(location, sorted[i - 1]->location)) {
			flow_graph_deinit(&namer.graph);
			TRY(flow_graph_init(&namer.graph, arch, location));
		}
		TRY(describe(&namer, location,
			     &profile->flows.items[sorted[i] - profile->places.items]));
	}
	return NULL;
}
