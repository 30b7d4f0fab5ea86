/* Puts the loops of each hot function before the kinds' judges, and sums up their verdicts. */
#include <math.h>

#include "lib/analysis/findings/describe.h"
#include "lib/analysis/findings/loop_case.h"
#include "lib/analysis/variants/variant_search.h"

/* Of the event: for a loop to be looked at, and for a function's loops to be worth a note. */
static const double MIN_LOOP_PERCENT = 0.25, MIN_NOTE_PERCENT = 5;
/* For less, nobody rebuilds or rewrites a packaged library; or even wants to hear of it. */
static const double MIN_INSTALLED_GAIN = 1.3, MIN_INSTALLED_NOTE_GAIN = 1.1;

struct tried_function {
	u64 samples;
	bool shows_wrong_result;
	bool is_wanted;
	VECTOR(const struct sample_site *) sites;
};

DEFINE_HASH_MAP(tried_functions, struct function_key, struct tried_function, function_key_hash,
		function_keys_equal);

/* The verdicts of one kind on the loops of one function. The one with most samples speaks. */
struct ruling {
	struct finding_draft draft;
	u64 leading_samples;
	double samples_after; /* the remedy */
};

struct loop_trial {
	const struct collector *collector;
	struct session *session;
	const struct recording *recording;
	struct findings *findings;
	struct cpu_costs usual;
	struct tried_functions functions;

	/* Of the function at hand. */
	const struct tried_function *function;
	struct survey_request request;
	struct loop_survey survey;
	struct ruling (*rulings)[2]; /* by kind; the finding, then the note */
};

static void loop_trial_deinit(struct loop_trial *trial)
{
	hash_map_for_each(entry, &trial->functions)
		vector_deinit(&entry->value.sites);
	tried_functions_deinit(&trial->functions);
	vector_deinit(&trial->request.sampled);
	survey_deinit(&trial->survey);
	for (size_t kind = 0; trial->rulings && kind < NR_FINDING_KINDS; kind++) {
		array_for_each(ruling, trial->rulings[kind])
			finding_draft_deinit(&ruling->draft);
	}
	free(trial->rulings);
}

static u64 samples_for(const struct loop_trial *trial, u32 event, double percent)
{
	const double of_one = recording_user_percent(trial->recording, event, 1000) / 1000;

	return of_one ? ceil(percent / of_one) : UINT32_MAX;
}

static u64 least_slow_samples(const struct loop_trial *trial, struct function_key key)
{
	return max(samples_for(trial, key.event, least_slow_percent(dso_is_installed(key.dso))),
		   MIN_FINDING_SAMPLES);
}

/* A wrong result matters at any share. */
static bool shows_wrong_result(const struct sample_site *site)
{
	for (const struct tally *tally = site->tallies; tally; tally = tally->next) {
		const struct kind_descriptor *kind = finding_kinds[tally->kind];

		if (kind->judge && kind->tone == TONE_WRONG && tally->sum.samples)
			return true;
	}
	return false;
}

static struct function_key key_of(const struct sample_site *site)
{
	return (struct function_key){ site->location->dso,
				      (uintptr_t)location_extent(site->location), site->event };
}

static struct error *find_hot_functions(struct loop_trial *trial)
{
	vector_for_each(site, &trial->collector->sites) {
		struct tried_function *function =
			tried_functions_get(&trial->functions, key_of(site));

		if (!function)
			return &error_no_memory;
		function->samples += site->counts.samples;
		function->shows_wrong_result |= shows_wrong_result(site);
	}
	hash_map_for_each(entry, &trial->functions) {
		struct tried_function *function = &entry->value;

		/* The lower bound comes first, since it needs no look at the binary's path. */
		function->is_wanted =
			function->shows_wrong_result ||
			(function->samples >=
				 samples_for(trial, entry->key.event, least_slow_percent(false)) &&
			 function->samples >= least_slow_samples(trial, entry->key));
	}
	vector_for_each(site, &trial->collector->sites) {
		struct tried_function *function =
			tried_functions_find(&trial->functions, key_of(site));

		if (function->is_wanted)
			TRY(vector_append(&function->sites, site));
	}
	return NULL;
}

static bool is_in_loop(const struct loop_trial *trial, const struct sample_site *site,
		       const struct loop *loop)
{
	return survey_loop_at(&trial->survey, site->location->address) == loop;
}

static const struct tally *tally_at(const struct sample_site *site, enum finding_kind kind)
{
	const struct tally *tally = site->tallies;

	while (tally && tally->kind != kind)
		tally = tally->next;
	return tally;
}

/* A sample that showed a kind. */
struct exhibit {
	const struct sample_site *site;
	const struct tally *tally;
};

static u64 exhibit_address(struct exhibit exhibit)
{
	return exhibit.site->location->address + exhibit.tally->first.offset;
}

/* The best of those in @loop whose culprit is @step, or any if that is NULL. Sums them all up. */
static struct exhibit find_exhibit(const struct loop_trial *trial, const struct loop *loop,
				   enum finding_kind kind, const struct step *step,
				   struct detection_sum *sum)
{
	struct exhibit best = {};

	vector_for_each(site, &trial->function->sites) {
		const struct exhibit found = { *site, tally_at(*site, kind) };

		if (!found.tally || !is_in_loop(trial, *site, loop))
			continue;
		detection_sum_add(sum, &found.tally->sum);
		if (!found.tally->sum.samples || (step && exhibit_address(found) != step->address))
			continue;
		if (!best.site ||
		    (compare(!!found.tally->first.nr_operands, !!best.tally->first.nr_operands) ?:
			     compare(found.tally->sum.samples, best.tally->sum.samples)) > 0)
			best = found;
	}
	return best;
}

static const struct sample_site *first_site(const struct loop_trial *trial, const struct loop *loop)
{
	const struct sample_site *first = NULL;

	vector_for_each(site, &trial->function->sites) {
		if ((!first || (*site)->first.time < first->first.time) &&
		    is_in_loop(trial, *site, loop))
			first = *site;
	}
	return first;
}

static void take_evidence(const struct loop_trial *trial, const struct loop *loop,
			  const struct step *culprit, struct finding_draft *draft)
{
	const struct exhibit exhibit =
		find_exhibit(trial, loop, draft->kind, culprit, &(struct detection_sum){});
	const struct sample_site *first = first_site(trial, loop);

	draft->loop_line = flow_loop_line(loop->graph, loop->number);
	if (exhibit.site) {
		draft->location = exhibit.site->location;
		draft->evidence = exhibit.tally->first;
		return;
	}
	draft->location = culprit ? flow_location(loop->graph, culprit->address) : first->location;
	draft->evidence = (struct evidence){ .tid = first->first.tid, .time = first->first.time };
	if (culprit)
		draft->evidence.insn = culprit->insn;
}

/* Those of @loop that have samples of the finding. */
static struct error *add_sites(const struct loop_trial *trial, const struct loop *loop,
			       struct finding_draft *draft)
{
	vector_for_each(site, &trial->function->sites) {
		const struct tally *tally = tally_at(*site, draft->kind);

		if (!is_in_loop(trial, *site, loop) ||
		    (!draft->counts_all && !(tally && tally->sum.samples)))
			continue;
		first_sample_note(&draft->began, draft->sampled.nr,
				  draft->counts_all ? (*site)->first : tally->began);
		TRY(vector_append(&draft->sampled, (*site)->location));
	}
	return NULL;
}

/* Consumes @verdict. */
static struct error *add_verdict(struct loop_trial *trial, const struct loop *loop,
				 enum finding_kind kind, struct verdict *verdict)
{
	struct ruling *ruling = &trial->rulings[kind][verdict->advice.is_note];
	const u64 samples = verdict->samples ?: loop->own_samples;

	ruling->samples_after += (double)samples / max(verdict->advice.speedup, 1);
	if (samples > ruling->leading_samples) {
		ruling->leading_samples = samples;
		ruling->draft.kind = kind;
		take_evidence(trial, loop, verdict->culprit, &ruling->draft);
		advice_deinit(&ruling->draft.advice);
		ruling->draft.advice = verdict->advice;
	} else {
		advice_deinit(&verdict->advice);
	}
	ruling->draft.samples += samples;
	ruling->draft.counts_all = !verdict->samples;
	return add_sites(trial, loop, &ruling->draft);
}

static bool is_installed(const struct loop_trial *trial)
{
	return build_of(trial->request.location).is_installed;
}

static bool hear(const struct loop_trial *trial, struct loop_case *in, enum finding_kind kind,
		 struct verdict *ret)
{
	struct exhibit exhibit;
	bool is_found;

	in->seen = (struct detection_sum){};
	exhibit = find_exhibit(trial, in->loop, kind, NULL, &in->seen);
	in->example = exhibit.site ? loop_step_at(in->loop, exhibit_address(exhibit)) : NULL;
	is_found = finding_kinds[kind]->judge(in, ret) &&
		   (finding_kinds[kind]->blames_other_code ||
		    !location_knows_best(in->arch->insns->variants, trial->request.location));
	if (is_found && ret->gain && is_installed(trial)) {
		ret->advice.is_note |= ret->gain < MIN_INSTALLED_GAIN;
		is_found = ret->gain >= MIN_INSTALLED_NOTE_GAIN;
	}
	if (!is_found)
		advice_deinit(&ret->advice);
	return is_found;
}

static struct error *try_loop(struct loop_trial *trial, const struct loop *loop)
{
	const struct cpu_costs *costs = &trial->recording->costs;
	struct loop_case in = {
		.loop = loop,
		.survey = &trial->survey,
		.arch = trial->collector->arch,
		.cpu = trial->collector->cpu,
		.usual = &trial->usual,
		.measured = costs->cycle_picoseconds ? costs : NULL,
		.cost = loop_pass_cost(loop, &trial->usual, NULL, NULL),
	};
	struct verdict verdicts[NR_FINDING_KINDS] = {};
	u64 found = 0, causes = 0;
	struct error *err = NULL;

	for_each_bit(kind, finding_kinds_of_loops()) {
		if (!hear(trial, &in, kind, &verdicts[kind]))
			continue;
		found |= BIT(kind);
		causes |= verdicts[kind].advice.is_note ? 0 : BIT(kind);
	}
	for_each_bit(kind, found) {
		/* What would gain little is no news beside a finding. */
		const bool is_minor = verdicts[kind].advice.is_note && verdicts[kind].gain;

		if (err || causes & (is_minor ? ALL_FINDING_KINDS : finding_kinds[kind]->yields_to))
			advice_deinit(&verdicts[kind].advice);
		else
			err = add_verdict(trial, loop, kind, &verdicts[kind]);
	}
	return err;
}

static bool is_worth_telling(const struct loop_trial *trial, const struct finding_draft *draft)
{
	const double percent =
		recording_user_percent(trial->recording, draft->event, draft->samples);

	if (finding_kinds[draft->kind]->tone == TONE_WRONG)
		return draft->samples;
	return draft->samples >= MIN_FINDING_SAMPLES &&
	       percent >= (draft->advice.is_note ? MIN_NOTE_PERCENT :
						   least_slow_percent(is_installed(trial)));
}

static struct error *pronounce(struct loop_trial *trial, enum finding_kind kind)
{
	bool is_told = false;

	array_for_each(ruling, trial->rulings[kind]) {
		struct finding_draft *draft = &ruling->draft;

		draft->event = trial->request.event;
		draft->out_of = trial->function->samples;
		if (draft->advice.speedup)
			draft->advice.speedup = (double)draft->samples / ruling->samples_after;
		if (!is_told && is_worth_telling(trial, draft)) {
			TRY(findings_add(trial->findings, trial->session, draft));
			is_told = true;
		}
		finding_draft_deinit(draft);
		*ruling = (struct ruling){};
	}
	return NULL;
}

static void note_blind_spots(struct blind_spots *blind, const struct loop *loop)
{
	/* A function without loops has little to hide, however large. */
	if (!loop->flow.steps.nr && (loop->number || !loop->graph->blocks.nr))
		blind->unsurveyed += loop->own_samples;
	if (loop->is_opaque && loop->number)
		blind->in_opaque_loops += loop->own_samples;
	if (loop->bits && loop->number && !loop->nr_witnesses &&
	    loop->own_samples >= MIN_FINDING_SAMPLES)
		blind->without_addresses += loop->own_samples;
}

static int compare_sites(const void *left, const void *right)
{
	const struct sample_site *const *a = left, *const *b = right;

	return compare((*a)->location->address, (*b)->location->address) ?:
		       compare((*a)->first.time, (*b)->first.time);
}

static struct error *survey_function(struct loop_trial *trial, struct tried_function *function)
{
	struct survey_request *request = &trial->request;
	const struct sample_site *first;

	vector_sort(&function->sites, compare_sites);
	first = function->sites.items[0];
	trial->function = function;
	request->location = first->location;
	request->event = first->event;
	request->is_precise =
		event_attr_is_precise(&trial->recording->events.items[first->event].attr);
	request->min_samples = max(samples_for(trial, first->event, MIN_LOOP_PERCENT), 2);
	request->min_hot_samples =
		function->shows_wrong_result ? 0 : least_slow_samples(trial, key_of(first));
	request->sampled.nr = 0;
	vector_for_each(site, &function->sites)
		TRY(vector_append(&request->sampled,
				  (struct sampled_address){ (*site)->location->address,
							    (*site)->counts.samples,
							    shows_wrong_result(*site) }));
	survey_deinit(&trial->survey);
	return survey_init(&trial->survey, request);
}

struct error *collector_judge_loops(const struct collector *collector, struct session *session,
				    struct findings *findings, struct blind_spots *blind)
{
	const struct recording *recording = session_recording(session);
	__cleanup(loop_trial_deinit) struct loop_trial trial = {
		.collector = collector,
		.session = session,
		.recording = recording,
		.findings = findings,
		.usual = usual_costs(&recording->costs),
		.request = { .arch = collector->arch, .witnesses = &collector->witnesses },
		.rulings = calloc(NR_FINDING_KINDS, sizeof(*trial.rulings)),
	};

	if (!trial.rulings)
		return &error_no_memory;
	TRY(find_hot_functions(&trial));
	hash_map_for_each(entry, &trial.functions) {
		if (!entry->value.is_wanted)
			continue;
		TRY(survey_function(&trial, &entry->value));
		vector_for_each(loop, &trial.survey) {
			if (!loop->is_hot)
				continue;
			note_blind_spots(blind, loop);
			TRY(try_loop(&trial, loop));
		}
		for_each_bit(kind, finding_kinds_of_loops())
			TRY(pronounce(&trial, kind));
	}
	return NULL;
}
