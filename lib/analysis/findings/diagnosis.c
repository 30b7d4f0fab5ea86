#include "lib/analysis/findings/diagnosis.h"

void diagnosis_deinit(struct diagnosis *diagnosis)
{
	insn_window_cache_deinit(&diagnosis->windows);
	spot_map_deinit(&diagnosis->spots);
	array_for_each(plain, diagnosis->plain) {
		vector_deinit(plain);
		vector_deinit(&plain->counts);
	}
	hash_map_for_each(entry, &diagnosis->tallies)
		free(entry->value);
	tally_map_deinit(&diagnosis->tallies);
	fp_modes_deinit(&diagnosis->fp_modes);
}

static struct tally *tally_for(struct diagnosis *diagnosis, const struct location *location,
			       u32 event, unsigned int symptom)
{
	u64 key = diagnosis_key(location, event, symptom);
	struct tally **slot = tally_map_get(&diagnosis->tallies, key);

	if (!slot || *slot)
		return slot ? *slot : NULL;
	*slot = calloc(1, sizeof(**slot));
	if (!*slot) {
		tally_map_remove(&diagnosis->tallies, key);
		return NULL;
	}
	(*slot)->location = location;
	return *slot;
}

/* Judges @sample, which stands for @count samples at @location. */
static struct error *judge(struct diagnosis *diagnosis, const struct location *location, u32 event,
			   const struct sample *sample, const struct insn_window *window, u64 count,
			   u32 *ret_symptoms)
{
	const struct arch *arch = diagnosis->arch;
	unsigned int mode = sample->has_fp_state ? arch->insns->fp_mode(sample->fp_control) : 0;
	struct symptoms symptoms;

	symptoms_find(arch, diagnosis->cpu, window, sample, &symptoms);
	for_each_bit(symptom, symptoms.found) {
		struct tally *tally = tally_for(diagnosis, location, event, symptom);

		if (!tally)
			return &error_no_memory;
		if (!tally->samples || sample->time < tally->first.time) {
			tally->first.time = sample->time;
			if (symptom < NR_FINDING_KINDS)
				evidence_take(arch, symptom, symptoms.culprits[symptom], sample,
					      &tally->first);
		}
		tally->samples += count;
		tally->with_ftz += !!(mode & FP_MODE_FTZ);
		tally->with_daz += !!(mode & FP_MODE_DAZ);
	}
	*ret_symptoms = symptoms.found;
	return NULL;
}

struct error *diagnosis_judge_plain(struct diagnosis *diagnosis, u32 event,
				    const struct plain_spot *spot)
{
	const struct sample sample = { .misc = spot->misc,
				       .tid = spot->tid,
				       .time = spot->first_time };
	const struct insn_window *window;
	u32 symptoms;

	TRY(insn_window_find(&diagnosis->windows, diagnosis->arch, spot->location, &sample,
			     &window));
	return judge(diagnosis, spot->location, event, &sample, window, spot->samples, &symptoms);
}

static struct error *add_trap(struct diagnosis *diagnosis, const struct session_sample *trap)
{
	const struct sample *sample = &trap->sample;
	struct tally *tally =
		tally_for(diagnosis, trap->location, trap->event->index, FINDING_FP_TRAP);
	const struct insn_window *window;
	struct stack stack;

	if (!tally)
		return &error_no_memory;
	tally->trap_flags |= sample->trap_flags;
	if (tally->samples++)
		return NULL;
	tally->first = (struct evidence){ .tid = sample->tid, .time = sample->time };
	TRY(insn_window_find(&diagnosis->windows, diagnosis->arch, trap->location, sample,
			     &window));
	insn_window_for_each(nearby, window)
	{
		if (!nearby->offset)
			evidence_take(diagnosis->arch, FINDING_FP_TRAP, nearby, sample,
				      &tally->first);
	}
	stack = resolver_stack(trap->resolver, trap->thread, &trap->event->attr, sample);
	for (size_t i = 1; i < stack.nr && i <= TRAP_MAX_CALLERS; i++)
		tally->callers[i - 1] = stack.frames[i].location;
	return NULL;
}

static struct error *add_plain(struct plain_spots *spots, const struct location *location,
			       const struct sample *sample)
{
	while (spots->counts.nr <= location->id)
		TRY(vector_append(&spots->counts, 0));
	if (spots->counts.items[location->id]++)
		return NULL;
	return vector_append(
		spots, (struct plain_spot){ location, sample->time, 0, sample->tid, sample->misc });
}

static struct error *add_sample(struct diagnosis *diagnosis, const struct session_sample *at,
				bool judge_now, u32 *ret_symptoms)
{
	const struct sample *sample = &at->sample;
	bool has_vectors = sample_live_regs(sample),
	     has_state = has_vectors || sample->has_fp_state;
	u32 event = at->event->index;
	const struct insn_window *window;
	struct spot *spot;

	if (!has_state && !sample->code.size && !judge_now && event < NR_PLAIN_EVENTS)
		return add_plain(&diagnosis->plain[event], at->location, sample);
	spot = spot_map_get(&diagnosis->spots, diagnosis_key(at->location, event, 0));
	if (!spot)
		return &error_no_memory;
	spot->location = at->location;
	spot->samples++;
	spot->with_state += has_state;
	spot->with_vectors += has_vectors;
	spot->with_code += !!sample->code.size;
	TRY(insn_window_find(&diagnosis->windows, diagnosis->arch, at->location, sample, &window));
	TRY(judge(diagnosis, at->location, event, sample, window, 1, ret_symptoms));
	if (!sample->has_fp_state)
		return NULL;
	return fp_modes_add(&diagnosis->fp_modes, diagnosis->arch, at, window);
}

struct error *diagnosis_add(struct diagnosis *diagnosis, const struct recording *recording,
			    const struct session_sample *sample, u32 *ret_kinds)
{
	struct error *err = NULL;
	u32 symptoms = 0;

	if (!diagnosis->arch) {
		diagnosis->arch = arch_by_name(recording->arch_name);
		if (diagnosis->arch->insns)
			diagnosis->cpu = diagnosis->arch->insns->cpu_widths(
				recording->cpu_flags, recording->cpu_id,
				recording->cpu_description);
	}
	if (diagnosis->arch->insns && sample->sample.trap_flags) {
		symptoms = BIT(FINDING_FP_TRAP);
		err = add_trap(diagnosis, sample);
	} else if (diagnosis->arch->insns && sample_in_user_mode(&sample->sample)) {
		err = add_sample(diagnosis, sample, ret_kinds, &symptoms);
	}
	if (ret_kinds)
		*ret_kinds = symptoms & low_bits(NR_FINDING_KINDS);
	return err;
}

static void merge_spot(struct spot *into, const struct spot *from)
{
	into->location = from->location;
	into->samples += from->samples;
	into->with_state += from->with_state;
	into->with_vectors += from->with_vectors;
	into->with_code += from->with_code;
}

static void merge_tally(struct tally *into, const struct tally *from)
{
	if (from->first.time < into->first.time) {
		into->first = from->first;
		memcpy(into->callers, from->callers, sizeof(into->callers));
	}
	into->samples += from->samples;
	into->with_ftz += from->with_ftz;
	into->with_daz += from->with_daz;
	into->trap_flags |= from->trap_flags;
}

struct error *diagnosis_merge(struct diagnosis *into, struct diagnosis *from)
{
	if (!into->arch) {
		into->arch = from->arch;
		into->cpu = from->cpu;
	}
	for (u32 event = 0; event < NR_PLAIN_EVENTS; event++) {
		vector_for_each(spot, &from->plain[event]) {
			spot->samples = from->plain[event].counts.items[spot->location->id];
			TRY(vector_append(&into->plain[event], *spot));
		}
	}
	hash_map_for_each(entry, &from->spots) {
		struct spot *spot = spot_map_get(&into->spots, entry->key);

		if (!spot)
			return &error_no_memory;
		merge_spot(spot, &entry->value);
	}
	hash_map_for_each(entry, &from->tallies) {
		struct tally **slot = tally_map_get(&into->tallies, entry->key);

		if (!slot)
			return &error_no_memory;
		if (*slot)
			merge_tally(*slot, entry->value);
		else
			*slot = take(entry->value);
	}
	return fp_modes_merge(&into->fp_modes, &from->fp_modes);
}
