#include "lib/analysis/profile/comparison.h"

#include "lib/analysis/profile/fingerprint.h"
#include "lib/base/number.h"

/* Of either profile. Below it, a function may be missing from the other by chance. */
static const double MIN_LEFTOVER_PERCENT = 1;

struct pairing {
	struct comparison *comparison;
	struct intern_table keys;
	struct buffer key;
	/* For each function of a profile, its index in the comparison from 1; or 0. */
	u32 *numbers[NR_SIDES];
};

static void pairing_deinit(struct pairing *pairing)
{
	intern_table_deinit(&pairing->keys);
	buffer_deinit(&pairing->key);
	array_for_each(numbers, pairing->numbers)
		free(*numbers);
}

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

static const struct arch *arch_of(const struct profile *profile)
{
	return session_arch(profile->inputs.items[0].session);
}

/* Functions with equal keys are one. JIT code is known by no process or address. */
static void add_key(struct buffer *key, const struct profile *profile, const struct place *place)
{
	const struct function *function = &profile->functions.items[place->function];
	const char *name = profile_label(profile, function);

	if (function->dso->kind == DSO_JIT && function_is_recovered(function)) {
		buffer_add_u64(key, function_fingerprint(arch_of(profile), place->location));
	} else if (function->dso->kind == DSO_JIT) {
		buffer_add_string(key, function->symbol ? name : "");
	} else if (function_is_recovered(function)) {
		buffer_add_u64(key, (uintptr_t)function->symbol);
	} else {
		buffer_add(key, name, strlen(name) + 1);
		buffer_add_string(key, function->dso->name);
	}
}

static struct error *number_function(struct pairing *pairing, const struct profile *profile,
				     const struct place *place, u32 *ret)
{
	pairing->key.size = 0;
	add_key(&pairing->key, profile, place);
	TRY(intern(&pairing->keys, buffer_string(&pairing->key), pairing->key.size, ret));
	++*ret;
	return buffer_error(&pairing->key) ?: vector_extend(pairing->comparison, *ret);
}

static struct error *add_side(struct pairing *pairing, int n)
{
	struct comparison *comparison = pairing->comparison;
	const struct profile *profile = comparison->profiles[n];

	pairing->numbers[n] = calloc(profile->functions.nr + 1, sizeof(u32));
	if (!pairing->numbers[n])
		return &error_no_memory;
	vector_for_each(entry, &profile->entries) {
		const struct place *place = &profile->places.items[entry->of.place];
		const struct function *function = &profile->functions.items[place->function];
		u32 *number = &pairing->numbers[n][place->function];
		struct function_side *side;

		if (&profile->events.items[entry->of.event] != comparison->events[n])
			continue;
		if (!*number)
			TRY(number_function(pairing, profile, place, number));
		side = &comparison->items[*number - 1].sides[n];
		side->name = function->symbol ? function->name : profile_label(profile, function);
		side->dso = function->dso->name;
		side->place = place;
		weight_add(&side->weight, entry->weight);
		side->widths.samples[entry->of.width] += entry->weight.samples;
		side->findings |= place->findings;
	}
	return NULL;
}

/* What a function that is on side @n alone may find its partner by; 0 if by nothing. */
typedef u64 clue_fn(const struct comparison *comparison, int n, const struct function_side *side);

static bool has_binary(const struct profile *profile, const struct dso *dso)
{
	vector_for_each(function, &profile->functions) {
		if (function->dso == dso)
			return true;
	}
	return false;
}

/* In one and the same file, other addresses are other functions. */
static bool is_of_own_build(const struct comparison *comparison, int n,
			    const struct function_side *side)
{
	const struct profile *profile = comparison->profiles[n];

	return function_is_recovered(&profile->functions.items[side->place->function]) &&
	       !has_binary(comparison->profiles[!n], side->place->location->dso);
}

static u64 same_code(const struct comparison *comparison, int n, const struct function_side *side)
{
	return is_of_own_build(comparison, n, side) ?
		       function_fingerprint(arch_of(comparison->profiles[n]),
					    side->place->location) :
		       0;
}

static u64 same_name(const struct comparison *comparison __maybe_unused, int n __maybe_unused,
		     const struct function_side *side)
{
	return hash_string(side->name);
}

/* A higher level of optimization makes copies, such as "dot.constprop.0". */
static u64 same_original(const struct comparison *comparison __maybe_unused, int n __maybe_unused,
			 const struct function_side *side)
{
	return hash_bytes(side->name, name_original_size(side->name));
}

/* The function that was edited has moved too, but all the others have been paired. */
static u64 last_of_binary(const struct comparison *comparison, int n,
			  const struct function_side *side)
{
	double percent = percent_of(side->weight.period, comparison->events[n]->all.period);

	if (percent < MIN_LEFTOVER_PERCENT || !is_of_own_build(comparison, n, side))
		return 0;
	return hash_string(side->place->location->dso->kind == DSO_JIT ? "[JIT]" : side->dso);
}

struct suitors {
	size_t nr[NR_SIDES];
	struct compared_function *last[NR_SIDES];
};

DEFINE_INTEGER_MAP(suitor_map, struct suitors);

/* Pairs two functions if no other has their clue. */
static struct error *pair_by(struct comparison *comparison, clue_fn *find_clue)
{
	__cleanup(suitor_map_deinit) struct suitor_map by_clue = {};

	vector_for_each(function, comparison) {
		int n = !function->sides[0].dso;
		u64 clue =
			function->sides[!n].dso ? 0 : find_clue(comparison, n, &function->sides[n]);
		struct suitors *suitors;

		if (!clue)
			continue;
		suitors = suitor_map_get(&by_clue, clue);
		if (!suitors)
			return &error_no_memory;
		suitors->nr[n]++;
		suitors->last[n] = function;
	}
	hash_map_for_each(entry, &by_clue) {
		struct compared_function *a = entry->value.last[0], *b = entry->value.last[1];

		if (entry->value.nr[0] != 1 || entry->value.nr[1] != 1)
			continue;
		a->sides[1] = b->sides[1];
		b->sides[0] = a->sides[0];
		b->is_twin = true;
	}
	return NULL;
}

static struct error *find_partners(const struct pairing *pairing, int n)
{
	struct comparison *comparison = pairing->comparison;

	vector_for_each(place, &comparison->profiles[n]->places) {
		u32 number = pairing->numbers[n][place->function];
		struct function_side *partner;

		if (!number || !comparison->items[number - 1].sides[!n].place)
			continue;
		partner =
			partners_get(&comparison->partners[n], function_key_at(place->location, 0));
		if (!partner)
			return &error_no_memory;
		*partner = comparison->items[number - 1].sides[!n];
	}
	return NULL;
}

static void drop_twins(struct comparison *comparison)
{
	size_t kept = 0;

	vector_for_each(function, comparison) {
		if (!function->is_twin)
			comparison->items[kept++] = *function;
	}
	comparison->nr = kept;
}

static int compare_names(const struct compared_function *a, const struct compared_function *b)
{
	return strcmp(compared_name(a), compared_name(b)) ?:
							    strcmp(a->sides[0].dso ?: a->sides[1].dso,
				   b->sides[0].dso ?: b->sides[1].dso);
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
	static clue_fn *const clues[] = { same_code, same_name, same_original, last_of_binary };
	__cleanup(pairing_deinit) struct pairing pairing = { .comparison = comparison };

	*comparison = (struct comparison){ .profiles = { a, b } };
	TRY(pair_events(comparison));
	for (int n = 0; n < NR_SIDES; n++)
		TRY(add_side(&pairing, n));
	array_for_each(clue, clues)
		TRY(pair_by(comparison, *clue));
	for (int n = 0; n < NR_SIDES; n++)
		TRY(find_partners(&pairing, n));
	drop_twins(comparison);
	vector_sort(comparison, compare_changes);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	vector_deinit(comparison);
	array_for_each(partners, comparison->partners)
		partners_deinit(partners);
}

const struct function_side *compared_partner(const struct comparison *comparison, int side,
					     const struct finding *finding)
{
	return partners_find(&comparison->partners[side], finding_function_key(finding));
}

/* Threads are first seen anywhere, and a function may have no samples of the compared event. */
bool compared_findings_match(const struct comparison *comparison, int side,
			     const struct finding *finding, const struct finding *other)
{
	const struct function_side *partner;

	if (finding->kind != other->kind || finding->is_note != other->is_note)
		return false;
	if (finding_kinds[finding->kind]->scope == SCOPE_THREADS)
		return finding->variant == other->variant;
	if (finding_kinds[finding->kind]->scope == SCOPE_BINARY &&
	    !strcmp(finding->dso, other->dso))
		return true;
	if (!strcmp(finding->sym, other->sym))
		return true;
	partner = compared_partner(comparison, side, finding);
	return partner && partner->place->location->dso == other->home &&
	       function_of(partner->place->location) == other->function;
}

bool compared_finding_is_shared(const struct comparison *comparison, int side,
				const struct finding *finding)
{
	vector_for_each(other, &comparison->profiles[!side]->findings) {
		if (compared_findings_match(comparison, side, finding, other))
			return true;
	}
	return false;
}
