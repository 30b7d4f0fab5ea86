#include "lib/analysis/code/typed_regs.h"

static bool names(const struct insn_operand *operand, const struct register_value *reg)
{
	return operand->place == PLACE_VECTOR && operand->reg == reg->number;
}

static void set_lanes(struct typed_vector *vector, enum lane_type type, unsigned int nr_used,
		      const struct lane_set *active)
{
	unsigned int nr = vector->reg->qwords * sizeof(u64) / lane_size(type);

	vector->lanes = (struct lanes){ vector->reg->data, type, nr, *active };
	vector->nr_used = min(nr_used, nr);
	lane_set_clip(&vector->lanes.active, vector->nr_used);
}

/* Takes the type from @nearby if the sample has the register as that saw it. */
static bool type_by(struct typed_vector *vector, const struct nearby_insn *nearby,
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
		set_lanes(vector, lanes.type, lanes.nr, &lanes.active);
	return lanes.type;
}

/* Arithmetic knows best, and a copy least; among equals, the next instruction and the nearest. */
static void find_type(struct typed_vector *vector, const struct typed_regs *typed,
		      const struct sample *sample)
{
	const struct insn_window *window = typed->window;
	const unsigned int bits_not_floats = BIT(LANE_NAN) | BIT(LANE_DENORMAL);
	const struct nearby_insn *next = typed->next;

	vector->certain =
		next && insn_knows_its_lanes(&next->insn) && type_by(vector, next, sample);
	insn_window_for_each(nearby, window) {
		if (!vector->certain && insn_knows_its_lanes(&nearby->insn))
			vector->certain = type_by(vector, nearby, sample);
	}
	if (vector->certain || (next && type_by(vector, next, sample)))
		return;
	insn_window_for_each(nearby, window) {
		if (type_by(vector, nearby, sample) &&
		    !(lanes_classes(&vector->lanes) & bits_not_floats))
			return;
	}
	/* What is about to be overwritten is not judged, but it is likely of the same type. */
	set_lanes(vector, next ? insn_vector_type(&next->insn, vector->reg->number) : LANE_NONE, 0,
		  &(struct lane_set){});
}

static bool is_near(const struct register_value *reg, const struct insn_window *window)
{
	insn_window_for_each(nearby, window) {
		if (nearby->mask_visible && names(&nearby->insn.mask, reg))
			return true;
		for_each_bit(i, nearby->visible) {
			if (names(&nearby->insn.operands[i], reg))
				return true;
		}
	}
	return false;
}

static void find_roles(struct typed_vector *vector, const struct typed_regs *typed)
{
	const struct insn *next = typed->next ? &typed->next->insn : NULL;

	vector->is_result = typed->last && !typed->last->insn.unknown &&
			    typed->last->insn.vectors_written & BIT(vector->reg->number);
	vector->is_near = is_near(vector->reg, typed->window);
	vector->is_mask = next && names(&next->mask, vector->reg);
	for (unsigned int i = 0; next && i < next->nr_operands; i++) {
		if (names(&next->operands[i], vector->reg)) {
			vector->read |= next->operands[i].read;
			vector->written |= next->operands[i].written;
		}
	}
}

void typed_regs_take(const struct typing_options *options, const struct insn_window *window,
		     const struct sample *sample, struct typed_regs *ret)
{
	const struct sample_regs *regs = sample_live_regs(sample) ?: &sample->user_regs;
	const struct lane_set all = lane_set_all();

	ret->nr_vectors = 0;
	ret->last = ret->next = NULL;
	ret->window = window;
	insn_window_for_each(nearby, window) {
		if (!nearby->distance && sample_live_regs(sample))
			*(nearby->ran ? &ret->last : &ret->next) = nearby;
	}
	registers_list(options->arch, options->wanted, sample, regs, &ret->registers);
	for (size_t i = 0; i < ret->registers.nr; i++) {
		struct typed_vector *vector = &ret->vectors[ret->nr_vectors];

		if (ret->registers.items[i].kind != REGISTER_VECTOR)
			continue;
		ret->nr_vectors++;
		*vector = (struct typed_vector){ .reg = &ret->registers.items[i],
						 .certain = options->force_type };
		find_roles(vector, ret);
		if (options->force_type)
			set_lanes(vector, options->type, VECTOR_MAX_BYTES, &all);
		else
			find_type(vector, ret, sample);
	}
}

void register_summary_add(struct register_summary *summary, const struct typed_regs *typed)
{
	summary->samples++;
	for (size_t i = 0; i < typed->nr_vectors; i++) {
		const struct typed_vector *vector = &typed->vectors[i];
		const struct register_value *reg = vector->reg;
		struct register_stats *stats = &summary->registers[reg->number][reg->vector_class];
		struct lanes lanes = lanes_all_active(reg->data, LANE_NONE, reg->qwords);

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
		for (size_t i = 0; i < MAX_VECTOR_CLASSES; i++) {
			struct register_stats *sum = &into->registers[n][i];
			const struct register_stats *more = &from->registers[n][i];

			sum->stem = sum->stem ?: more->stem;
			for (unsigned int type = 0; type < NR_LANE_TYPES; type++) {
				sum->samples[type] += more->samples[type];
				lane_stats_merge(&sum->lanes[type], &more->lanes[type]);
			}
		}
	}
}
