#include "lib/render/decoded.h"

void sample_decoder_deinit(struct sample_decoder *decoder)
{
	insn_window_cache_deinit(&decoder->windows);
	hash_map_for_each(entry, &decoder->graphs)
		flow_graph_deinit(&entry->value);
	flow_graphs_deinit(&decoder->graphs);
	buffer_deinit(&decoder->text);
}

static struct error *find_loop(struct sample_decoder *decoder, const struct arch *arch,
			       const struct location *location, struct decoded_insn *decoded)
{
	const struct symbol *function = location_extent(location);
	struct flow_graph *graph;
	u32 loop;

	if (!function)
		return NULL;
	graph = flow_graphs_get(&decoder->graphs, (uintptr_t)function);
	if (!graph)
		return &error_no_memory;
	if (!graph->arch)
		TRY(flow_graph_init(graph, arch, location));
	loop = flow_loop_at(graph, location->address);
	if (loop) {
		decoded->loop = flow_loop_address(graph, loop);
		decoded->loop_line = flow_loop_line(graph, loop);
	}
	return NULL;
}

static const char *role_of(bool is_read, bool is_written)
{
	if (is_read)
		return is_written ? "input+result" : "input";
	return is_written ? "result" : "unused";
}

static struct decoded_operand *add_operand(struct decoded_insn *decoded, const struct arch *arch,
					   const struct insn_operand *operand, const char *role)
{
	struct decoded_operand *added = &decoded->operands[decoded->nr_operands++];

	*added = (struct decoded_operand){
		.role = role, .lanes = { .type = operand->type, .nr = operand->nr_lanes }
	};
	operand_name(arch, operand, added->name);
	return added;
}

/* @nearby is the instruction with what the sample holds of it, or NULL if that is nothing. */
static void add_vector_operands(struct decoded_insn *decoded, const struct arch *arch,
				const struct nearby_insn *nearby, const struct sample *sample)
{
	const struct insn *insn = &decoded->insn;
	struct decoded_operand *added;
	struct lanes lanes;

	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		const struct insn_operand *operand = &insn->operands[i];

		added = add_operand(decoded, arch, operand,
				    role_of(operand->read, operand->written));
		if (!i && !operand->read && insn->result_type)
			added->lanes.type = insn->result_type;
		if (nearby && nearby_lanes(nearby, i, sample, &lanes))
			added->lanes = lanes;
		added->has_active =
			added->lanes.data ||
			(nearby && nearby_active_lanes(nearby, i, sample, &added->lanes.active));
	}
	if (!insn->mask.place)
		return;
	added = add_operand(decoded, arch, &insn->mask, "mask");
	added->has_active = nearby && nearby_mask_lanes(nearby, sample, &lanes);
	if (added->has_active)
		added->lanes = lanes;
}

/* The predicates that it uses, but neither as an operand nor as its mask of lanes. */
static u64 unlisted_preds(const struct insn *insn)
{
	u64 preds = insn->preds & ~BIT(0);

	if (insn->mask.place || !insn->pred_bits)
		return 0;
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		if (insn->operands[i].place == PLACE_PRED)
			preds &= ~BIT(insn->operands[i].reg);
	}
	return preds;
}

/* The mask of a gather, a blend or a compression does not say lane by lane what takes part. */
static void add_other_masks(struct decoded_insn *decoded, const struct arch *arch,
			    const struct sample *sample)
{
	const struct sample_regs *regs = sample_live_regs(sample);
	const struct insn *insn = &decoded->insn;
	const u64 preds = unlisted_preds(insn);

	if (preds || insn->kind == INSN_GATHER) {
		for (unsigned int i = 0; i < decoded->nr_operands; i++)
			decoded->operands[i].has_active = false;
	}
	if (preds) {
		const struct insn_operand mask = { PLACE_PRED, next_bit(preds, 0), .nr_lanes = 1 };
		struct decoded_operand *added = add_operand(decoded, arch, &mask, "mask");
		unsigned int qwords;

		if (regs && !(sample_follows_its_ip(sample) && insn->preds_written & preds))
			added->lanes = lanes_all_active(sample_regs_pred(regs, mask.reg, &qwords),
							LANE_NONE, 1);
	}
}

/* An instruction without vectors lists no operands, but may have this one. */
static void add_address(struct decoded_insn *decoded, const struct arch *arch,
			const struct sample *sample)
{
	const struct sampled_access access =
		sampled_access(arch, &decoded->insn, 0, sample_follows_its_ip(sample), sample);
	struct decoded_operand *memory = NULL;

	if (!access.size)
		return;
	for (unsigned int i = 0; i < decoded->insn.nr_operands; i++) {
		if (decoded->insn.operands[i].place == PLACE_MEMORY)
			memory = &decoded->operands[i];
	}
	if (!memory)
		memory = add_operand(decoded, arch, &(struct insn_operand){ .place = PLACE_MEMORY },
				     role_of(access.reads, access.writes));
	memory->has_address = true;
	memory->address = access.address;
}

static struct error *add_texts(struct buffer *text, const struct arch *arch, u64 address,
			       struct decoded_insn *decoded)
{
	size_t name_at;

	text->size = 0;
	arch->insns->format(&decoded->insn, address, text);
	buffer_add_char(text, '\0');
	name_at = text->size;
	arch->insns->name(&decoded->insn, text);
	decoded->text = buffer_string(text);
	decoded->name = text->failed ? "" : decoded->text + name_at;
	return buffer_error(text);
}

struct error *sample_decode(struct sample_decoder *decoder, struct disassembler *disassembler,
			    const struct session_sample *item, struct decoded_insn *ret)
{
	const struct arch *arch = disassembler->arch;
	const struct sample *sample = &item->sample;
	const struct nearby_insn *own = NULL;
	const struct insn_window *window;

	ret->insn = insn_at(arch, item->location, sample);
	ret->loop_line = NULL;
	ret->nr_operands = 0;
	if (!ret->insn.length)
		return NULL;
	TRY(insn_window_find(&decoder->windows, disassembler, item->location, sample, &window));
	insn_window_for_each(nearby, window)
		own = nearby->offset ? own : nearby;
	add_vector_operands(ret, arch, own, sample);
	add_other_masks(ret, arch, sample);
	add_address(ret, arch, sample);
	TRY(find_loop(decoder, arch, item->location, ret));
	return add_texts(&decoder->text, arch, item->location->address, ret);
}
