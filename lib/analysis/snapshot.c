#include "lib/analysis/snapshot.h"

static bool names(const struct insn_operand *operand, const struct register_value *reg)
{
	return operand->place == PLACE_VECTOR && operand->reg == reg->number;
}

static void set_lanes(struct snapshot_vector *vector, enum lane_type type, unsigned int nr_used,
		      u64 active)
{
	unsigned int nr = vector->reg->qwords * sizeof(u64) / lane_size(type);

	vector->lanes = (struct lanes){ vector->reg->data, type, nr, active & low_bits(nr) };
	vector->nr_used = min(nr_used, nr);
}

/* Takes the type from @nearby if the sample has the register as that saw it. */
static bool type_by(struct snapshot_vector *vector, const struct nearby_insn *nearby,
		    const struct sample *sample)
{
	const struct insn *insn = &nearby->insn;
	struct lanes lanes = {};

	if (!names(&insn->mask, vector->reg) || !nearby_mask_lanes(nearby, sample, &lanes)) {
		for_each_bit(i, nearby->visible) {
			if (names(&insn->operands[i], vector->reg) &&
			    nearby_lanes(nearby, i, sample, &lanes))
				break;
			lanes.type = LANE_NONE;
		}
	}
	if (lanes.type)
		set_lanes(vector, lanes.type, lanes.nr, lanes.active);
	return lanes.type;
}

/* Arithmetic knows best, and a copy least; among equals, the next instruction and the nearest. */
static void find_type(struct snapshot_vector *vector, const struct snapshot *snapshot,
		      const struct vicinity *vicinity, const struct sample *sample)
{
	const unsigned int bits_not_floats = BIT(LANE_NAN) | BIT(LANE_DENORMAL);
	const struct nearby_insn *next = snapshot->next;

	vector->certain =
		next && insn_knows_its_lanes(&next->insn) && type_by(vector, next, sample);
	vicinity_for_each(nearby, vicinity)
	{
		if (!vector->certain && insn_knows_its_lanes(&nearby->insn))
			vector->certain = type_by(vector, nearby, sample);
	}
	if (vector->certain || (next && type_by(vector, next, sample)))
		return;
	vicinity_for_each(nearby, vicinity)
	{
		if (type_by(vector, nearby, sample) &&
		    !(lanes_classes(&vector->lanes) & bits_not_floats))
			return;
	}
	/* What is about to be overwritten is not judged, but it is likely of the same type. */
	set_lanes(vector, next ? insn_vector_type(&next->insn, vector->reg->number) : LANE_NONE, 0,
		  0);
}

static void find_roles(struct snapshot_vector *vector, const struct snapshot *snapshot)
{
	const struct insn *next = snapshot->next ? &snapshot->next->insn : NULL;

	vector->is_result =
		snapshot->last && snapshot->last->insn.vectors_written & BIT(vector->reg->number);
	vector->is_mask = next && names(&next->mask, vector->reg);
	for (unsigned int i = 0; next && i < next->nr_operands; i++) {
		if (names(&next->operands[i], vector->reg)) {
			vector->read |= next->operands[i].read;
			vector->written |= next->operands[i].written;
		}
	}
}

void snapshot_take(const struct snapshot_options *options, const struct vicinity *vicinity,
		   const struct sample *sample, struct snapshot *ret)
{
	const struct sample_regs *regs = sample_live_regs(sample) ?: &sample->user_regs;

	ret->nr_vectors = 0;
	ret->last = ret->next = NULL;
	vicinity_for_each(nearby, vicinity)
	{
		if (!nearby->distance && sample_live_regs(sample))
			*(nearby->ran ? &ret->last : &ret->next) = nearby;
	}
	registers_list(options->arch, options->wanted, sample, regs, &ret->registers);
	for (size_t i = 0; i < ret->registers.nr; i++) {
		struct snapshot_vector *vector = &ret->vectors[ret->nr_vectors];

		if (ret->registers.items[i].kind != REGISTER_VECTOR)
			continue;
		ret->nr_vectors++;
		*vector = (struct snapshot_vector){ .reg = &ret->registers.items[i],
						    .certain = options->force_type };
		find_roles(vector, ret);
		if (options->force_type)
			set_lanes(vector, options->type, VECTOR_MAX_BYTES, UINT64_MAX);
		else
			find_type(vector, ret, vicinity, sample);
	}
}

void register_summary_add(struct register_summary *summary, const struct snapshot *snapshot)
{
	summary->samples++;
	for (size_t i = 0; i < snapshot->nr_vectors; i++) {
		const struct snapshot_vector *vector = &snapshot->vectors[i];
		const struct register_value *reg = vector->reg;
		struct register_stats *stats =
			&summary->registers[reg->number][__builtin_ctz(reg->qwords / 2)];
		struct lanes lanes = { reg->data, LANE_NONE, reg->qwords, low_bits(reg->qwords) };

		if (vector->certain) {
			lanes = vector->lanes;
			lanes.nr = vector->nr_used;
		}
		stats->stem = reg->stem;
		stats->samples[lanes.type]++;
		lane_stats_add(&stats->lanes[lanes.type], &lanes);
	}
}

void register_summary_merge(struct register_summary *into, const struct register_summary *from)
{
	into->samples += from->samples;
	for (size_t n = 0; n < ARRAY_SIZE(into->registers); n++) {
		for (size_t width = 0; width < NR_VECTOR_CLASSES; width++) {
			struct register_stats *sum = &into->registers[n][width];
			const struct register_stats *more = &from->registers[n][width];

			sum->stem = sum->stem ?: more->stem;
			for (unsigned int type = 0; type < NR_LANE_TYPES; type++) {
				sum->samples[type] += more->samples[type];
				lane_stats_merge(&sum->lanes[type], &more->lanes[type]);
			}
		}
	}
}
