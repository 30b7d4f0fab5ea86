#include "lib/analysis/code/insn_window.h"

enum {
	REACH = 5 /* instructions, on each side */
};

/* The registers that change between the sample and some instruction. */
struct clobbers {
	u32 vectors;
	u32 preds;
};

static void clobber(struct clobbers *clobbers, const struct insn *insn)
{
	clobbers->vectors |= insn->flow == FLOW_BARRIER ? UINT32_MAX : insn->vectors_written;
	clobbers->preds |= insn->flow == FLOW_BARRIER ? UINT32_MAX : insn->preds_written;
}

static bool survives(const struct insn_operand *operand, const struct clobbers *clobbers)
{
	return !((operand->place == PLACE_PRED ? clobbers->preds : clobbers->vectors) &
		 BIT(operand->reg));
}

/* Sets what is visible of @nearby, and adds it to what lies @between the sample and the rest. */
static void pass_over(struct nearby_insn *nearby, struct clobbers *between)
{
	const struct insn *insn = &nearby->insn;
	struct clobbers beyond = *between;
	const struct clobbers *for_inputs = nearby->ran ? &beyond : between;

	clobber(&beyond, insn);
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		const struct insn_operand *operand = &insn->operands[i];
		bool is_result = nearby->ran && operand->written, visible;

		if (!is_result && !operand->read)
			continue;
		/* The recorder works out an address from the general registers as they are now. */
		if (operand->place == PLACE_MEMORY)
			visible = !nearby->distance && !(nearby->ran && insn->writes_gpr);
		else
			visible = survives(operand, is_result ? between : for_inputs);
		nearby->visible |= visible << i;
	}
	nearby->mask_visible = insn->mask.place && survives(&insn->mask, for_inputs);
	*between = beyond;
}

struct walk {
	size_t nr;
	struct nearby_insn items[REACH];
	struct clobbers between;
	bool is_stuck; /* at code that is there, but does not decode */
};

static const struct insn *walk_to(struct walk *walk, const struct code_view *code, int offset,
				  bool ran)
{
	struct nearby_insn *nearby = &walk->items[walk->nr];

	*nearby = (struct nearby_insn){ .offset = offset, .distance = walk->nr, .ran = ran };
	if (!code_decode(code, offset, &nearby->insn)) {
		walk->is_stuck =
			byte_span_from(code->bytes, code->at + offset).size >= INSN_MAX_LENGTH;
		return NULL;
	}
	pass_over(nearby, &walk->between);
	walk->nr++;
	return &nearby->insn;
}

/* Finds the input of @user that @loader, which runs just before it, takes from memory. */
static void see_through_load(struct nearby_insn *user, const struct nearby_insn *loader)
{
	struct insn *insn = &user->insn;

	if (!loader->insn.loads || !(insn_is_float_arithmetic(insn) || insn->saturates) ||
	    insn->writes_gpr || insn->nr_operands == INSN_MAX_OPERANDS)
		return;
	for (unsigned int i = 0; !user->ran && i < insn->nr_operands; i++)
		user->visible |= (insn->operands[i].place == PLACE_MEMORY && insn->operands[i].read)
				 << i;
	for (unsigned int i = 0; i < insn->nr_operands; i++) {
		struct insn_operand input = insn->operands[i];

		if (input.place != PLACE_VECTOR || input.reg != loader->insn.operands[0].reg ||
		    !input.read || (user->visible & BIT(i) && !(user->ran && input.written)))
			continue;
		input.place = PLACE_LOADED;
		input.written = false;
		user->visible |= BIT(insn->nr_operands);
		insn->operands[insn->nr_operands++] = input;
		user->load_offset = loader->offset;
		return;
	}
}

static void walk_around(struct disassembler *disassembler, const struct code_view *code, bool exact,
			struct walk *back, struct walk *ahead)
{
	const struct insn *insn = walk_to(exact ? back : ahead, code, 0, exact);
	int offsets[REACH], next = 0;
	size_t nr;

	if (!insn)
		return;
	while (insn && insn->flow == FLOW_NEXT && ahead->nr < REACH) {
		next += insn->length;
		insn = walk_to(ahead, code, next, false);
	}
	nr = code_find_predecessors(disassembler, code, offsets, REACH - back->nr);
	for (size_t i = 0; i < nr && walk_to(back, code, offsets[i], true); i++)
		;
	if (back->nr > 1)
		see_through_load(&back->items[0], &back->items[1]);
	if (ahead->nr > 1)
		see_through_load(&ahead->items[1], &ahead->items[0]);
}

static bool is_item(const struct nearby_insn *nearby)
{
	return insn_is_vector(&nearby->insn) ||
	       (nearby->insn.kind == INSN_FPU && !nearby->distance);
}

static void keep(struct insn_window *window, const struct walk *walk, size_t index)
{
	const struct nearby_insn *nearby = &walk->items[index];

	if (index >= walk->nr)
		return;
	window->in_fpu |= !index && nearby->insn.kind == INSN_FPU;
	window->on_tiles |= insn_width(&nearby->insn) == WIDTH_TILE;
	window->unknown_isas |= nearby->insn.unknown ? BIT(nearby->insn.isa) : 0;
	window->preds |= nearby->insn.preds;
	if (is_item(nearby))
		window->items[window->nr++] = *nearby;
}

static size_t count_items(const struct walk *walk)
{
	size_t count = 0;

	for (size_t i = 0; i < walk->nr; i++)
		count += is_item(&walk->items[i]);
	return count;
}

static struct insn_window *insn_window_create(struct disassembler *disassembler,
					      const struct code_view *code, bool exact)
{
	struct walk back = {}, ahead = {};
	struct insn_window *window;
	size_t nr;

	walk_around(disassembler, code, exact, &back, &ahead);
	nr = count_items(&back) + count_items(&ahead);
	window =
		calloc(1, sizeof(*window) + nr * (sizeof(*window->items) + sizeof(*window->fates)));
	if (!window)
		return NULL;
	window->disassembler = disassembler;
	window->location = code->location;
	window->fates = (struct known_fates *)(window->items + nr);
	window->stamp = code_stamp_of(code);
	window->unknown_isas = back.is_stuck || ahead.is_stuck ? BIT(ISA_NONE) : 0;
	window->nr_insns = back.nr + ahead.nr;
	for (size_t i = 0; i < REACH; i++) {
		keep(window, &back, i);
		keep(window, &ahead, i);
	}
	return window;
}

struct error *insn_window_find(struct insn_window_cache *cache, struct disassembler *disassembler,
			       const struct location *location, const struct sample *sample,
			       const struct insn_window **ret)
{
	bool exact = sample_follows_its_ip(sample);
	struct insn_window **slot =
		insn_window_map_get(&cache->by_location, (u64)location->id << 1 | exact);

	if (!slot)
		return &error_no_memory;
	if (!*slot || !code_stamp_fits(&(*slot)->stamp, sample)) {
		struct code_view code = code_view_of(disassembler->arch, location, sample);

		free(*slot);
		*slot = insn_window_create(disassembler, &code, exact);
	}
	*ret = *slot;
	return *slot ? NULL : &error_no_memory;
}

void insn_window_cache_deinit(struct insn_window_cache *cache)
{
	hash_map_for_each(entry, &cache->by_location)
		free(entry->value);
	insn_window_map_deinit(&cache->by_location);
}

enum value_fate nearby_fate(const struct insn_window *window, const struct nearby_insn *nearby,
			    const struct sample *sample, enum lane_class class)
{
	struct known_fates *known = &window->fates[nearby - window->items];
	enum value_fate *fate = class == LANE_NAN ? &known->of_nan : &known->of_inf;

	if (!*fate) {
		struct code_view code =
			code_view_of(window->disassembler->arch, window->location, sample);

		*fate = value_fate(window->disassembler, &code, nearby->offset, class);
	}
	return *fate;
}

static struct byte_span operand_bytes(const struct insn_operand *operand, int insn_offset,
				      const struct sample *sample)
{
	const struct sample_regs *regs = sample_live_regs(sample);
	const unaligned_u64 *data = NULL;
	unsigned int qwords = 0;

	if (operand->place >= PLACE_MEMORY) {
		for (u32 i = 0; i < sample->nr_operands; i++) {
			if (sample->operands[i].insn_offset == insn_offset)
				return sample->operands[i].bytes;
		}
	} else if (regs && operand->place == PLACE_VECTOR) {
		data = sample_regs_vector(regs, operand->reg, &qwords);
	} else if (regs) {
		data = sample_regs_pred(regs, operand->reg, &qwords);
	}
	return (struct byte_span){ (const u8 *)data, data ? qwords * sizeof(u64) : 0 };
}

static int operand_offset(const struct nearby_insn *nearby, const struct insn_operand *operand)
{
	return operand->place == PLACE_LOADED ? nearby->load_offset : nearby->offset;
}

bool nearby_lacks_memory(const struct nearby_insn *nearby, unsigned int index,
			 const struct sample *sample)
{
	const struct insn_operand *operand = &nearby->insn.operands[index];
	int offset = operand_offset(nearby, operand);

	/* No recorder looks before the code which it took, and not every one past the IP. */
	if (offset > 0 || (operand->place == PLACE_LOADED && offset + (int)sample->code_before < 0))
		return false;
	return operand->place >= PLACE_MEMORY && operand->read &&
	       !operand_bytes(operand, offset, sample).size;
}

bool nearby_mask_lanes(const struct nearby_insn *nearby, const struct sample *sample,
		       struct lanes *ret)
{
	const struct insn_operand *mask = &nearby->insn.mask;
	unsigned int nr = mask->nr_lanes;
	struct byte_span bytes;

	if (!nearby->mask_visible)
		return false;
	if (mask->place == PLACE_PRED)
		nr = ALIGN(nr * nearby->insn.mask_stride, 64) / 64;
	bytes = operand_bytes(mask, nearby->offset, sample);
	*ret = lanes_all_active(bytes.data, mask->type, nr);
	return bytes.data && bytes.size >= nr * lane_size(mask->type);
}

bool nearby_mask(const struct nearby_insn *nearby, const struct sample *sample,
		 struct lane_set *ret)
{
	const struct insn *insn = &nearby->insn;
	struct lanes mask;

	if (!nearby_mask_lanes(nearby, sample, &mask))
		return false;
	*ret = (struct lane_set){};
	if (insn->mask_stride == 1) {
		for (unsigned int i = 0; i < mask.nr; i++)
			ret->words[i] = lane_bits(mask.data, LANE_NONE, i) &
					low_bits(insn->mask.nr_lanes - 64 * i);
		return true;
	}
	for (unsigned int n = 0; n < insn->mask.nr_lanes; n++) {
		unsigned int bit = insn->mask_bit + n * insn->mask_stride;

		if (lane_bits(mask.data, LANE_U8, bit / 8) & BIT(bit % 8))
			lane_set_add(ret, n);
	}
	return true;
}

/* From the active lanes of an instruction to those of its @operand. */
static void spread_mask(struct lane_set *mask, const struct insn_operand *operand)
{
	struct lane_set bits = *mask;

	*mask = (struct lane_set){};
	for (unsigned int n = 0; n < operand->nr_lanes; n++) {
		/* A broadcast lane counts if any lane does. */
		if (operand->lanes_per_bit ? lane_set_has(&bits, n / operand->lanes_per_bit) :
					     lane_set_count(&bits))
			lane_set_add(mask, n);
	}
}

bool nearby_active_lanes(const struct nearby_insn *nearby, unsigned int index,
			 const struct sample *sample, struct lane_set *ret)
{
	const struct insn *insn = &nearby->insn;
	const struct insn_operand *operand = &insn->operands[index];

	if (insn->mask.place && (operand->lanes_per_bit || insn_is_float_arithmetic(insn))) {
		if (!nearby_mask(nearby, sample, ret))
			return false;
		if (operand->lanes_per_bit != 1)
			spread_mask(ret, operand);
	} else {
		*ret = lane_set_all();
	}
	if (!(nearby->ran && operand->written) && operand->ignored_lanes)
		ret->words[0] &= ~(u64)operand->ignored_lanes;
	return true;
}

bool nearby_lanes(const struct nearby_insn *nearby, unsigned int index, const struct sample *sample,
		  struct lanes *ret)
{
	const struct insn *insn = &nearby->insn;
	const struct insn_operand *operand = &insn->operands[index];
	bool is_result = nearby->ran && operand->written;
	unsigned int size = operand->nr_lanes * lane_size(operand->type);
	struct byte_span bytes;

	if (!(nearby->visible & BIT(index)))
		return false;
	bytes = operand_bytes(operand, operand_offset(nearby, operand), sample);
	ret->data = bytes.data;
	ret->type = is_result && !index ? insn->result_type : operand->type;
	ret->nr = min(size, bytes.size) >> __builtin_ctz(lane_size(ret->type));
	return ret->nr && nearby_active_lanes(nearby, index, sample, &ret->active);
}

const char *operand_name(const struct arch *arch, const struct insn_operand *operand,
			 char space[REGISTER_NAME_MAX])
{
	unsigned int qwords = operand->nr_lanes * lane_size(operand->type) / sizeof(u64);
	struct register_value reg = { REGISTER_VECTOR, operand->reg,
				      .stem = arch_vector_name(arch, qwords) };

	if (operand->place == PLACE_PRED)
		reg.stem = arch->pred_name;
	if (operand->place == PLACE_MEMORY)
		reg = (struct register_value){ .stem = "mem" };
	*register_name(space, &reg) = '\0';
	return space;
}

static inline unsigned int classes_as(const struct lanes *lanes, enum lane_type type)
{
	unsigned int classes = 0;

	for (unsigned int first = 0; first < lanes->nr; first += 64) {
		u64 active = lanes->active.words[first / 64];

		for (unsigned int i = first; i < min(lanes->nr, first + 64); i++, active >>= 1)
			classes |= (active & 1)
				   << lane_classify(lane_bits(lanes->data, type, i), type);
	}
	return classes;
}

unsigned int lanes_classes(const struct lanes *lanes)
{
	/* This runs several times for each sample, and is far faster for a constant type. */
	if (lanes->type == LANE_F32)
		return classes_as(lanes, LANE_F32);
	return lanes->type == LANE_F64 ? classes_as(lanes, LANE_F64) :
					 classes_as(lanes, lanes->type);
}
