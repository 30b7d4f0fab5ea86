/* Gathers what annotation.c lays out. */
#include "lib/analysis/annotate/annotation.h"

void annotator_deinit(struct annotator *annotator)
{
	insn_window_cache_deinit(&annotator->windows);
	sighting_map_deinit(&annotator->sightings);
	vector_deinit(&annotator->witnesses);
}

static struct sighting *sighting_for(struct annotator *annotator, const struct session_sample *at,
				     int offset)
{
	u64 key = (u64)at->location->id << 32 | at->event->index << 8 | (u8)offset;
	struct sighting *sighting = sighting_map_get(&annotator->sightings, key);

	if (sighting && !sighting->location)
		*sighting = (struct sighting){ .location = at->location,
					       .event = at->event->index,
					       .offset = offset };
	return sighting;
}

/* What a copy moves could be of any type, so of a masked one only the mask counts. */
static void add_mask(struct lane_stats *stats, const struct nearby_insn *nearby,
		     const struct sample *sample)
{
	struct lane_set mask;

	if (nearby_mask(nearby, sample, &mask)) {
		stats->classes[LANE_NORMAL] += lane_set_count(&mask);
		stats->inactive += nearby->insn.mask.nr_lanes - lane_set_count(&mask);
	}
}

static void add_indices(struct index_stats *stats, const struct arch *arch,
			const struct nearby_insn *nearby, const struct sample *sample)
{
	struct index_stats seen = { .time = sample->time };
	struct lanes indices;

	if (!nearby_indices(nearby, sample, &indices))
		return;
	seen.patterns[index_pattern_of(arch, &nearby->insn, &indices)] = 1;
	for (; seen.nr < min(indices.nr, MAX_SHOWN_INDICES); seen.nr++)
		seen.first[seen.nr] =
			lane_signed(lane_bits(indices.data, indices.type, seen.nr), indices.type);
	index_stats_merge(stats, &seen);
}

/* From afar, often only a loop's constants are left, and they would outweigh its data. */
static bool sees_enough(const struct nearby_insn *nearby)
{
	for (unsigned int i = 0; nearby->distance && i < nearby->insn.nr_operands; i++) {
		const struct insn_operand *operand = &nearby->insn.operands[i];

		if ((nearby->ran ? operand->written : operand->read) && !(nearby->visible & BIT(i)))
			return false;
	}
	return true;
}

static struct error *add_lanes(struct annotator *annotator, const struct session_sample *at,
			       const struct nearby_insn *nearby)
{
	struct sighting *sighting = sighting_for(annotator, at, nearby->offset);
	const struct insn *insn = &nearby->insn;
	struct lanes lanes;

	if (!sighting)
		return &error_no_memory;
	if (!sighting->insn.length)
		sighting->insn = *insn;
	if (sighting->insn.type != insn->type)
		return NULL;
	if (insn->kind == INSN_GATHER)
		add_indices(&sighting->indices, annotator->arch, nearby, &at->sample);
	if (!sees_enough(nearby))
		return NULL;
	if (!insn_knows_its_lanes(insn)) {
		add_mask(&sighting->lanes, nearby, &at->sample);
		return NULL;
	}
	for_each_bit(i, nearby->visible) {
		if (!nearby_lanes(nearby, i, &at->sample, &lanes) || lanes.type != insn->type)
			continue;
		lane_stats_add(&sighting->lanes, &lanes);
		if (annotator->exponents && insn_is_float_arithmetic(insn))
			TRY(exponent_log_add(annotator->exponents, &lanes));
	}
	return NULL;
}

struct error *annotator_add(struct annotator *annotator, struct disassembler *disassembler,
			    const struct session_sample *sample)
{
	struct sighting *sighting = sighting_for(annotator, sample, 0);
	const struct insn_window *window;

	if (!sighting)
		return &error_no_memory;
	if (annotator->exponents)
		TRY(exponent_log_begin_sample(annotator->exponents));
	annotator->arch = disassembler->arch;
	sighting->samples++;
	sighting->period += sample->sample.period;
	sighting->amount += event_attr_amount(&sample->event->attr, 1, sample->sample.period);
	if (!sighting->insn.length && sample->sample.code.size)
		sighting->insn = insn_at(annotator->arch, sample->location, &sample->sample);
	if (annotator->arch->flow)
		TRY(witnesses_add(&annotator->witnesses, annotator->arch, sample));
	if (!sample_live_regs(&sample->sample))
		return NULL;
	TRY(insn_window_find(&annotator->windows, disassembler, sample->location, &sample->sample,
			     &window));
	insn_window_for_each(nearby, window)
		TRY(add_lanes(annotator, sample, nearby));
	return NULL;
}

struct error *annotator_merge(struct annotator *into, struct annotator *from)
{
	into->arch = into->arch ?: from->arch;
	hash_map_for_each(entry, &from->sightings) {
		struct sighting *sighting = sighting_map_get(&into->sightings, entry->key);

		if (!sighting)
			return &error_no_memory;
		if (sighting->location)
			sighting_merge(sighting, &entry->value);
		else
			*sighting = entry->value;
	}
	return witnesses_merge(&into->witnesses, &from->witnesses);
}
