#include "lib/symbol/frame_state.h"

enum {
	FIRST_REG_ORIGIN = 1,
	FIRST_INSN_ORIGIN = FIRST_REG_ORIGIN + FRAME_MAX_REGS,
	/* No frame is this large, and no sum of a few such offsets overflows. */
	MAX_OFFSET = 1 << 28,
};

static const struct term unknown;

bool terms_related(const struct term *a, const struct term *b)
{
	return a->origin && a->origin == b->origin && a->nr_loads == b->nr_loads &&
	       !memcmp(a->offsets, b->offsets, a->nr_loads * sizeof(*a->offsets));
}

/* @a - @b, for terms that are related. */
static s32 distance(const struct term *a, const struct term *b)
{
	return a->offsets[a->nr_loads] - b->offsets[b->nr_loads];
}

static bool is_below(const struct term *a, const struct term *b)
{
	return terms_related(a, b) && distance(a, b) < 0;
}

static struct term plus(struct term term, s32 offset)
{
	s64 sum = (s64)term.offsets[term.nr_loads] + offset;

	if (!term.origin || sum < -MAX_OFFSET || sum > MAX_OFFSET)
		return unknown;
	term.offsets[term.nr_loads] = sum;
	return term;
}

static struct term at_root(unsigned int reg)
{
	return (struct term){ .origin = FIRST_REG_ORIGIN + reg };
}

void frame_state_init(struct frame_state *state, const struct abi *abi)
{
	*state = (struct frame_state){};
	for (unsigned int reg = 0; reg < abi->nr_regs; reg++)
		state->regs[reg] = reg == abi->ip ? unknown : at_root(reg);
}

static const struct frame_slot *find_slot(const struct frame_state *state,
					  const struct term *address)
{
	for (size_t i = 0; i < state->nr_slots; i++) {
		if (terms_equal(&state->slots[i].address, address))
			return &state->slots[i];
	}
	return NULL;
}

/* Memory that no slot covers is taken to be as it was at the root, if it was in use then. */
static struct term load(const struct frame_state *state, const struct abi *abi, struct term address)
{
	const struct frame_slot *slot = find_slot(state, &address);
	struct term first_sp = at_root(abi->sp);

	if (slot)
		return slot->value;
	if (!address.origin || address.origin >= FIRST_INSN_ORIGIN ||
	    address.nr_loads == TERM_MAX_LOADS || is_below(&address, &first_sp))
		return unknown;
	address.nr_loads++;
	return address;
}

/* Drops the slots that start from @low up to before @high bytes above @address. */
static void drop_slots(struct frame_state *state, const struct term *address, s32 low, s32 high)
{
	size_t nr = 0;

	for (const struct frame_slot *slot = state->slots; slot < state->slots + state->nr_slots;
	     slot++) {
		if (!terms_related(&slot->address, address) ||
		    distance(&slot->address, address) < low ||
		    distance(&slot->address, address) >= high)
			state->slots[nr++] = *slot;
	}
	state->nr_slots = nr;
}

/*
 * A store through another origin is taken to miss the slots, as no code overwrites what it
 * needs to return. That comes first in a function, so later stores may go without a slot.
 */
static void store(struct frame_state *state, const struct abi *abi, struct term address,
		  struct term value, s32 size)
{
	const struct term *sp = &state->regs[abi->sp];
	bool is_in_frame = terms_related(&address, sp) ||
			   terms_related(&address, &state->regs[abi->fp]) ||
			   address.origin == at_root(abi->sp).origin;

	drop_slots(state, &address, 1 - abi->word_size, size);
	if (is_in_frame && value.origin && state->nr_slots < FRAME_MAX_SLOTS)
		state->slots[state->nr_slots++] = (struct frame_slot){ address, value };
}

static void move(struct frame_state *state, const struct abi *abi, const struct value_move *what)
{
	struct term address = plus(state->regs[what->base], what->offset);

	switch (what->kind) {
	case MOVE_SET:
		state->regs[what->reg] = address;
		break;
	case MOVE_LOAD:
		state->regs[what->reg] = load(state, abi, address);
		break;
	case MOVE_STORE:
		store(state, abi, address, state->regs[what->reg], what->size);
		break;
	case MOVE_SPOIL:
		store(state, abi, address, unknown, what->size);
		break;
	}
}

/*
 * Assembly has its own rules for its own subroutines. So a register that the ABI gives up
 * keeps its value if that may be the way back from a realigned stack: the code relies on it
 * then, and it is the last to be asked.
 */
static void call(struct frame_state *state, const struct abi *abi)
{
	const struct term *sp = &state->regs[abi->sp];

	for_each_bit(reg, low_bits(abi->nr_regs) & ~abi->preserved & ~BIT(abi->sp)) {
		if (!sp->origin || terms_related(&state->regs[reg], sp))
			state->regs[reg] = unknown;
	}
}

void frame_state_apply(struct frame_state *state, const struct abi *abi,
		       const struct insn_effects *effects, u32 id)
{
	struct term *sp = &state->regs[abi->sp], old_sp = *sp;
	bool sets_sp = effects_move_sp(abi, effects);

	for (size_t i = 0; i < effects->nr_moves; i++)
		move(state, abi, &effects->moves[i]);
	for_each_bit(reg, effects->clobbers | BIT(abi->ip))
		state->regs[reg] = unknown;
	/* After a realignment, what is stored can be found from the new stack pointer. */
	if (sets_sp && !sp->origin && old_sp.origin)
		sp->origin = FIRST_INSN_ORIGIN + id;
	if (effects->path == PATH_CALL)
		call(state, abi);
	if (effects->path == PATH_CALL || (sets_sp && !is_below(sp, &old_sp)))
		drop_slots(state, sp, INT32_MIN, 0);
}

bool frame_state_meet(struct frame_state *state, const struct frame_state *other)
{
	bool changed = false;
	size_t nr = 0;

	for (size_t reg = 0; reg < FRAME_MAX_REGS; reg++) {
		if (state->regs[reg].origin && !terms_equal(&state->regs[reg], &other->regs[reg])) {
			state->regs[reg] = unknown;
			changed = true;
		}
	}
	for (size_t i = 0; i < state->nr_slots; i++) {
		const struct frame_slot *same = find_slot(other, &state->slots[i].address);

		if (same && terms_equal(&same->value, &state->slots[i].value))
			state->slots[nr++] = state->slots[i];
	}
	changed |= nr < state->nr_slots;
	state->nr_slots = nr;
	return changed;
}

struct caller_places caller_places_at_entry(const struct abi *abi)
{
	struct caller_places places = {};

	for (unsigned int reg = 0; reg < abi->nr_regs; reg++)
		places.regs[reg] = (struct value_place){ .kind = VALUE_IN_REG, .reg = reg };
	places.regs[abi->sp].offset = abi->word_size;
	places.regs[abi->ip] =
		(struct value_place){ VALUE_IN_MEMORY, PLACE_FROM_CFA, -abi->word_size, 0 };
	return places;
}

static struct term evaluate(const struct frame_state *state, const struct abi *abi,
			    const struct value_place *place, struct term cfa)
{
	struct term term;

	if (place->kind == VALUE_LOST)
		return unknown;
	term = plus(place->reg == PLACE_FROM_CFA ? cfa : state->regs[place->reg], place->offset);
	return place->kind == VALUE_IN_REG ? term : plus(load(state, abi, term), place->addend);
}

/* The address that @value was loaded from, if it was. */
static struct term source_of(struct term value)
{
	if (!value.nr_loads)
		return unknown;
	value.offsets[value.nr_loads--] = 0;
	return value;
}

struct caller_terms frame_state_evaluate(const struct frame_state *state, const struct abi *abi,
					 const struct caller_places *places)
{
	struct term cfa = evaluate(state, abi, &places->regs[abi->sp], unknown);
	struct caller_terms caller = {};

	for (unsigned int reg = 0; reg < abi->nr_regs; reg++)
		caller.regs[reg] = evaluate(state, abi, &places->regs[reg], cfa);
	/* Code that takes its arguments off the stack moves the return address first. */
	caller.regs[abi->sp] = plus(source_of(caller.regs[abi->ip]), abi->word_size);
	return caller;
}

/* A search for the place of a value. */
struct search {
	const struct frame_state *state;
	const struct abi *abi;
	const struct term *cfa; /* unknown while that is what is sought */
	struct value_place found;
};

static bool in_regs(struct search *search, const struct term *value, u64 regs)
{
	for_each_bit(reg, regs) {
		const struct term *held = &search->state->regs[reg];

		if (terms_related(held, value)) {
			search->found =
				(struct value_place){ VALUE_IN_REG, reg, distance(value, held), 0 };
			return true;
		}
	}
	return false;
}

/* The surest register first. */
static bool in_any_reg(struct search *search, const struct term *value)
{
	const struct abi *abi = search->abi;

	return in_regs(search, value, BIT(abi->sp)) || in_regs(search, value, BIT(abi->fp)) ||
	       in_regs(search, value, abi->preserved) ||
	       in_regs(search, value, low_bits(abi->nr_regs));
}

/* A sample has nothing from below the stack pointer. */
static bool at_address(struct search *search, const struct term *address, s32 addend)
{
	if (is_below(address, &search->state->regs[search->abi->sp]))
		return false;
	if (terms_related(address, search->cfa))
		search->found = (struct value_place){ .reg = PLACE_FROM_CFA,
						      .offset = distance(address, search->cfa) };
	else if (!in_any_reg(search, address))
		return false;
	search->found.kind = VALUE_IN_MEMORY;
	search->found.addend = addend;
	return true;
}

static bool in_slots(struct search *search, const struct term *value)
{
	for (size_t i = 0; i < search->state->nr_slots; i++) {
		const struct frame_slot *slot = &search->state->slots[i];

		if (terms_related(&slot->value, value) &&
		    at_address(search, &slot->address, distance(value, &slot->value)))
			return true;
	}
	return false;
}

static bool where_loaded_from(struct search *search, const struct term *value)
{
	struct term address = source_of(*value);

	return address.origin && !find_slot(search->state, &address) &&
	       at_address(search, &address, value->offsets[value->nr_loads]);
}

/* A slot is surer than a register, which a subroutine in assembly need not preserve. */
static bool anywhere(struct search *search, const struct term *value)
{
	return in_slots(search, value) || in_any_reg(search, value) ||
	       where_loaded_from(search, value);
}

/* A frame pointer holds even where a callee takes its arguments off the stack. */
static bool find_cfa(struct search *search, const struct term *cfa)
{
	const struct abi *abi = search->abi;

	return (in_regs(search, cfa, BIT(abi->fp)) && is_frame_pointer(abi, &search->found)) ||
	       in_regs(search, cfa, BIT(abi->sp)) || anywhere(search, cfa);
}

/* Of a register that is not preserved, the simple places are all that assembly relies on. */
static bool find_reg(struct search *search, const struct term *value, unsigned int reg)
{
	if (search->abi->preserved & BIT(reg))
		return in_slots(search, value) || in_regs(search, value, BIT(reg)) ||
		       anywhere(search, value);
	return (in_regs(search, value, BIT(reg)) && !search->found.offset) ||
	       ((in_slots(search, value) || where_loaded_from(search, value)) &&
		search->found.reg == PLACE_FROM_CFA && !search->found.addend);
}

bool frame_state_locate(const struct frame_state *state, const struct abi *abi,
			const struct caller_terms *caller, struct caller_places *ret)
{
	const struct term *cfa = &caller->regs[abi->sp], *ip = &caller->regs[abi->ip];
	struct search search = { state, abi, &unknown, {} };

	*ret = (struct caller_places){};
	if (!find_cfa(&search, cfa))
		return false;
	ret->regs[abi->sp] = search.found;
	search.cfa = cfa;
	if (!where_loaded_from(&search, ip) && !anywhere(&search, ip))
		return false;
	ret->regs[abi->ip] = search.found;
	for_each_bit(reg, low_bits(abi->nr_regs) & ~BIT(abi->sp) & ~BIT(abi->ip)) {
		if (caller->regs[reg].origin && find_reg(&search, &caller->regs[reg], reg))
			ret->regs[reg] = search.found;
	}
	return true;
}
