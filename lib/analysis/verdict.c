/* Which symptoms are findings, and what could not be judged. The thresholds are documented. */
#include <inttypes.h>

#include "lib/analysis/wording.h"
#include "lib/base/number.h"

enum {
	MIN_SAMPLES = 10,
	MIN_RECORDING_SAMPLES = 100,
};

/* In percent. An odd value matters in itself; the other kinds matter by the time they take. */
static const struct threshold {
	double of_function;
	double of_event;
} value_threshold = { 10, 0.1 }, time_threshold = { 20, 0.5 };

static const double MIN_LIMIT_SHARE = 5;

#define FINDINGS_OF_STATE (FINDINGS_OF_VALUES | BIT(FINDING_DIRTY_UPPER) | BIT(FINDING_MASK_WASTE))
#define FINDINGS_OF_CODE (FINDINGS_OF_STATE | FINDINGS_OF_WIDTH)

struct placed_spot {
	u32 event;
	u64 function;
	const struct spot *spot;
};

struct verdict {
	struct diagnosis *diagnosis;
	const struct recording *recording;
	struct findings *findings;

	/* Of user-mode samples. */
	u64 samples;
	u64 with_vectors;
	u64 without_code;
	u64 in_x87;
	struct suspicion {
		u64 samples;
		enum finding_kind kind;
		const struct location *location;
	} suspicion;
};

static u64 event_samples(const struct verdict *verdict, u32 event)
{
	return verdict->recording->events.items[event].span_samples;
}

static const struct tally *tally_at(const struct verdict *verdict, const struct placed_spot *placed,
				    unsigned int symptom)
{
	struct tally **tally =
		tally_map_find(&verdict->diagnosis->tallies,
			       diagnosis_key(placed->spot->location, placed->event, symptom));

	return tally ? *tally : NULL;
}

static struct tally_sum sum_tallies(const struct verdict *verdict, const struct placed_spot *spots,
				    size_t nr, unsigned int symptom)
{
	struct tally_sum sum = { .event = spots->event, .began = UINT64_MAX };

	for (size_t i = 0; i < nr; i++) {
		const struct tally *tally = tally_at(verdict, &spots[i], symptom);

		if (!tally)
			continue;
		sum.samples += tally->samples;
		sum.with_ftz += tally->with_ftz;
		sum.with_daz += tally->with_daz;
		sum.began = min(sum.began, tally->first.time);
		if (!sum.example || tally->samples > sum.example->samples)
			sum.example = tally;
	}
	return sum;
}

/*
 * Decoding takes most of the time on a plain profile. So go from the hottest
 * spot down, and stop when the rest could not make a finding between them.
 */
static struct error *judge_deferred(struct verdict *verdict, const struct placed_spot *spots,
				    size_t nr, u64 samples)
{
	u64 possible = samples;

	if (percent_of(samples, event_samples(verdict, spots->event)) < time_threshold.of_event)
		return NULL;
	for (size_t i = 0; i < nr && percent_of(possible, samples) >= time_threshold.of_function;
	     i++) {
		const struct spot *spot = spots[i].spot;
		u32 symptoms;

		if (!spot->deferred)
			continue;
		TRY(diagnosis_judge_deferred(verdict->diagnosis, spots->event, spot, &symptoms));
		possible -= symptoms ? 0 : spot->deferred;
	}
	return NULL;
}

static void suspect(struct verdict *verdict, enum finding_kind kind, const struct tally_sum *sum)
{
	if (sum->samples > max(verdict->suspicion.samples, 1))
		verdict->suspicion =
			(struct suspicion){ sum->samples, kind, sum->example->location };
}

static struct error *judge_kind(struct verdict *verdict, const struct placed_spot *spots, size_t nr,
				enum finding_kind kind, u64 out_of)
{
	bool of_values = BIT(kind) & FINDINGS_OF_VALUES;
	const struct threshold *needed = of_values ? &value_threshold : &time_threshold;
	struct tally_sum sum = sum_tallies(verdict, spots, nr, kind);

	sum.out_of = out_of;
	if (!sum.example || percent_of(sum.samples, out_of) < needed->of_function ||
	    percent_of(sum.samples, event_samples(verdict, sum.event)) < needed->of_event)
		return NULL;
	if (sum.samples < MIN_SAMPLES) {
		if (of_values)
			suspect(verdict, kind, &sum);
		return NULL;
	}
	/* Where masks are half full on average, some are nearly empty by chance. */
	if (kind == FINDING_MASK_WASTE &&
	    2 * sum.samples <= sum_tallies(verdict, spots, nr, SYMPTOM_MASKED).samples)
		return NULL;
	return findings_add_symptom(verdict->findings, verdict->recording, kind, &sum);
}

static struct error *judge_function(struct verdict *verdict, const struct placed_spot *spots,
				    size_t nr)
{
	const struct arch *arch = verdict->diagnosis->arch;
	u64 samples = 0, with_state = 0, with_code = 0;

	for (size_t i = 0; i < nr; i++) {
		samples += spots[i].spot->samples;
		with_state += spots[i].spot->with_state;
		with_code += spots[i].spot->with_code;
		verdict->with_vectors += spots[i].spot->with_vectors;
	}
	verdict->samples += samples;
	if (!code_view_of(arch, spots->spot->location, NULL).bytes.size)
		verdict->without_code += samples - with_code;
	TRY(judge_deferred(verdict, spots, nr, samples));
	if (!verdict->diagnosis->tallies.nr)
		return NULL;
	verdict->in_x87 += sum_tallies(verdict, spots, nr, SYMPTOM_X87).samples;
	for_each_bit(kind, FINDINGS_OF_CODE)
		TRY(judge_kind(verdict, spots, nr, kind,
			       BIT(kind) & FINDINGS_OF_WIDTH ? samples : with_state));
	return NULL;
}

static int compare_functions(const struct placed_spot *a, const struct placed_spot *b)
{
	uintptr_t a_dso = (uintptr_t)a->spot->location->dso,
		  b_dso = (uintptr_t)b->spot->location->dso;

	return compare(a->event, b->event)   ?:
		       compare(a_dso, b_dso) ?:
					       compare(a->function, b->function);
}

/* By function, then the hottest first. */
static int compare_spots(const void *left, const void *right)
{
	const struct placed_spot *a = left, *b = right;

	return compare_functions(a, b)				   ?:
		       compare(b->spot->samples, a->spot->samples) ?:
		       compare(a->spot->location->offset, b->spot->location->offset);
}

static struct error *judge_functions(struct verdict *verdict)
{
	const struct spot_map *map = &verdict->diagnosis->spots;
	__cleanup_free struct placed_spot *spots = calloc(map->nr + 1, sizeof(*spots));
	size_t nr = 0;

	if (!spots)
		return &error_no_memory;
	hash_map_for_each(entry, map)
		spots[nr++] =
			(struct placed_spot){ diagnosis_key_event(entry->key),
					      function_of(entry->value.location), &entry->value };
	qsort(spots, nr, sizeof(*spots), compare_spots);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !compare_functions(&spots[first], &spots[end]))
			end++;
		TRY(judge_function(verdict, spots + first, end - first));
	}
	return NULL;
}

static struct error *judge_traps(struct verdict *verdict)
{
	hash_map_for_each(entry, &verdict->diagnosis->tallies) {
		const struct tally *tally = entry->value;
		struct tally_sum sum = { .event = diagnosis_key_event(entry->key),
					 .samples = tally->samples,
					 .out_of = tally->samples,
					 .began = tally->first.time,
					 .example = tally };

		if (tally->trap_flags)
			TRY(findings_add_symptom(verdict->findings, verdict->recording,
						 FINDING_FP_TRAP, &sum));
	}
	return NULL;
}

static struct error *judge_modes(struct verdict *verdict, struct machine *machine)
{
	struct mode_changes changes = {};
	struct error *err = fp_modes_conclude(&verdict->diagnosis->fp_modes,
					      verdict->diagnosis->arch, machine, &changes);

	vector_for_each(change, &changes) {
		if (!err && change->first.samples >= MIN_SAMPLES)
			err = findings_add_mode(verdict->findings, verdict->recording, change);
	}
	vector_deinit(&changes);
	return err;
}

static struct error *state_sample_limits(const struct verdict *verdict)
{
	const struct suspicion *suspicion = &verdict->suspicion;
	char sym[FUNCTION_LABEL_MAX];

	if (verdict->samples < MIN_RECORDING_SAMPLES)
		TRY(findings_add_limit(verdict->findings, FINDINGS_OF_CODE | BIT(FINDING_FP_MODE),
				       "too few samples in user code (%" PRIu64
				       "); record for longer, or raise -F",
				       verdict->samples));
	if (!suspicion->samples)
		return NULL;
	return findings_add_limit(verdict->findings, BIT(suspicion->kind),
				  "too few samples (%" PRIu64 ") show it in %s; record for longer",
				  suspicion->samples, function_label(suspicion->location, sym));
}

static struct error *state_limits(const struct verdict *verdict)
{
	double no_vectors = percent_of(verdict->samples - verdict->with_vectors, verdict->samples);
	double no_code = percent_of(verdict->without_code, verdict->samples);
	double x87 = percent_of(verdict->in_x87, verdict->samples);
	bool has_modes = verdict->diagnosis->fp_modes.spans.nr;
	struct findings *findings = verdict->findings;

	TRY(state_sample_limits(verdict));
	if (no_vectors >= MIN_LIMIT_SHARE)
		TRY(findings_add_limit(
			findings,
			FINDINGS_OF_STATE |
				(has_modes || verdict->with_vectors ? 0 : BIT(FINDING_FP_MODE)),
			"%.0f%% of the samples in user code have no vector state", no_vectors));
	if (verdict->with_vectors && !has_modes)
		TRY(findings_add_limit(findings, BIT(FINDING_FP_MODE),
				       "the kernel path records no MXCSR; nor memory operands, so "
				       "odd values that never reach a register are missed too"));
	if (no_code >= MIN_LIMIT_SHARE)
		TRY(findings_add_limit(
			findings, FINDINGS_OF_CODE,
			"the code of %.0f%% of the samples in user code is not at hand", no_code));
	if (x87 >= MIN_LIMIT_SHARE)
		TRY(findings_add_limit(findings, FINDINGS_OF_VALUES | BIT(FINDING_SCALAR),
				       "%.0f%% of the samples in user code are in x87 code, whose "
				       "registers are not recorded",
				       x87));
	if (verdict->samples && !verdict->diagnosis->cpu.floats)
		TRY(findings_add_limit(findings, BIT(FINDING_NARROW),
				       "the recording does not say what its CPU can do"));
	return NULL;
}

struct error *diagnosis_conclude(struct diagnosis *diagnosis, struct session *session,
				 struct findings *ret)
{
	struct verdict verdict = { .diagnosis = diagnosis,
				   .recording = session_recording(session),
				   .findings = ret };
	const struct arch *arch = arch_by_name(verdict.recording->arch_name);

	TRY(findings_init(ret, verdict.recording));
	if (!arch->insns)
		return findings_add_limit(ret, low_bits(NR_FINDING_KINDS),
					  "xperf does not decode %s instructions", arch->name);
	TRY(judge_functions(&verdict));
	TRY(judge_traps(&verdict));
	TRY(judge_modes(&verdict, session_machine(session)));
	findings_sort(ret);
	return state_limits(&verdict);
}
