#include "lib/analysis/findings/thresholds.h"

#include "lib/analysis/findings/describe.h"
#include "lib/analysis/findings/loop_case.h"
#include "lib/analysis/findings/unjudged.h"
#include "lib/base/number.h"

enum {
	MAX_BLOCK_REACH = 32 /* instructions, on each side */
};

/* Code of no known extent is many functions in one; so much of the event counts in any case. */
static const double MIN_UNBOUNDED_SHARE = 2;

/* The tallies of one kind in one function. */
struct kind_total {
	struct detection_sum sum;
	struct first_sample began;
	const struct sample_site *site; /* of the best example */
	const struct tally *example;
};

/* One event's user-mode samples in one function. */
struct function_total {
	/* Where most samples lack a memory operand; else any. */
	const struct sample_site *least_read;
	struct sample_counts counts;
	struct kind_total *kinds; /* NULL if it has no tally */
};

DEFINE_HASH_MAP(function_totals, struct function_key, struct function_total, function_key_hash,
		function_keys_equal);

struct conclusion {
	struct collector *collector;
	struct session *session;
	struct findings *findings;
	struct function_totals functions;
	struct blind_spots blind;
};

static void conclusion_deinit(struct conclusion *conclusion)
{
	hash_map_for_each(entry, &conclusion->functions)
		free(entry->value.kinds);
	function_totals_deinit(&conclusion->functions);
}

static struct error *total_functions(struct conclusion *conclusion)
{
	vector_for_each(site, &conclusion->collector->sites) {
		struct function_total *total = function_totals_get(
			&conclusion->functions, function_key_at(site->location, site->event));

		if (!total)
			return &error_no_memory;
		sample_counts_add(&total->counts, &site->counts);
		if (!total->least_read ||
		    (compare(site->counts.lacking_memory, total->least_read->counts.lacking_memory) ?:
			     compare(total->least_read->location->offset, site->location->offset)) >
			    0)
			total->least_read = site;
	}
	return NULL;
}

static struct function_total *total_of(const struct conclusion *conclusion,
				       const struct sample_site *site)
{
	return function_totals_find(&conclusion->functions,
				    function_key_at(site->location, site->event));
}

/* The better example is decisive, has lanes to show, and then more samples. */
static bool is_better_example(const struct sample_site *site, const struct tally *tally,
			      const struct kind_total *total)
{
	const struct tally *best = total->example;

	return (compare(!!tally->sum.decisive, !!best->sum.decisive)		       ?:
			compare(!!tally->first.nr_operands, !!best->first.nr_operands) ?:
			compare(tally->sum.samples, best->sum.samples)		       ?:
			compare(total->site->location->offset, site->location->offset)) > 0;
}

static struct error *add_tally(struct function_total *function, const struct sample_site *site,
			       const struct tally *tally)
{
	struct kind_total *total;

	function->kinds = function->kinds ?: calloc(NR_FINDING_KINDS, sizeof(*function->kinds));
	if (!function->kinds)
		return &error_no_memory;
	total = &function->kinds[tally->kind];
	detection_sum_add(&total->sum, &tally->sum);
	if (!tally->sum.samples)
		return NULL;
	first_sample_note(&total->began, total->example, tally->began);
	if (!total->example || is_better_example(site, tally, total)) {
		total->site = site;
		total->example = tally;
	}
	return NULL;
}

/* The samples with registers in the straight-line code that holds @site. */
static u64 samples_of_block(const struct collector *collector, const struct sample_site *site)
{
	const struct location *location = site->location;
	struct code_view code = code_view_of(collector->arch, location, NULL);
	int offsets[2 * MAX_BLOCK_REACH + 1], next = 0;
	size_t nr =
		code_find_predecessors(collector->disassembler, &code, offsets, MAX_BLOCK_REACH);
	struct insn insn;
	u64 samples = 0;

	do {
		offsets[nr++] = next;
		code_decode(&code, next, &insn);
		next += insn.length;
	} while (insn.length && insn.flow == FLOW_NEXT &&
		 !code_is_join(collector->disassembler, &code, next) && nr < ARRAY_SIZE(offsets));
	for (size_t i = 0; i < nr; i++) {
		const struct sample_site *near = site;

		if (offsets[i])
			near = collector_find_site(
				collector, location_at(location, location->address + offsets[i]),
				site->event);
		samples += near ? near->counts.with_state : 0;
	}
	return samples;
}

/*
 * An input that is loaded, used and overwritten at once shows only in the samples
 * that stop right there. That it did so @seen times at @site tells on what share
 * of the passes it is there. One of them is discounted as chance.
 */
static u64 estimate_passes(const struct collector *collector, const struct sample_site *site,
			   u64 seen)
{
	return (double)(seen - 1) / (double)max(site->counts.with_state, seen) *
	       (double)samples_of_block(collector, site);
}

static bool reaches_threshold(const struct conclusion *conclusion, enum finding_kind kind,
			      const struct function_total *function, u64 samples)
{
	const struct threshold *needed = &finding_kinds[kind]->threshold;
	const struct sample_site *site = function->least_read;
	double of_event = recording_user_percent(session_recording(conclusion->session),
						 site->event, samples);

	if (of_event >= MIN_UNBOUNDED_SHARE && !function_of(site->location))
		return true;
	return percent_of(samples, function->counts.with_state) >= needed->of_function &&
	       of_event >= needed->of_event;
}

static struct error *add_finding(struct conclusion *conclusion, enum finding_kind kind,
				 const struct function_total *function, u64 estimate)
{
	const struct kind_total *total = &function->kinds[kind];
	struct finding_draft draft = {
		.kind = kind,
		.event = total->site->event,
		.location = total->site->location,
		.samples = total->sum.samples,
		.out_of = function->counts.with_state,
		.estimate = estimate,
		.began = total->began,
		.evidence = total->example->first,
	};

	if (finding_kinds[kind]->advise)
		finding_kinds[kind]->advise(&draft, conclusion->session, &total->sum);
	return findings_add(conclusion->findings, conclusion->session, &draft);
}

static struct error *judge_kind(struct conclusion *conclusion, enum finding_kind kind,
				const struct function_total *function)
{
	const struct kind_descriptor *descriptor = finding_kinds[kind];
	const struct kind_total *total = &function->kinds[kind];
	bool is_fleeting = descriptor->threshold.is_fleeting;
	u64 samples = total->sum.samples;

	if (!samples || descriptor->judge)
		return NULL;
	if (descriptor->suffices && descriptor->suffices(&total->sum, function->counts.with_state))
		return add_finding(conclusion, kind, function, samples);
	if (is_fleeting && (samples < MIN_FINDING_SAMPLES ||
			    !reaches_threshold(conclusion, kind, function, samples)))
		samples = max(samples, estimate_passes(conclusion->collector, total->site,
						       total->example->sum.samples));
	if (!reaches_threshold(conclusion, kind, function, samples))
		return NULL;
	if (samples >= MIN_FINDING_SAMPLES)
		return add_finding(conclusion, kind, function, samples);
	if (is_fleeting)
		suspicion_raise(&conclusion->blind.too_rare,
				(struct suspicion){ total->sum.samples, total->began.time, kind,
						    total->site->location });
	return NULL;
}

/* Had the operands that were not read been odd, would that have been a finding? */
static void judge_unread(struct conclusion *conclusion, const struct function_total *function)
{
	const struct sample_site *site = function->least_read;
	u64 lacking = function->counts.lacking_memory, samples;
	bool matters = false;

	if (lacking < 2)
		return;
	samples = max(lacking,
		      estimate_passes(conclusion->collector, site, site->counts.lacking_memory));
	for_each_bit(kind, finding_kinds_needing(NEEDS_MEMORY))
		matters |= reaches_threshold(conclusion, kind, function, samples);
	if (samples < MIN_FINDING_SAMPLES || !matters)
		return;
	conclusion->blind.nr_unread_functions++;
	suspicion_raise(&conclusion->blind.unread,
			(struct suspicion){ .samples = lacking, .location = site->location });
}

static struct error *judge_function(struct conclusion *conclusion,
				    const struct function_total *function)
{
	const struct location *location = function->least_read->location;

	if (location->dso->kind != DSO_AGENT &&
	    !code_view_of(conclusion->collector->arch, location, NULL).bytes.size)
		conclusion->blind.without_code +=
			function->counts.samples - function->counts.with_code;
	judge_unread(conclusion, function);
	for_each_bit(kind, function->kinds ? ALL_FINDING_KINDS : 0)
		TRY(judge_kind(conclusion, kind, function));
	return NULL;
}

static struct error *judge_functions(struct conclusion *conclusion)
{
	TRY(total_functions(conclusion));
	vector_for_each(site, &conclusion->collector->sites) {
		sample_counts_add(&conclusion->blind.counts, &site->counts);
		for (const struct tally *tally = site->tallies; tally; tally = tally->next)
			TRY(add_tally(total_of(conclusion, site), site, tally));
	}
	hash_map_for_each(entry, &conclusion->functions)
		TRY(judge_function(conclusion, &entry->value));
	return NULL;
}

/* Building narrow code anew is no remedy where the binary already has the wider. */
static struct error *share_remedies(struct findings *findings)
{
	vector_for_each(cause, findings) {
		const u64 explained = cause->is_note ? 0 : finding_kinds[cause->kind]->explains;

		for (size_t i = 0; explained && i < findings->nr; i++) {
			struct finding *finding = &findings->items[i];

			if (!(explained & BIT(finding->kind)) || finding->home != cause->home)
				continue;
			free(finding->remedy);
			if (asprintf(&finding->remedy,
				     "First mend the %s finding of this binary. %s",
				     finding_kind_name(cause->kind), cause->remedy) < 0) {
				finding->remedy = NULL;
				return &error_no_memory;
			}
		}
	}
	return NULL;
}

struct error *collector_conclude(struct collector *collector, struct session *session,
				 struct findings *ret)
{
	__cleanup(conclusion_deinit) struct conclusion conclusion = {
		.collector = collector,
		.session = session,
		.findings = ret,
		.blind.knows_cpu = collector->cpu.floats,
	};
	const struct arch *arch = session_arch(session);

	TRY(findings_init(ret, session_recording(session)));
	TRY(judge_functions(&conclusion));
	TRY(collector_judge_loops(collector, session, ret, &conclusion.blind));
	for_each_bit(kind, ALL_FINDING_KINDS) {
		if (finding_kinds[kind]->conclude)
			TRY(finding_kinds[kind]->conclude(collector, session, ret));
		if (collector->trackers[kind])
			TRY(finding_kinds[kind]->tracker->conclude(collector->trackers[kind],
								   session, ret));
	}
	TRY(share_remedies(ret));
	TRY(python_sites_conclude(&collector->python, ret));
	findings_sort(ret);
	return findings_add_limits(ret, arch, &conclusion.blind);
}
