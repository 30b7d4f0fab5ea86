#include "lib/analysis/profile/unnamed.h"

#include "lib/base/number.h"
#include "lib/symbol/display_name.h"
#include "lib/symbol/name_advice.h"

enum {
	MIN_VECTOR_SHARE = 10, /* with less than one sample in so many, vectors say nothing of it */
	MIN_ADVISED_PERCENT = 5,
};

/* What the samples say of one function. */
struct votes {
	u64 samples;
	u64 vector_samples;
	u64 lanes[NR_LANE_TYPES];
	enum insn_isa isa;
};

DEFINE_INTEGER_MAP(vote_map, struct votes);
/* By a function and its nearest named caller. */
DEFINE_INTEGER_MAP(call_map, u64);

static struct error *find_work(struct profile *profile)
{
	__cleanup(vote_map_deinit) struct vote_map all = {};

	vector_for_each(entry, &profile->entries) {
		u32 id = profile->places.items[entry->of.place].function;
		struct votes *votes;

		if (!function_is_recovered(&profile->functions.items[id]))
			continue;
		votes = vote_map_get(&all, id);
		if (!votes)
			return &error_no_memory;
		votes->samples += entry->weight.samples;
		votes->vector_samples += entry->of.isa ? entry->weight.samples : 0;
		/* A copy may be of any data. */
		if (entry->of.lanes && entry->of.computes)
			votes->lanes[entry->of.lanes] += entry->weight.samples;
		votes->isa = max(votes->isa, entry->of.isa);
	}
	hash_map_for_each(entry, &all) {
		struct function_hints *hints = &profile->functions.items[entry->key].hints;
		const struct votes *votes = &entry->value;

		if (votes->vector_samples * MIN_VECTOR_SHARE < votes->samples)
			continue;
		hints->isa = votes->isa;
		for (int type = 0; type < NR_LANE_TYPES; type++)
			hints->lanes = votes->lanes[type] > votes->lanes[hints->lanes] ?
					       type :
					       hints->lanes;
	}
	return NULL;
}

static struct error *count_calls(const struct profile *profile, const struct profile_entry *entry,
				 struct call_map *calls)
{
	u32 depth, caller = 0;
	const u32 *places = profile_stack(profile, entry, &depth);

	while (depth--) {
		u32 id = profile->places.items[places[depth]].function;
		const struct function *function = &profile->functions.items[id];
		u64 *count;

		if (function_is_named(function) && !function_is_inlined(function))
			caller = id;
		if (!caller || !function_is_recovered(function))
			continue;
		count = call_map_get(calls, (u64)id << 32 | caller);
		if (!count)
			return &error_no_memory;
		*count += entry->weight.samples;
	}
	return NULL;
}

static struct error *find_callers(struct profile *profile)
{
	__cleanup(call_map_deinit) struct call_map calls = {};

	vector_for_each(entry, &profile->entries)
		TRY(count_calls(profile, entry, &calls));
	hash_map_for_each(call, &calls) {
		struct function_hints *hints = &profile->functions.items[call->key >> 32].hints;
		u64 best_key = (call->key & ~low_bits(32)) | hints->caller;
		const u64 *best = call_map_find(&calls, best_key);

		if (!best || (compare(call->value, *best) ?: compare(best_key, call->key)) > 0)
			hints->caller = (u32)call->key;
	}
	return NULL;
}

struct error *unnamed_find_hints(struct profile *profile)
{
	vector_for_each(function, &profile->functions) {
		if (function_is_recovered(function))
			return find_work(profile) ?: find_callers(profile);
	}
	return NULL;
}

void unnamed_add_hints(struct buffer *out, const struct profile *profile,
		       const struct function *function, size_t max_name_size)
{
	const struct function_hints *hints = &function->hints;

	buffer_add_string(out, insn_isa_name(hints->isa));
	if (hints->lanes)
		buffer_printf(out, " %s", lane_type_name(hints->lanes));
	if (!hints->caller)
		return;
	buffer_add_string(out, hints->isa ? ", under " : "under ");
	name_add_short(out, profile->functions.items[hints->caller].name, max_name_size);
}

struct nameless_sum {
	const struct dso *dso;
	u64 period;
};

DEFINE_INTEGER_MAP(sum_map, struct nameless_sum);

/* A file that is missing has a warning of its own. */
static bool lacks_name(const struct function *function)
{
	if (function->dso->kind == DSO_JIT)
		return !function_is_named(function);
	return function->dso->kind == DSO_FILE && function_is_recovered(function);
}

static void keep_if_large(struct nameless_binaries *largest, struct nameless_binary binary)
{
	size_t at = largest->nr;

	largest->nr += at < ARRAY_SIZE(largest->items);
	for (; at && (compare(binary.percent, largest->items[at - 1].percent) ?:
			      strcmp(largest->items[at - 1].dso->path, binary.dso->path)) > 0;
	     at--) {
		if (at < largest->nr)
			largest->items[at] = largest->items[at - 1];
	}
	if (at < largest->nr)
		largest->items[at] = binary;
}

struct error *unnamed_find_binaries(const struct profile *profile, struct nameless_binaries *ret)
{
	__cleanup(sum_map_deinit) struct sum_map sums = {};
	u32 event = profile_main_event(profile);

	ret->nr = 0;
	vector_for_each(entry, &profile->entries) {
		const struct function *function = profile_function(profile, entry->of.place);
		const struct dso *dso = function->dso;
		struct nameless_sum *sum;

		if (entry->of.event != event || !lacks_name(function))
			continue;
		/* The processes of one compiler need the same advice. */
		sum = sum_map_get(&sums, dso->kind == DSO_JIT ?
						 hash_string(dso->naming_option ?: "") :
						 hash_string(dso->path));
		if (!sum)
			return &error_no_memory;
		sum->dso = sum->dso ?: dso;
		sum->period += entry->weight.period;
	}
	hash_map_for_each(sum, &sums) {
		double percent =
			percent_of(sum->value.period, profile->events.items[event].all.period);

		if (percent >= MIN_ADVISED_PERCENT)
			keep_if_large(ret, (struct nameless_binary){ sum->value.dso, percent });
	}
	return NULL;
}

void nameless_binary_describe(struct buffer *out, const struct nameless_binary *binary)
{
	buffer_printf(out, "%.0f%% is in %s without names; ", binary->percent,
		      binary->dso->kind == DSO_JIT ? "JIT code" : binary->dso->name);
	name_advice_add(out, binary->dso);
}
