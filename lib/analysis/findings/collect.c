#include "lib/analysis/findings/collect.h"

void sample_counts_add(struct sample_counts *sum, const struct sample_counts *more)
{
	sum->samples += more->samples;
	sum->with_state += more->with_state;
	sum->with_vectors += more->with_vectors;
	sum->with_fp_control += more->with_fp_control;
	sum->with_code += more->with_code;
	sum->lacking_memory += more->lacking_memory;
	sum->in_fpu += more->in_fpu;
	sum->with_fpu_state += more->with_fpu_state;
	sum->on_tiles += more->on_tiles;
	sum->near_unknown += more->near_unknown;
	sum->unknown_isas |= more->unknown_isas;
}

void detection_sum_add(struct detection_sum *sum, const struct detection_sum *more)
{
	sum->samples += more->samples;
	sum->decisive += more->decisive;
	for (size_t i = 0; i < MAX_KIND_COUNTERS; i++)
		sum->counters[i] += more->counters[i];
}

void collector_deinit(struct collector *collector)
{
	insn_window_cache_deinit(&collector->windows);
	vector_for_each(site, &collector->sites) {
		for (struct tally *tally = site->tallies, *next; tally; tally = next) {
			next = tally->next;
			free(tally);
		}
	}
	vector_deinit(&collector->sites);
	vector_deinit(&collector->first_sites);
	vector_deinit(&collector->witnesses);
	python_sites_deinit(&collector->python);
	site_numbers_deinit(&collector->other_sites);
	for_each_bit(kind, ALL_FINDING_KINDS) {
		if (collector->trackers[kind])
			finding_kinds[kind]->tracker->deinit(collector->trackers[kind]);
		free(collector->trackers[kind]);
	}
}

static u64 site_key(const struct location *location, u32 event)
{
	return (u64)event << 32 | location->id;
}

struct sample_site *collector_find_site(const struct collector *collector,
					const struct location *location, u32 event)
{
	const u32 *number;

	if (location->id >= collector->first_sites.nr)
		return NULL;
	number = &collector->first_sites.items[location->id];
	if (*number && collector->sites.items[*number - 1].event != event)
		number = site_numbers_find(&collector->other_sites, site_key(location, event));
	return number && *number ? &collector->sites.items[*number - 1] : NULL;
}

void collector_prefetch(const struct collector *collector, const struct location *location)
{
	if (location->id < collector->first_sites.nr && collector->first_sites.items[location->id])
		prefetch_object(
			&collector->sites.items[collector->first_sites.items[location->id] - 1]);
}

static struct error *add_site(struct collector *collector, const struct location *location,
			      u32 event, struct sample_site **ret)
{
	u32 *number;

	TRY(vector_extend(&collector->first_sites, location->id + 1));
	number = &collector->first_sites.items[location->id];
	if (*number)
		number = site_numbers_get(&collector->other_sites, site_key(location, event));
	if (!number)
		return &error_no_memory;
	TRY(vector_reserve(&collector->sites, USUAL_NR_LOCATIONS));
	TRY(vector_append(&collector->sites,
			  (struct sample_site){ .location = location, .event = event }));
	*number = collector->sites.nr;
	*ret = vector_last(&collector->sites);
	return NULL;
}

/* *@ret is valid until the next call. */
static inline struct error *site_for(struct collector *collector, const struct location *location,
				     u32 event, struct sample_site **ret)
{
	*ret = collector_find_site(collector, location, event);
	return *ret ? NULL : add_site(collector, location, event, ret);
}

static struct error *tally_for(struct sample_site *site, enum finding_kind kind, struct tally **ret)
{
	struct tally **link = &site->tallies;

	while (*link && (*link)->kind != kind)
		link = &(*link)->next;
	*ret = *link = *link ?: calloc(1, sizeof(**link));
	if (!*ret)
		return &error_no_memory;
	(*ret)->kind = kind;
	return NULL;
}

static struct error *tracker_for(struct collector *collector, enum finding_kind kind, void **ret)
{
	void **state = &collector->trackers[kind];

	*ret = *state = *state ?: calloc(1, finding_kinds[kind]->tracker->state_size);
	return *ret ? NULL : &error_no_memory;
}

static struct error *find_facts(struct collector *collector, const struct location *location,
				const struct sample *sample, struct sample_facts *ret)
{
	const struct insn_window *window;

	TRY(insn_window_find(&collector->windows, collector->disassembler, location, sample,
			     &window));
	sample_facts_init(ret, collector->arch, window, sample);
	return NULL;
}

/* The evidence is of the first decisive sample, or else of the first. */
static bool is_better_evidence(const struct tally *tally, bool is_decisive, u64 time)
{
	return !tally->sum.samples || (compare(is_decisive, !!tally->sum.decisive) ?:
					       compare(tally->first.time, time)) > 0;
}

static void tally_add(struct tally *tally, struct detection found, const struct sample_facts *facts)
{
	const struct kind_descriptor *descriptor = finding_kinds[tally->kind];

	for_each_bit(counter, found.counters)
		tally->sum.counters[counter]++;
	if (!found.culprit)
		return;
	if (is_better_evidence(tally, found.is_decisive, facts->sample->time)) {
		evidence_take(facts->arch, found.culprit, facts->sample, &tally->first);
		if (descriptor->add_evidence)
			descriptor->add_evidence(&tally->first, facts);
	}
	first_sample_note(&tally->began, tally->sum.samples,
			  (struct first_sample){ facts->sample->time, facts->sample->tid });
	tally->sum.samples++;
	tally->sum.decisive += found.is_decisive;
}

static struct error *site_detect(struct sample_site *site, const struct sample_facts *facts,
				 u64 *kinds)
{
	site->counts.lacking_memory += facts->lacks_memory;
	site->counts.in_fpu += facts->window->in_fpu;
	site->counts.on_tiles += facts->window->on_tiles;
	site->counts.near_unknown += !!facts->window->unknown_isas;
	site->counts.unknown_isas |= facts->window->unknown_isas;
	for (enum finding_kind kind = 0; kind < NR_FINDING_KINDS; kind++) {
		struct detection found = detect_kind(kind, facts);
		struct tally *tally;

		if (!found.culprit && !found.counters)
			continue;
		TRY(tally_for(site, kind, &tally));
		tally_add(tally, found, facts);
		*kinds |= found.culprit ? BIT(kind) : 0;
	}
	return NULL;
}

static struct error *track(struct collector *collector, const struct session_sample *at,
			   const struct sample_facts *facts)
{
	for (enum finding_kind kind = 0; kind < NR_FINDING_KINDS; kind++) {
		const struct kind_tracker *tracker = finding_kinds[kind]->tracker;
		void *state;

		if (!tracker)
			continue;
		TRY(tracker_for(collector, kind, &state));
		TRY(tracker->add(state, at, facts));
	}
	return NULL;
}

static struct error *add_sample(struct collector *collector, const struct session_sample *at,
				struct symptoms *ret)
{
	const struct sample *sample = &at->sample;
	bool has_vectors = sample_live_regs(sample);
	bool has_state = has_vectors || sample->has_fp_state;
	struct sample_facts facts;
	struct sample_site *site;

	*ret = (struct symptoms){ 0, sample->fp_control, sample->has_fp_state, .is_judged = true };
	TRY(site_for(collector, at->location, at->event->index, &site));
	TRY(witnesses_add(&collector->witnesses, collector->arch, at));
	first_sample_note(&site->first, site->counts.samples,
			  (struct first_sample){ sample->time, sample->tid });
	site->counts.samples++;
	/* Such a sample shows nothing that its loop's code does not. */
	if (!has_state && !sample->code.size && !sample->fpu.size)
		return NULL;
	site->counts.with_state += has_state;
	site->counts.with_vectors += has_vectors;
	site->counts.with_fp_control += sample->has_fp_state;
	site->counts.with_fpu_state += !!sample->fpu.size;
	site->counts.with_code += !!sample->code.size;
	TRY(find_facts(collector, at->location, sample, &facts));
	TRY(site_detect(site, &facts, &ret->kinds));
	return track(collector, at, &facts);
}

static struct error *add_trap(struct collector *collector, const struct session_sample *at,
			      u64 *kinds)
{
	struct sample_facts facts;

	*kinds = finding_kinds_needing(NEEDS_TRAPS);
	TRY(find_facts(collector, at->location, &at->sample, &facts));
	return track(collector, at, &facts);
}

struct error *collector_add(struct collector *collector, struct disassembler *disassembler,
			    const struct recording *recording, const struct session_sample *at,
			    struct symptoms *ret)
{
	struct symptoms symptoms = {};
	const struct insn_set *insns;

	if (!collector->arch) {
		collector->arch = disassembler->arch;
		collector->disassembler = disassembler;
		collector->kinds_of_speed = finding_kinds_of_speed();
		insns = collector->arch->insns;
		if (insns)
			collector->cpu = insns->cpu_widths(recording->cpu_flags, recording->cpu_id,
							   recording->cpu_description);
	}
	if (collector->arch->insns && at->sample.trap_flags)
		TRY(add_trap(collector, at, &symptoms.kinds));
	else if (collector->arch->insns && sample_in_user_mode(&at->sample))
		TRY(add_sample(collector, at, &symptoms));
	if (ret)
		*ret = symptoms;
	if (!at->sample.python.size)
		return NULL;
	return python_sites_add(&collector->python, at,
				collector_suspected_kinds(collector, &symptoms));
}

static struct error *merge_site(struct collector *into, const struct sample_site *from)
{
	struct tally *tally;
	struct sample_site *site;

	TRY(site_for(into, from->location, from->event, &site));
	first_sample_note(&site->first, site->counts.samples, from->first);
	sample_counts_add(&site->counts, &from->counts);
	for (const struct tally *more = from->tallies; more; more = more->next) {
		TRY(tally_for(site, more->kind, &tally));
		if (more->sum.samples &&
		    is_better_evidence(tally, more->sum.decisive, more->first.time))
			tally->first = more->first;
		if (more->sum.samples)
			first_sample_note(&tally->began, tally->sum.samples, more->began);
		detection_sum_add(&tally->sum, &more->sum);
	}
	return NULL;
}

struct error *collector_merge(struct collector *into, struct collector *from)
{
	if (!into->arch) {
		*into = *from;
		*from = (struct collector){};
		return NULL;
	}
	vector_for_each(site, &from->sites)
		TRY(merge_site(into, site));
	TRY(witnesses_merge(&into->witnesses, &from->witnesses));
	TRY(python_sites_merge(&into->python, &from->python));
	for_each_bit(kind, ALL_FINDING_KINDS) {
		void *state;

		if (!from->trackers[kind])
			continue;
		TRY(tracker_for(into, kind, &state));
		TRY(finding_kinds[kind]->tracker->merge(state, from->trackers[kind]));
	}
	return NULL;
}
