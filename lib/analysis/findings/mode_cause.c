#include "lib/analysis/findings/mode_cause.h"

#include <fnmatch.h>

#include "arch/arch.h"
#include "lib/base/clock.h"

/* How long before a change a library may have been mapped, and still be its cause. */
#define LOADING_TIME (100 * NSEC_PER_MSEC)

void cause_search_deinit(struct cause_search *search)
{
	resolver_destroy(search->resolver);
	hint_map_deinit(&search->hints);
}

static enum fp_mode_hint hint_of(struct cause_search *search, const struct mode_onset *onset,
				 const struct map *map)
{
	enum fp_mode_hint *known = hint_map_find(&search->hints, (uintptr_t)map->dso), hint;
	const struct location *middle;

	if (known)
		return *known;
	middle = resolver_locate_address(search->resolver, onset->thread,
					 map->start + (map->end - map->start) / 2, onset->time);
	/* A short segment fills only the start of its page. */
	if (!location_code(middle).bytes.size)
		middle = resolver_locate_address(search->resolver, onset->thread, map->start,
						 onset->time);
	if (middle->dso != map->dso)
		return HINT_NONE;
	hint = search->arch->insns->fp_mode_hint(location_code(middle).bytes);
	known = hint_map_get(&search->hints, (uintptr_t)map->dso);
	if (known)
		*known = hint;
	return hint;
}

/* These are mapped last at start-up, and change the mode only for their callers. */
static bool is_runtime(const struct dso *dso)
{
	return dso->kind != DSO_FILE ||
	       !fnmatch("@(ld-*|lib@(c|m|mvec|dl|rt|pthread|gcc_s|stdc++)@(.so|-2.)*)", dso->name,
			FNM_EXTMATCH);
}

/* A runtime works for its caller, and the program is the first file that a process maps. */
static const struct dso *running_binary(const struct mode_onset *onset)
{
	const struct dso *dso = onset->location->dso;

	if (!is_runtime(dso))
		return dso;
	for (const struct map *map = onset->thread->newest_map; map; map = map->previous) {
		if (!is_runtime(map->dso))
			dso = map->dso;
	}
	return dso;
}

struct mode_cause mode_cause_find(struct cause_search *search, const struct mode_onset *onset)
{
	bool fast_math = (onset->mode & FP_MODE_FTZ) && (onset->mode & FP_MODE_DAZ);
	struct mode_cause cause = { .dso = running_binary(onset) };

	for (const struct map *map = onset->thread->newest_map; map; map = map->previous) {
		bool loaded_later = onset->seen_before && map->time > onset->first_seen;
		enum fp_mode_hint hint;

		if (map->time + LOADING_TIME < onset->last_seen_before)
			break;
		if (is_runtime(map->dso))
			continue;
		hint = hint_of(search, onset, map);
		if (hint == HINT_FAST_MATH && !fast_math)
			hint = HINT_WRITES_CONTROL;
		if (hint > cause.hint || (loaded_later && !cause.was_mapped))
			cause = (struct mode_cause){ map->dso, hint, .was_mapped = true };
	}
	return cause;
}
