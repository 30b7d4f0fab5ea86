#include "lib/analysis/profile/comparison.h"

static bool count_the_same(const struct event_attr *a, const struct event_attr *b)
{
	return (event_attr_is_clock(a) && event_attr_is_clock(b)) ||
	       (a->perf.type == b->perf.type && a->perf.config == b->perf.config);
}

static struct error *pair_events(struct comparison *comparison)
{
	const struct profile *a = comparison->profiles[0], *b = comparison->profiles[1];
	const struct profile_event *wanted = &a->events.items[profile_main_event(a)];
	const struct profile_event *found = NULL;

	vector_for_each(event, &b->events) {
		if (!strcmp(event->name, wanted->name)) {
			found = event;
			break;
		}
		if (!found && count_the_same(event->attr, wanted->attr))
			found = event;
	}
	if (!found)
		return error_new(
			ERROR_OTHER,
			"cannot compare '%s' in '%s' with '%s' in '%s'; record both with the same -e",
			wanted->name, a->inputs.items[0].recording->name,
			b->events.items[profile_main_event(b)].name,
			b->inputs.items[0].recording->name);
	comparison->events[0] = wanted;
	comparison->events[1] = found;
	return NULL;
}

static struct error *add_side(struct comparison *comparison, struct intern_table *keys, int n)
{
	const struct profile *profile = comparison->profiles[n];
	__cleanup_buffer struct buffer key = {};

	vector_for_each(entry, &profile->entries) {
		const struct function *function = profile_function(profile, entry->of.place);
		const char *name = profile_label(profile, function);
		struct function_side *side;
		u32 id;

		if (&profile->events.items[entry->of.event] != comparison->events[n])
			continue;
		key.size = 0;
		buffer_add(&key, name, strlen(name) + 1);
		buffer_add_string(&key, function->dso->name);
		TRY(intern(keys, key.data, key.size, &id));
		if (id == comparison->nr)
			TRY(vector_append(comparison, (struct compared_function){ .name = name }));
		side = &comparison->items[id].sides[n];
		side->dso = function->dso->name;
		weight_add(&side->weight, entry->weight);
		side->widths.samples[entry->of.width] += entry->weight.samples;
		side->findings |= profile->places.items[entry->of.place].findings;
	}
	return buffer_error(&key);
}

static bool is_paired(const struct compared_function *function)
{
	return function->sides[0].dso && function->sides[1].dso;
}

static int compare_dsos(const struct compared_function *a, const struct compared_function *b)
{
	return strcmp(a->sides[0].dso ?: a->sides[1].dso, b->sides[0].dso ?: b->sides[1].dso);
}

/* Leaves the functions that lack a partner next to their namesakes, those of side 0 first. */
static int compare_names(const void *left, const void *right)
{
	const struct compared_function *a = left, *b = right;

	return compare(is_paired(a), is_paired(b))		   ?:
		       strcmp(a->name, b->name)			   ?:
		       compare(!a->sides[0].dso, !b->sides[0].dso) ?:
								     compare_dsos(a, b);
}

static void pair_namesakes(struct comparison *comparison)
{
	struct compared_function *items = comparison->items;
	size_t kept = 0, end;

	vector_sort(comparison, compare_names);
	for (size_t at = 0; at < comparison->nr; at = end) {
		for (end = at + 1; end < comparison->nr && !is_paired(&items[end]) &&
				   !strcmp(items[end].name, items[at].name);)
			end++;
		if (end == at + 2 && items[at].sides[0].dso && items[at + 1].sides[1].dso) {
			items[at + 1].sides[0] = items[at].sides[0];
			at++;
		}
		while (at < end)
			items[kept++] = items[at++];
	}
	comparison->nr = kept;
}

static int compare_changes(const void *left, const void *right)
{
	const struct compared_function *a = left, *b = right;

	return compare(compared_distance(b), compared_distance(a))		     ?:
		       compare(b->sides[1].weight.period, a->sides[1].weight.period) ?:
		       compare_names(a, b);
}

struct error *comparison_init(struct comparison *comparison, const struct profile *a,
			      const struct profile *b)
{
	__cleanup_intern struct intern_table keys = {};

	*comparison = (struct comparison){ .profiles = { a, b } };
	TRY(pair_events(comparison));
	for (int n = 0; n < NR_SIDES; n++)
		TRY(add_side(comparison, &keys, n));
	pair_namesakes(comparison);
	vector_sort(comparison, compare_changes);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	vector_deinit(comparison);
}

bool compared_finding_is_shared(const struct comparison *comparison, int side,
				const struct finding *finding)
{
	vector_for_each(other, &comparison->profiles[!side]->findings) {
		if (other->kind == finding->kind && !strcmp(other->sym, finding->sym))
			return true;
	}
	return false;
}
