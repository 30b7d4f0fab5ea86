#include "lib/analysis/findings/fp_mode.h"

#include <fnmatch.h>

#include "lib/analysis/findings/symptom.h"
#include "lib/symbol/resolver.h"

/* How long before a change a library may have been mapped, and still be its cause. */
#define LOADING_TIME (100 * NSEC_PER_MSEC)

void fp_modes_deinit(struct fp_modes *modes)
{
	mode_span_map_deinit(&modes->spans);
}

void fp_mode_format(unsigned int mode, struct buffer *out)
{
	static const char *const roundings[] = { NULL, "rounding down", "rounding up",
						 "rounding toward zero" };
	const char *const parts[] = { mode & FP_MODE_FTZ ? "FTZ" : NULL,
				      mode & FP_MODE_DAZ ? "DAZ" : NULL,
				      roundings[mode & FP_MODE_ROUNDING] };
	const char *separator = "";

	array_for_each(part, parts) {
		if (*part) {
			buffer_printf(out, "%s%s", separator, *part);
			separator = ", ";
		}
	}
}

void exceptions_format(const struct arch *arch, u32 flags, struct buffer *out)
{
	const char *const *names = arch->insns->exception_names, *separator = "";

	for (unsigned int bit = 0; names[bit]; bit++) {
		if (flags & BIT(bit)) {
			buffer_printf(out, "%s%s", separator, names[bit]);
			separator = ", ";
		}
	}
}

static u64 span_key(s32 tid, u32 event, unsigned int mode)
{
	return (u64)(u32)tid << 32 | (event * NR_FP_MODES + mode);
}

static void look_for_work(struct mode_span *span, const struct arch *arch,
			  const struct session_sample *sample, const struct insn_window *window)
{
	insn_window_for_each(nearby, window)
	{
		if (!insn_is_float_arithmetic(&nearby->insn))
			continue;
		evidence_take(arch, FINDING_FP_MODE, nearby, &sample->sample, &span->evidence);
		if (span->evidence.nr_operands) {
			span->work = sample->location;
			return;
		}
	}
}

struct error *fp_modes_add(struct fp_modes *modes, const struct arch *arch,
			   const struct session_sample *sample, const struct insn_window *window)
{
	unsigned int mode = arch->insns->fp_mode(sample->sample.fp_control);
	struct mode_span *span;

	/* So that a thread's first sample tells when the program itself was running. */
	if (!mode && !strncmp(sample->location->dso->name, "ld-", 3))
		return NULL;
	span = mode_span_map_get(&modes->spans,
				 span_key(sample->sample.tid, sample->event->index, mode));
	if (!span)
		return &error_no_memory;
	if (!span->samples)
		*span = (struct mode_span){ .event = sample->event->index,
					    .mode = mode,
					    .control = sample->sample.fp_control,
					    .first_time = sample->sample.time,
					    .thread = sample->thread,
					    .location = sample->location };
	span->samples++;
	span->last_time = sample->sample.time;
	if (mode && !span->work)
		look_for_work(span, arch, sample, window);
	return NULL;
}

struct error *fp_modes_merge(struct fp_modes *into, const struct fp_modes *from)
{
	hash_map_for_each(entry, &from->spans) {
		struct mode_span *span = mode_span_map_get(&into->spans, entry->key), old;
		const struct mode_span *witness = &entry->value;

		if (!span)
			return &error_no_memory;
		old = *span;
		if (!old.samples || entry->value.first_time < old.first_time)
			*span = entry->value;
		span->samples = old.samples + entry->value.samples;
		span->last_time = max(old.last_time, entry->value.last_time);
		if (old.work && (!witness->work || old.evidence.time < witness->evidence.time))
			witness = &old;
		span->work = witness->work;
		span->evidence = witness->evidence;
	}
	return NULL;
}

/* What else is known of the thread of a span. */
struct history {
	u64 samples;
	bool seen_before;
	u64 first_seen;
	u64 last_seen_before;
};

static struct history history_of(const struct fp_modes *modes, const struct mode_span *span)
{
	struct history history = { .first_seen = span->first_time };

	for (unsigned int mode = 0; mode < NR_FP_MODES; mode++) {
		const struct mode_span *other = mode_span_map_find(
			&modes->spans, span_key(span->thread->tid, span->event, mode));

		history.samples += other ? other->samples : 0;
		if (!other || other->first_time >= span->first_time)
			continue;
		history.seen_before = true;
		history.first_seen = min(history.first_seen, other->first_time);
		history.last_seen_before =
			max(history.last_seen_before, min(other->last_time, span->first_time));
	}
	return history;
}

DEFINE_INTEGER_MAP(hint_map, enum fp_mode_hint);

struct inquiry {
	const struct arch *arch;
	struct resolver *resolver;
	struct hint_map hints; /* by dso */
};

static void inquiry_deinit(struct inquiry *inquiry)
{
	resolver_destroy(inquiry->resolver);
	hint_map_deinit(&inquiry->hints);
}

static enum fp_mode_hint hint_of(struct inquiry *inquiry, const struct mode_span *span,
				 const struct map *map)
{
	enum fp_mode_hint *known = hint_map_find(&inquiry->hints, (uintptr_t)map->dso), hint;
	const struct location *middle;

	if (known)
		return *known;
	middle =
		resolver_locate_address(inquiry->resolver, span->thread,
					map->start + (map->end - map->start) / 2, span->first_time);
	/* A short segment fills only the start of its page. */
	if (!location_code(middle).bytes.size)
		middle = resolver_locate_address(inquiry->resolver, span->thread, map->start,
						 span->first_time);
	if (middle->dso != map->dso)
		return HINT_NONE;
	hint = inquiry->arch->insns->fp_mode_hint(location_code(middle).bytes);
	known = hint_map_get(&inquiry->hints, (uintptr_t)map->dso);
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
static const struct dso *running_binary(const struct mode_span *span)
{
	const struct dso *dso = span->location->dso;

	if (!is_runtime(dso))
		return dso;
	for (const struct map *map = span->thread->newest_map; map; map = map->previous) {
		if (!is_runtime(map->dso))
			dso = map->dso;
	}
	return dso;
}

/*
 * Of the files that were mapped shortly before the change, the last with code
 * that could have made it; else the last to be loaded into the running program.
 */
static void find_cause(struct inquiry *inquiry, const struct history *history,
		       struct mode_change *change)
{
	const struct mode_span *span = &change->first;
	bool fast_math = (span->mode & FP_MODE_FTZ) && (span->mode & FP_MODE_DAZ);

	change->cause = running_binary(span);
	for (const struct map *map = span->thread->newest_map; map; map = map->previous) {
		bool loaded_later = history->seen_before && map->time > history->first_seen;
		enum fp_mode_hint hint;

		if (map->time + LOADING_TIME < history->last_seen_before)
			break;
		if (is_runtime(map->dso))
			continue;
		hint = hint_of(inquiry, span, map);
		if (hint == HINT_FAST_MATH && !fast_math)
			hint = HINT_WRITES_CONTROL;
		if (hint > change->hint || (loaded_later && !change->cause_was_mapped)) {
			change->cause = map->dso;
			change->hint = hint;
			change->cause_was_mapped = true;
		}
	}
}

/* By event, process and mode; then the first thread first. */
static int compare_spans(const void *left, const void *right)
{
	const struct mode_span *a = left, *b = right;

	return compare(a->event, b->event)		       ?:
		       compare(a->thread->pid, b->thread->pid) ?:
		       compare(a->mode, b->mode)	       ?:
		       compare(a->first_time, b->first_time)   ?:
		       compare(a->thread->tid, b->thread->tid);
}

/* Forked children inherit the mode, as threads do. */
static struct error *add_change(struct mode_changes *changes, const struct mode_change *change)
{
	vector_for_each(same, changes) {
		if (same->first.event == change->first.event &&
		    same->first.mode == change->first.mode && same->cause == change->cause) {
			same->first.samples += change->first.samples;
			same->out_of += change->out_of;
			same->nr_threads += change->nr_threads;
			return NULL;
		}
	}
	return vector_append(changes, *change);
}

static u32 count_threads(const struct fp_modes *modes, const struct mode_span *spans, size_t nr)
{
	u32 count = 0;

	for (size_t i = 0; i < nr; i++)
		count += !history_of(modes, &spans[i]).seen_before;
	return count;
}

/* For the sorted spans of one process and one event. */
static struct error *conclude_process(struct inquiry *inquiry, const struct fp_modes *modes,
				      const struct mode_span *spans, size_t nr,
				      struct mode_changes *ret)
{
	u32 nr_threads = count_threads(modes, spans, nr);

	for (size_t i = 0; i < nr;) {
		struct history history = history_of(modes, &spans[i]);
		struct mode_change change = { .first = spans[i],
					      .seen_before = history.seen_before };

		for (change.first.samples = 0; i < nr && spans[i].mode == change.first.mode; i++) {
			change.first.samples += spans[i].samples;
			change.out_of += history_of(modes, &spans[i]).samples;
			change.nr_threads++;
		}
		if (!change.first.mode)
			continue;
		change.nr_other_threads = nr_threads - min(change.nr_threads, nr_threads);
		find_cause(inquiry, &history, &change);
		TRY(add_change(ret, &change));
	}
	return NULL;
}

struct error *fp_modes_conclude(const struct fp_modes *modes, const struct arch *arch,
				struct machine *machine, struct mode_changes *ret)
{
	__cleanup(inquiry_deinit) struct inquiry inquiry = { .arch = arch };
	__cleanup_free struct mode_span *spans = calloc(modes->spans.nr + 1, sizeof(*spans));
	size_t nr = 0;

	if (!spans)
		return &error_no_memory;
	TRY(resolver_create(machine, &inquiry.resolver));
	hash_map_for_each(entry, &modes->spans)
		spans[nr++] = entry->value;
	qsort(spans, nr, sizeof(*spans), compare_spans);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && spans[end].event == spans[first].event &&
		       spans[end].thread->pid == spans[first].thread->pid)
			end++;
		TRY(conclude_process(&inquiry, modes, spans + first, end - first, ret));
	}
	return NULL;
}
