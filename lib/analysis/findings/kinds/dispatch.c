#include <math.h>

#include "lib/analysis/findings/collect.h"
#include "lib/analysis/findings/kinds/kind.h"
#include "lib/analysis/variants/variant_search.h"
#include "lib/base/text.h"

enum {
	MAX_HOT_FUNCTIONS = 96, /* of one binary */
	BASELINE_BITS = 128,
	MAX_SKID = 8, /* instructions */
};

/* Percentages of the event. */
static const double MIN_FINDING_SHARE = 5, MIN_FUNCTION_SHARE = 0.1;

/* Loads, shuffles and remainders gain less: code that may be twice as fast is 1.6 times. */
static const double DAMPING = 0.7;

/* The sites of one event in one binary. */
struct binary_sites {
	VECTOR(const struct sample_site *);
	u64 samples;
};

struct function_heat {
	const struct sample_site *hottest;
	u64 samples;
};

/* The key's function is 0. */
DEFINE_HASH_MAP(sites_by_binary, struct function_key, struct binary_sites, function_key_hash,
		function_keys_equal);
DEFINE_INTEGER_MAP(function_heats, struct function_heat);

struct binary_verdict {
	const struct recording *recording;
	struct binary_sites sites;
	struct variant_search search;

	const struct hot_function *example; /* the hottest that has a wider variant */
	u64 samples;			    /* of all of those */
	size_t nr_functions;
};

static void verdict_deinit(struct binary_verdict *verdict)
{
	variant_search_deinit(&verdict->search);
}

/* The arithmetic that the most samples of a function waited for; else where they stopped. */
static const struct routine_step *busiest_step(const struct hot_function *hot)
{
	const struct routine_step *steps = hot->routine->steps.items;
	u32 at = routine_step_at(hot->routine, hot->hottest->address);

	if (at == NO_STEP)
		return NULL;
	for (u32 back = 0; back <= min(at, MAX_SKID); back++) {
		if (insn_is_arithmetic(&steps[at - back].insn))
			return &steps[at - back];
	}
	return &steps[at];
}

/* 0 for scalar code, also where a part that is seldom run has vectors. */
static unsigned int bits_in_use(const struct hot_function *hot)
{
	const struct routine *routine = hot->routine;
	struct routine loop =
		routine_loop_at(routine, routine_step_at(routine, hot->hottest->address));

	return loop.steps.nr && !loop.bits && routine->bits <= BASELINE_BITS ? 0 : routine->bits;
}

static enum cost_id cost_of_work(const struct routine *routine)
{
	bool on_doubles = routine->float_types & BIT(LANE_F64);

	if (!routine->float_types)
		return COST_LOGIC;
	if (routine->ops & (BIT(OP_DIVIDE) | BIT(OP_ROOT)))
		return on_doubles ? COST_DIVIDE_F64 : COST_DIVIDE_F32;
	return COST_MULTIPLY;
}

/* By how much the CPU's rate of such arithmetic is higher at the wider width; 0 if unknown. */
static double peak_gain(const struct cpu_costs *costs, const struct hot_function *hot)
{
	const struct routine *routine = hot->routine, *kernel = hot->wider.kernel;
	const unsigned int narrow = bits_in_use(hot);
	const unsigned int lane = routine->float_types & BIT(LANE_F64) ? 64 :
				  kernel->lane_bits		       ?:
									 32;
	const struct cost *cost = costs->of[cost_of_work(routine)];
	u32 before =
		(narrow ? 0 : cost[COST_SCALAR].interval) ?: cost[cost_width_of(narrow)].interval;
	u32 after = cost[cost_width_of(kernel->bits)].interval;
	double gain = (double)kernel->bits / (narrow ?: lane);

	if (!before || !after)
		return 0;
	if (routine->float_types && kernel->ops & ~routine->ops & BIT(OP_MULTIPLY_ADD))
		gain *= 2;
	return max(1.0, gain * min(before, after) / after);
}

static void estimate(struct advice *advice, const struct binary_verdict *verdict)
{
	const struct cpu_costs *costs = &verdict->recording->costs;
	double samples_after = 0;

	vector_for_each(hot, &verdict->search.hot) {
		double gain;

		if (!hot->wider.tie)
			continue;
		gain = peak_gain(costs, hot);
		if (!gain)
			return;
		samples_after += (double)hot->samples / pow(gain, DAMPING);
	}
	advice->speedup = (double)verdict->samples / samples_after;
	buffer_printf(&advice->basis,
		      "At %u bits this CPU can do this function's arithmetic at most %.1f times "
		      "as fast. Whole functions gain less, and those that wait for memory little.",
		      verdict->example->wider.kernel->bits, peak_gain(costs, verdict->example));
}

static void describe(struct buffer *out, const struct binary_verdict *verdict)
{
	static const char *const ties[] = {
		[TIE_TABLE] = "which stands beside it in a table",
		[TIE_BRANCH] = "which a branch can choose in its place",
		[TIE_POINTER] = "which can be put in the same pointer",
		[TIE_NAME] = "its variant by name",
	};
	const struct hot_function *hot = verdict->example;
	const struct variant *wider = &hot->wider;

	if (bits_in_use(hot))
		buffer_printf(out, "This function uses %u bits (%s)", hot->routine->bits,
			      insn_isa_name(hot->routine->isa));
	else
		buffer_add_string(out, "This function runs scalar code");
	buffer_printf(out, ", while %s, %s, uses %u bits (%s) and was never sampled.",
		      wider->entry->symbol->name, ties[wider->tie], wider->kernel->bits,
		      insn_isa_name(wider->kernel->isa));
	if (verdict->nr_functions > 1)
		buffer_printf(out, " It is the hottest of %zu such functions in %s.",
			      verdict->nr_functions, hot->hottest->dso->name);
}

/* A library has one setting for all its functions, of which only some have the newest variant. */
static const struct variant_word *best_word(const struct variant_search *search)
{
	const struct variant_word *best = NULL;

	vector_for_each(hot, &search->hot) {
		if (hot->wider.word && (!best || hot->wider.word > best))
			best = hot->wider.word;
	}
	return best;
}

static void prescribe(struct buffer *out, const struct binary_verdict *verdict)
{
	const struct variant_library *library = verdict->search.library;
	const struct variant_word *word = best_word(&verdict->search);

	if (*verdict->search.option) {
		buffer_add_string(out, "Run the command without its option ");
		buffer_add_printable(out, verdict->search.option);
		buffer_add_char(out, '.');
		return;
	}
	if (!library || !library->remedy || (library->remedy_takes_word && !word))
		return;
	buffer_add_string(out, library->remedy);
	if (library->remedy_takes_word)
		buffer_printf(out, "%s.", word->text);
}

static void take_evidence(struct finding_draft *draft, const struct binary_verdict *verdict)
{
	const struct routine_step *step = busiest_step(verdict->example);
	struct first_sample first = {};
	bool is_set = false;

	if (step) {
		draft->evidence.insn = step->insn;
		draft->evidence.offset = (int)(step->address - draft->location->address);
	}
	for (size_t i = 0; i < verdict->sites.nr; i++) {
		const struct sample_site *site = verdict->sites.items[i];

		if (function_of(site->location) != function_of(draft->location))
			continue;
		first_sample_note(&first, is_set, site->first);
		is_set = true;
	}
	draft->evidence.time = first.time;
	draft->evidence.tid = first.tid;
}

static int compare_heat(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return compare(b->samples, a->samples) ?: compare(a->hottest->address, b->hottest->address);
}

static struct error *sum_functions(const struct binary_sites *sites, struct function_heats *heats)
{
	vector_for_each(site, sites) {
		struct function_heat *heat =
			function_heats_get(heats, function_of((*site)->location));
		const struct sample_site *best;

		if (!heat)
			return &error_no_memory;
		best = heat->hottest;
		if (!best ||
		    (compare((*site)->counts.samples, best->counts.samples) ?:
			     compare(best->location->address, (*site)->location->address)) > 0)
			heat->hottest = *site;
		heat->samples += (*site)->counts.samples;
	}
	return NULL;
}

static struct error *list_hot_functions(struct binary_verdict *verdict)
{
	__cleanup(function_heats_deinit) struct function_heats heats = {};
	struct variant_search *search = &verdict->search;

	vector_for_each(site, &verdict->sites) {
		const u64 address = (*site)->location->address;

		TRY(ranges_add(&search->sampled, address, address + 1, 0));
	}
	TRY(sum_functions(&verdict->sites, &heats));
	hash_map_for_each(entry, &heats) {
		const struct function_heat *heat = &entry->value;
		const double percent = recording_user_percent(verdict->recording,
							      heat->hottest->event, heat->samples);

		if (percent >= MIN_FUNCTION_SHARE)
			TRY(vector_append(&search->hot,
					  (struct hot_function){ heat->hottest->location,
								 heat->samples,
								 .percent = percent }));
	}
	vector_sort(&search->hot, compare_heat);
	search->hot.nr = min(search->hot.nr, MAX_HOT_FUNCTIONS);
	return NULL;
}

static bool matters(const struct recording *recording, u32 event, u64 samples)
{
	return samples >= MIN_FINDING_SAMPLES &&
	       recording_user_percent(recording, event, samples) >= MIN_FINDING_SHARE;
}

static struct error *judge_binary(const struct collector *collector, struct session *session,
				  struct binary_sites sites, struct findings *findings)
{
	const struct recording *recording = session_recording(session);
	__cleanup(verdict_deinit) struct binary_verdict verdict = {
		.recording = recording,
		.sites = sites,
		.search = { .command = recording->command_line,
			    .cpu_flags = recording->cpu_flags,
			    .cpu = collector->cpu },
	};
	__cleanup(finding_draft_deinit) struct finding_draft draft = {
		.kind = FINDING_DISPATCH,
		.event = sites.items[0]->event,
		.out_of = sites.samples,
		.counts_all = true,
	};

	if (!matters(recording, draft.event, sites.samples))
		return NULL;
	TRY(list_hot_functions(&verdict));
	if (!verdict.search.hot.nr)
		return NULL;
	verdict.search.routines.insns = collector->arch->insns;
	verdict.search.routines.rules = collector->arch->insns->variants;
	verdict.search.routines.known = verdict.search.hot.items[0].hottest;
	TRY(variant_search_run(&verdict.search));
	vector_for_each(hot, &verdict.search.hot) {
		if (!hot->wider.tie)
			continue;
		verdict.example = verdict.example ?: hot;
		verdict.samples += hot->samples;
		verdict.nr_functions++;
		vector_for_each(site, &sites) {
			if (function_of((*site)->location) != function_of(hot->hottest))
				continue;
			first_sample_note(&draft.began, draft.sampled.nr, (*site)->first);
			TRY(vector_append(&draft.sampled, (*site)->location));
		}
	}
	if (!verdict.example || !matters(recording, draft.event, verdict.samples))
		return NULL;
	draft.location = verdict.example->hottest;
	draft.samples = verdict.samples;
	take_evidence(&draft, &verdict);
	describe(&draft.advice.detail, &verdict);
	prescribe(&draft.advice.remedy, &verdict);
	estimate(&draft.advice, &verdict);
	return findings_add(findings, session, &draft);
}

static void free_sites(struct sites_by_binary *binaries)
{
	hash_map_for_each(entry, binaries)
		vector_deinit(&entry->value);
	sites_by_binary_deinit(binaries);
}

static struct error *conclude(const struct collector *collector, struct session *session,
			      struct findings *findings)
{
	__cleanup(free_sites) struct sites_by_binary binaries = {};

	vector_for_each(site, &collector->sites) {
		const struct function_key key = { site->location->dso, .event = site->event };
		struct binary_sites *sites;

		if (key.dso->kind != DSO_FILE || !collector->arch->insns->variants)
			continue;
		sites = sites_by_binary_get(&binaries, key);
		if (!sites)
			return &error_no_memory;
		TRY(vector_append(sites, site));
		sites->samples += site->counts.samples;
	}
	hash_map_for_each(entry, &binaries)
		TRY(judge_binary(collector, session, entry->value, findings));
	return NULL;
}

DEFINE_FINDING_KIND(FINDING_DISPATCH) = {
	.name = "dispatch",
	.seen = "Narrow code runs in place of wider code that the binary has for this CPU",
	.remedy =
		"Have the program choose the wider code, which needs no new build flags: look for "
		"an option or a variable that holds it back, and at how it tests the CPU.",
	.scope = SCOPE_BINARY,
	.tone = TONE_SLOW,
	.needs = NEEDS_CPU_WIDTHS,
	.conclude = conclude,
	.explains = BIT(FINDING_SCALAR) | BIT(FINDING_NARROW) | BIT(FINDING_SHORT_TRIP),
};
