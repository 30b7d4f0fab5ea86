/* A sticky flag proves that something went wrong, even where no sample saw the value. */
#include "lib/analysis/code/fp_control.h"
#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/findings/odd_values.h"
#include "lib/base/number.h"

enum {
	NR_FLAGS = 3,
	/*
	 * A program may clear a flag, and no worker sees all of a thread's samples. So each keeps
	 * a little for each slice of time, from which the first change can still be told.
	 */
	SLICE_SHIFT = 26,
};

struct slice_key {
	s32 tid;
	u32 event;
	u64 number;
};

struct flag_sighting {
	u64 last_clear; /* a time, or 0 */
	u64 samples;	/* with the flag; the rest is of the first */
	u64 time;
	const struct thread_view *thread;
	const struct location *location;
};

struct time_slice {
	u64 samples;
	struct flag_sighting flags[NR_FLAGS];
};

static u64 slice_key_hash(struct slice_key key)
{
	return hash_combine(hash_combine(key.tid, key.event), key.number);
}

#define slice_keys_equal(a, b) (!memcmp(&(a), &(b), sizeof(struct slice_key)))

DEFINE_HASH_MAP(time_slices, struct slice_key, struct time_slice, slice_key_hash, slice_keys_equal);

/* Underflow and inexact results are part of healthy arithmetic. */
static u32 flag_bit(const struct arch *arch, unsigned int flag)
{
	const struct fp_exceptions *bits = &arch->insns->exceptions;

	return (u32[NR_FLAGS]){ bits->invalid, bits->divzero, bits->overflow }[flag];
}

static void sighting_add(struct flag_sighting *sum, const struct flag_sighting *more)
{
	const struct flag_sighting old = *sum;

	if (more->samples && (!old.samples || more->time < old.time))
		*sum = *more;
	sum->samples = old.samples + more->samples;
	sum->last_clear = max(old.last_clear, more->last_clear);
}

static struct error *add(void *slices, const struct session_sample *at,
			 const struct sample_facts *facts)
{
	const struct sample *sample = &at->sample;
	const struct flag_sighting raised = { 0, 1, sample->time, at->thread, at->location };
	const struct flag_sighting clear = { .last_clear = sample->time };
	struct time_slice *slice;

	if (!sample->has_fp_state || sample->trap_flags)
		return NULL;
	slice = time_slices_get(slices, (struct slice_key){ sample->tid, at->event->index,
							    sample->time >> SLICE_SHIFT });
	if (!slice)
		return &error_no_memory;
	slice->samples++;
	for (unsigned int flag = 0; flag < NR_FLAGS; flag++)
		sighting_add(&slice->flags[flag],
			     sample->fp_control & flag_bit(facts->arch, flag) ? &raised : &clear);
	return NULL;
}

static struct error *merge(void *into, void *from)
{
	hash_map_for_each(entry, (struct time_slices *)from) {
		struct time_slice *slice = time_slices_get(into, entry->key);

		if (!slice)
			return &error_no_memory;
		slice->samples += entry->value.samples;
		for (unsigned int flag = 0; flag < NR_FLAGS; flag++)
			sighting_add(&slice->flags[flag], &entry->value.flags[flag]);
	}
	return NULL;
}

/* Over all the slices, for one flag. */
struct flag_history {
	struct slice_key key; /* these two are of the first sample that had it */
	struct flag_sighting first;
	u64 clear_before; /* in that thread, or 0 */
	u64 samples;
	u64 out_of;
};

static struct flag_history history_of(const struct time_slices *slices, unsigned int flag)
{
	struct flag_history history = {};

	hash_map_for_each(entry, slices) {
		const struct flag_sighting *seen = &entry->value.flags[flag];

		if (seen->samples && (!history.first.samples ||
				      (compare(seen->time, history.first.time)		?:
					       compare(entry->key.tid, history.key.tid) ?:
					       compare(entry->key.event, history.key.event)) < 0)) {
			history.key = entry->key;
			history.first = *seen;
		}
	}
	hash_map_for_each(entry, slices) {
		const struct flag_sighting *seen = &entry->value.flags[flag];

		if (entry->key.event != history.key.event)
			continue;
		history.samples += seen->samples;
		history.out_of += entry->value.samples;
		if (entry->key.tid == history.key.tid && seen->last_clear < history.first.time)
			history.clear_before = max(history.clear_before, seen->last_clear);
	}
	return history;
}

/* An infinity soon makes NaNs too. */
static u32 explained_flags(const struct session *session, const struct findings *findings)
{
	const struct arch *arch = session_arch(session);
	u32 flags = session_recording(session)->fp_setup.traps;

	vector_for_each(finding, findings) {
		if (finding->kind == FINDING_NAN)
			flags |= exceptions_making(arch, LANE_NAN);
		if (finding->kind == FINDING_INF && !finding->is_note)
			flags |= exceptions_making(arch, LANE_NAN) |
				 exceptions_making(arch, LANE_INF);
	}
	return flags;
}

static void add_time(struct buffer *out, const struct session *session, u64 time)
{
	time -= min(time, session_recording(session)->totals.first_time);
	buffer_add_fixed(out, time / NSEC_PER_MSEC, 3, 0);
	buffer_add_string(out, " s");
}

static struct error *add_note(struct findings *findings, const struct session *session, u32 bits,
			      const struct flag_history *history)
{
	const struct flag_sighting *first = &history->first;
	struct finding_draft draft = {
		.kind = FINDING_FP_FLAG,
		.event = history->key.event,
		.location = first->location,
		.samples = history->samples,
		.out_of = history->out_of,
		.began = { first->time, history->key.tid },
		.evidence = { .tid = history->key.tid, .time = first->time },
		.advice.is_note = true,
		.cause = first->location->dso,
		.variant = bits,
	};
	struct buffer *detail = &draft.advice.detail;

	buffer_printf(detail, "In thread %d (%s), ", history->key.tid, first->thread->comm);
	exceptions_format(session_arch(session), bits, detail);
	buffer_add_string(detail,
			  count_bits(bits) > 1 ? " were first raised " : " was first raised ");
	if (history->clear_before) {
		buffer_add_string(detail, "between ");
		add_time(detail, session, history->clear_before);
		buffer_add_string(detail, " and ");
		add_time(detail, session, first->time);
	} else {
		buffer_add_string(detail, "before its first sample, or inherited");
	}
	buffer_add_string(detail, ". The flag stays set, so other code may have raised it, and the "
				  "result may have been dropped.");
	advise_trapping(&draft.advice.remedy, session, bits);
	buffer_add_string(&draft.advice.remedy, " to find the instruction that raises it.");
	return findings_add(findings, session, &draft);
}

static struct error *conclude(void *slices, struct session *session, struct findings *findings)
{
	const struct arch *arch = session_arch(session);
	u32 told = explained_flags(session, findings);
	struct flag_history histories[NR_FLAGS];

	for (unsigned int flag = 0; flag < NR_FLAGS; flag++)
		histories[flag] = history_of(slices, flag);
	for (unsigned int flag = 0; flag < NR_FLAGS; flag++) {
		const struct flag_sighting *first = &histories[flag].first;
		u32 bits = 0;

		if (!first->location || told & flag_bit(arch, flag))
			continue;
		/* Those that came together share a note. */
		for (unsigned int other = flag; other < NR_FLAGS; other++)
			bits |= histories[other].first.time == first->time ? flag_bit(arch, other) :
									     0;
		TRY(add_note(findings, session, bits & ~told, &histories[flag]));
		told |= bits;
	}
	return NULL;
}

static void deinit(void *slices)
{
	time_slices_deinit(slices);
}

/* Of flags that share a note, the first gave its counts. */
static bool counts(const struct finding *note, const struct arch *arch, s32 tid __maybe_unused,
		   const struct symptoms *symptoms)
{
	unsigned int flag = 0;

	while (flag < NR_FLAGS - 1 && !(note->variant & flag_bit(arch, flag)))
		flag++;
	return symptoms->has_fp_control && symptoms->fp_control & flag_bit(arch, flag);
}

static const struct kind_tracker tracker = {
	sizeof(struct time_slices), add, merge, conclude, deinit, counts,
};

DEFINE_FINDING_KIND(FINDING_FP_FLAG) = {
	.name = "fp-flag",
	.seen = "The sticky flag of an exception is set",
	.remedy = "Trap the exception to find the instruction that raises it.",
	.tone = TONE_NOTICE,
	.scope = SCOPE_THREADS,
	.needs = NEEDS_FP_CONTROL,
	.tracker = &tracker,
};
