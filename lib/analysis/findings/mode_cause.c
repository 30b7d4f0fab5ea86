#include "lib/analysis/findings/mode_cause.h"

#include <fnmatch.h>

#include "arch/arch.h"
#include "lib/base/clock.h"
#include "lib/session/session.h"

/* How long before a change a library may have been mapped, and still be its cause. */
#define LOADING_TIME (100 * NSEC_PER_MSEC)

enum {
	MAX_STARTUP_CODE_SIZE = 48
};

void cause_search_deinit(struct cause_search *search)
{
	resolver_destroy(search->resolver);
	hint_map_deinit(&search->hints);
}

static struct error *stop_at_call(const struct code_reference *reference, void *target)
{
	return reference->is_call && reference->target == *(u64 *)target ? &session_stop : NULL;
}

/*
 * The constructor that -ffast-math links in has the same instructions as a program's own
 * function would. Where it has lost its name, it still differs in that nothing calls it.
 */
static bool is_startup_code(const struct arch *arch, const struct location *location)
{
	const struct symbol *function = location_function(location);
	const struct code code = location_code(location);
	const struct linked_code linked = { code.bytes, code.address, false, code.is_32bit };
	u64 start = function ? function->start : 0;

	if (!function || !function->is_unnamed)
		return function && !fnmatch("set_fast_math*", function->name, 0);
	return function->end - start <= MAX_STARTUP_CODE_SIZE &&
	       !arch->insns->visit_references(&linked, stop_at_call, &start);
}

/* A bit for each enum fp_mode_hint in the code that holds @inside. */
static unsigned int scan_code(const struct arch *arch, const struct location *inside)
{
	const struct code code = location_code(inside);
	unsigned int hints = 0;
	bool flushes;

	for (size_t at = 0;
	     (at = arch->insns->find_mode_change(code.bytes, at, &flushes)) < code.bytes.size;
	     at++) {
		if (!flushes)
			hints |= BIT(HINT_WRITES_CONTROL);
		else if (is_startup_code(arch, location_at(inside, code.address + at)))
			hints |= BIT(HINT_FAST_MATH);
		else
			hints |= BIT(HINT_FLUSHES) | BIT(HINT_WRITES_CONTROL);
	}
	return hints;
}

static unsigned int hints_of(struct cause_search *search, const struct mode_onset *onset,
			     const struct map *map)
{
	unsigned int *known = hint_map_find(&search->hints, (uintptr_t)map->dso), hints;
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
		return 0;
	hints = scan_code(search->arch, middle);
	known = hint_map_get(&search->hints, (uintptr_t)map->dso);
	if (known)
		*known = hints;
	return hints;
}

/* These are mapped last at start-up, and change the mode only for their callers. */
static bool is_runtime(const struct dso *dso)
{
	return dso->kind != DSO_FILE ||
	       !fnmatch("@(ld-*|lib@(c|m|mvec|dl|rt|pthread|gcc_s|stdc++|gfortran)@(.so|-2.)*)",
			dso->name, FNM_EXTMATCH);
}

/* It is the first file that a process maps. */
static const struct dso *program_of(const struct mode_onset *onset)
{
	const struct dso *dso = onset->location->dso;

	for (const struct map *map = onset->thread->newest_map; map; map = map->previous) {
		if (!is_runtime(map->dso))
			dso = map->dso;
	}
	return dso;
}

/* The best evidence that the binary of @map has for the change. */
static enum fp_mode_hint hint_for(struct cause_search *search, const struct mode_onset *onset,
				  const struct map *map, bool is_at_work)
{
	const unsigned int both = FP_MODE_FTZ | FP_MODE_DAZ;
	const bool flushes = (onset->mode & both) == both;
	const bool is_recent = map->time + LOADING_TIME >= onset->last_seen_before;
	const bool was_just_loaded =
		is_recent && onset->seen_before && map->time > onset->first_seen;
	const unsigned int hints = is_runtime(map->dso) ? 0 : hints_of(search, onset, map);

	if (hints & BIT(HINT_FAST_MATH) && flushes && is_recent)
		return HINT_FAST_MATH;
	if (hints & BIT(HINT_FLUSHES) && flushes)
		return HINT_FLUSHES;
	/* Many libraries save and restore the mode, so that alone says little. */
	if (hints & BIT(HINT_WRITES_CONTROL) && (is_at_work || was_just_loaded))
		return HINT_WRITES_CONTROL;
	return HINT_NONE;
}

struct mode_cause mode_cause_find(struct cause_search *search, const struct mode_onset *onset)
{
	const struct dso *program = program_of(onset), *running = onset->location->dso;
	struct mode_cause cause = { .dso = is_runtime(running) ? program : running };

	for (const struct map *map = onset->thread->newest_map; map; map = map->previous) {
		bool is_at_work = map->dso == program || map->dso == running;
		enum fp_mode_hint hint = hint_for(search, onset, map, is_at_work);

		if (hint > cause.hint || (hint && hint == cause.hint && map->dso == program))
			cause = (struct mode_cause){ map->dso, hint, map->dso == program };
	}
	return cause;
}
