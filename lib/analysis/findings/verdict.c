/* Which symptoms are findings, and what could not be judged. The thresholds are documented. */
#include <inttypes.h>

#include "lib/analysis/findings/wording.h"
#include "lib/base/number.h"

enum {
	MIN_SAMPLES = 10,
	MAX_BLOCK_REACH = 32, /* instructions, on each side */
	MIN_RECORDING_SAMPLES = 100,
};

/* In percent. An odd value matters in itself; the other kinds matter by the time they take. */
static const struct threshold {
	double of_function;
	double of_event;
} value_threshold = { 10, 0.1 }, time_threshold = { 20, 0.5 };

/* Code of no known extent is many functions in one; so much of the event counts in any case. */
static const double MIN_UNBOUNDED_SHARE = 2;

static const double MIN_LIMIT_SHARE = 5;

#define FINDINGS_OF_STATE (FINDINGS_OF_VALUES | BIT(FINDING_DIRTY_UPPER) | BIT(FINDING_MASK_WASTE))
#define FINDINGS_OF_CODE (FINDINGS_OF_STATE | FINDINGS_OF_WIDTH)

/* One event's user-mode samples in one function. */
struct function_total {
	const struct location *location; /* any */
	u64 samples;
	u64 with_state;
	u64 with_code;
	bool computes;
	struct tally_sum *sums; /* for each symptom; NULL if there are none */
};

DEFINE_HASH_MAP(function_totals, struct function_key, struct function_total, function_key_hash,
		function_keys_equal);

struct verdict {
	struct diagnosis *diagnosis;
	const struct recording *recording;
	struct findings *findings;
	struct function_totals functions;

	/* Of user-mode samples. */
	u64 samples;
	u64 with_vectors;
	u64 without_code;
	u64 in_x87;

	/* The best-supported odd value that is no finding for lack of samples. */
	struct suspicion {
		u64 samples;
		u64 began;
		enum finding_kind kind;
		const struct location *location;
	} suspicion;

	/* The same, of the functions that could have one in memory that was not read. */
	struct suspicion unread;
	u64 nr_unread_functions;
};

static void verdict_deinit(struct verdict *verdict)
{
	hash_map_for_each(entry, &verdict->functions)
		free(entry->value.sums);
	function_totals_deinit(&verdict->functions);
}

static double share_of_event(const struct verdict *verdict, u64 samples, u32 event)
{
	const struct recorded_event *recorded = &verdict->recording->events.items[event];

	return percent_of(recorded_event_user_amount(recorded, samples),
			  recorded_event_amount(recorded));
}

static struct error *add_spot(struct verdict *verdict, u32 event, const struct spot *spot)
{
	struct function_total *total =
		function_totals_get(&verdict->functions, function_key_at(spot->location, event));

	if (!total)
		return &error_no_memory;
	total->location = spot->location;
	total->samples += spot->samples;
	total->with_state += spot->with_state;
	total->with_code += spot->with_code;
	verdict->samples += spot->samples;
	verdict->with_vectors += spot->with_vectors;
	return NULL;
}

static struct function_total *total_at(const struct verdict *verdict,
				       const struct location *location, u32 event)
{
	return function_totals_find(&verdict->functions, function_key_at(location, event));
}

/* Decoding would take most of the time of a plain profile, and few functions need it. */
static struct error *judge_plain(struct verdict *verdict, u32 event)
{
	const struct plain_spots *spots = &verdict->diagnosis->plain[event];
	const struct sample no_code = {};
	bool any = false;

	vector_for_each(spot, spots)
		TRY(add_spot(verdict, event,
			     &(struct spot){ spot->location, .samples = spot->samples }));
	vector_for_each(spot, spots) {
		struct function_total *total = total_at(verdict, spot->location, event);

		if (!total->computes &&
		    share_of_event(verdict, total->samples, event) >= time_threshold.of_event)
			any |= total->computes =
				work_at(verdict->diagnosis->arch, spot->location, &no_code)
					.computes;
	}
	vector_for_each(spot, spots) {
		if (any && total_at(verdict, spot->location, event)->computes)
			TRY(diagnosis_judge_plain(verdict->diagnosis, event, spot));
	}
	return NULL;
}

/* The better example has lanes to show, and then more samples. */
static int compare_examples(const struct tally *a, const struct tally *b)
{
	return compare(!!a->first.nr_operands, !!b->first.nr_operands) ?:
		       compare(a->samples, b->samples)		       ?:
		       compare(b->location->offset, a->location->offset);
}

static void add_to_sum(struct tally_sum *sum, const struct tally *tally)
{
	const struct tally *example = sum->example;

	sum->samples += tally->samples;
	sum->with_ftz += tally->with_ftz;
	sum->with_daz += tally->with_daz;
	sum->began = example ? min(sum->began, tally->first.time) : tally->first.time;
	if (!example || compare_examples(tally, example) > 0)
		sum->example = tally;
}

/* A trap is a finding by itself. The other tallies add up in their functions. */
static struct error *add_tally(struct verdict *verdict, u64 key, const struct tally *tally)
{
	u32 event = diagnosis_key_event(key), symptom = diagnosis_key_symptom(key);
	struct tally_sum trap = { .event = event, .out_of = tally->samples };
	struct function_total *total;

	if (symptom == FINDING_FP_TRAP) {
		add_to_sum(&trap, tally);
		return findings_add_symptom(verdict->findings, verdict->recording, symptom, &trap);
	}
	total = total_at(verdict, tally->location, event);
	total->sums = total->sums ?: calloc(NR_SYMPTOMS, sizeof(*total->sums));
	if (!total->sums)
		return &error_no_memory;
	total->sums[symptom].event = event;
	add_to_sum(&total->sums[symptom], tally);
	return NULL;
}

static void suspect(struct suspicion *best, enum finding_kind kind, const struct tally_sum *sum)
{
	if (sum->samples > 1 &&
	    (compare(sum->samples, best->samples) ?: compare(best->began, sum->began)) > 0)
		*best = (struct suspicion){ sum->samples, sum->began, kind,
					    sum->example->location };
}

static u64 samples_near(const struct verdict *verdict, const struct location *location, u32 event,
			int offset)
{
	const struct spot *spot = spot_map_find(
		&verdict->diagnosis->spots,
		diagnosis_key(offset ? location_at(location, location->address + offset) : location,
			      event, 0));

	return spot ? spot->with_state : 0;
}

/* The samples of the straight-line code that holds @location. */
static u64 samples_of_block(const struct verdict *verdict, const struct location *location,
			    u32 event)
{
	struct code_view code = code_view_of(verdict->diagnosis->arch, location, NULL);
	int offsets[2 * MAX_BLOCK_REACH + 1], next = 0;
	size_t nr = code_find_predecessors(&code, offsets, MAX_BLOCK_REACH);
	struct insn insn;
	u64 samples = 0;

	do {
		offsets[nr++] = next;
		code_decode(&code, next, &insn);
		next += insn.length;
	} while (insn.length && insn.flow == FLOW_NEXT && !code_is_join(&code, next) &&
		 nr < ARRAY_SIZE(offsets));
	while (nr)
		samples += samples_near(verdict, location, event, offsets[--nr]);
	return samples;
}

/*
 * An input that is loaded, used and overwritten at once shows only in the samples
 * that stop right there. How many of those show it tells on what share of the
 * passes it is there. One of them is discounted as chance.
 */
static u64 estimate_passes(const struct verdict *verdict, const struct tally_sum *sum)
{
	const struct tally *tally = sum->example;
	u64 there = samples_near(verdict, tally->location, sum->event, 0);

	return (double)(tally->samples - 1) / (double)max(there, tally->samples) *
	       (double)samples_of_block(verdict, tally->location, sum->event);
}

static bool is_meaningful(const struct verdict *verdict, const struct threshold *needed,
			  const struct tally_sum *sum, u64 samples)
{
	double of_event = share_of_event(verdict, samples, sum->event);

	if (of_event >= MIN_UNBOUNDED_SHARE && !function_of(sum->example->location))
		return true;
	return percent_of(samples, sum->out_of) >= needed->of_function &&
	       of_event >= needed->of_event;
}

static struct error *judge_kind(struct verdict *verdict, const struct function_total *total,
				enum finding_kind kind)
{
	bool of_values = BIT(kind) & FINDINGS_OF_VALUES;
	const struct threshold *needed = of_values ? &value_threshold : &time_threshold;
	struct tally_sum *sum = &total->sums[kind];
	u64 samples;

	sum->out_of = BIT(kind) & FINDINGS_OF_WIDTH ? total->samples : total->with_state;
	if (!sum->samples)
		return NULL;
	if (of_values &&
	    (sum->samples < MIN_SAMPLES || !is_meaningful(verdict, needed, sum, sum->samples)))
		sum->estimate = estimate_passes(verdict, sum);
	samples = max(sum->samples, sum->estimate);
	if (!is_meaningful(verdict, needed, sum, samples))
		return NULL;
	if (samples < MIN_SAMPLES) {
		if (of_values)
			suspect(&verdict->suspicion, kind, sum);
		return NULL;
	}
	/* Where masks are half full on average, some are nearly empty by chance. */
	if (kind == FINDING_MASK_WASTE && 2 * sum->samples <= total->sums[SYMPTOM_MASKED].samples)
		return NULL;
	return findings_add_symptom(verdict->findings, verdict->recording, kind, sum);
}

/* Had those operands been odd, would that have been a finding? */
static void judge_unread(struct verdict *verdict, const struct function_total *total)
{
	struct tally_sum *sum = &total->sums[SYMPTOM_UNREAD];
	u64 samples;

	if (sum->samples < 2)
		return;
	sum->out_of = total->with_state;
	samples = max(sum->samples, estimate_passes(verdict, sum));
	if (samples < MIN_SAMPLES || !is_meaningful(verdict, &value_threshold, sum, samples))
		return;
	verdict->nr_unread_functions++;
	suspect(&verdict->unread, NR_FINDING_KINDS, sum);
}

static struct error *judge_function(struct verdict *verdict, const struct function_total *total)
{
	if (!code_view_of(verdict->diagnosis->arch, total->location, NULL).bytes.size)
		verdict->without_code += total->samples - total->with_code;
	if (!total->sums)
		return NULL;
	verdict->in_x87 += total->sums[SYMPTOM_X87].samples;
	judge_unread(verdict, total);
	for_each_bit(kind, FINDINGS_OF_CODE)
		TRY(judge_kind(verdict, total, kind));
	return NULL;
}

static struct error *judge_functions(struct verdict *verdict)
{
	hash_map_for_each(entry, &verdict->diagnosis->spots)
		TRY(add_spot(verdict, diagnosis_key_event(entry->key), &entry->value));
	for (u32 event = 0; event < NR_PLAIN_EVENTS; event++)
		TRY(judge_plain(verdict, event));
	hash_map_for_each(entry, &verdict->diagnosis->tallies)
		TRY(add_tally(verdict, entry->key, entry->value));
	hash_map_for_each(entry, &verdict->functions)
		TRY(judge_function(verdict, &entry->value));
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
	vector_for_each(finding, verdict->findings) {
		if (finding->kind == suspicion->kind)
			return NULL;
	}
	if (!suspicion->samples)
		return NULL;
	return findings_add_limit(verdict->findings, BIT(suspicion->kind),
				  "too few samples (%" PRIu64 ") show it in %s; record for longer",
				  suspicion->samples, function_label(suspicion->location, sym));
}

static struct error *state_unread_limit(const struct verdict *verdict)
{
	u64 nr = verdict->nr_unread_functions;
	char sym[FUNCTION_LABEL_MAX], more[48] = "";

	if (!nr)
		return NULL;
	if (nr > 1)
		snprintf(more, sizeof(more), " and %" PRIu64 " more function%s", nr - 1,
			 nr > 2 ? "s" : "");
	return findings_add_limit(verdict->findings, FINDINGS_OF_VALUES,
				  "samples lack the memory operands of arithmetic in %s%s",
				  function_label(verdict->unread.location, sym), more);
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
	TRY(state_unread_limit(verdict));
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
	__cleanup(verdict_deinit) struct verdict verdict = {
		.diagnosis = diagnosis, .recording = session_recording(session), .findings = ret
	};
	const struct arch *arch = arch_by_name(verdict.recording->arch_name);

	TRY(findings_init(ret, verdict.recording));
	if (!arch->insns)
		return findings_add_limit(ret, low_bits(NR_FINDING_KINDS),
					  "xperf does not decode %s instructions", arch->name);
	TRY(judge_functions(&verdict));
	TRY(judge_modes(&verdict, session_machine(session)));
	findings_sort(ret);
	return state_limits(&verdict);
}
