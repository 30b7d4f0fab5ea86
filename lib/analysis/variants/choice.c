#include "lib/analysis/variants/choice.h"

#include "lib/base/cleanup.h"

enum {
	MAX_TRAIL = 256,	  /* steps that an address is followed for */
	MAX_CHOOSER_STEPS = 2048, /* each of its branches costs several walks */
};

/* Among the holders. After a store, what is left in a register is no argument and no result. */
#define UNSTORED BIT(63)

struct trail {
	const struct routine *routine;
	const struct word_transfer *transfers; /* by step */
	struct handovers *found;
	u64 function;

	size_t nr;
	struct trail_mark {
		u32 step;
		u64 holders; /* that have the address before it */
	} marks[MAX_TRAIL];
};

static void mark_successors(struct trail *trail, u32 step, u64 holders)
{
	array_for_each(next, trail->routine->steps.items[step].next) {
		u64 fresh = holders;

		for (size_t i = 0; i < trail->nr; i++)
			fresh &= trail->marks[i].step == *next ? ~trail->marks[i].holders : fresh;
		if (*next != NO_STEP && fresh && holders != UNSTORED && trail->nr < MAX_TRAIL)
			trail->marks[trail->nr++] = (struct trail_mark){ *next, holders };
	}
}

static struct error *hand_over(struct trail *trail, struct destination destination, u64 more)
{
	destination.offset += more;
	return vector_append(trail->found, (struct handover){ trail->function, destination });
}

static struct error *follow_step(struct trail *trail, struct trail_mark mark)
{
	const struct word_transfer *transfer = &trail->transfers[mark.step];
	const struct routine_step *step = &trail->routine->steps.items[mark.step];
	u64 after = mark.holders & (~transfer->overwritten | UNSTORED);
	/* All returns lead to the same caller. */
	const struct destination use = {
		step->insn.landmark == LANDMARK_RETURN ? 0 : step->address * 64, BASE_USE
	};

	array_for_each(copy, transfer->copies)
		after |= mark.holders & copy->from ? copy->to : 0;
	for (size_t i = 0; i < ARRAY_SIZE(transfer->stored); i++) {
		if (!(mark.holders & transfer->stored[i]))
			continue;
		TRY(hand_over(trail, transfer->destination, i * sizeof(u64)));
		after &= ~UNSTORED;
	}
	for_each_bit(holder, mark.holders & UNSTORED ? mark.holders & transfer->used : 0)
		TRY(hand_over(trail, use, holder));
	mark_successors(trail, mark.step, after);
	return NULL;
}

static struct error *follow(struct trail *trail, u32 origin)
{
	const struct word_transfer *transfer = &trail->transfers[origin];

	if (!transfer->receiver)
		return hand_over(trail, transfer->destination, 0);
	trail->nr = 0;
	mark_successors(trail, origin, transfer->receiver | UNSTORED);
	for (size_t i = 0; i < trail->nr; i++)
		TRY(follow_step(trail, trail->marks[i]));
	return NULL;
}

struct error *routine_list_handovers(const struct routines *routines, const struct routine *routine,
				     const struct ranges *pointers, struct handovers *ret)
{
	__cleanup_free struct word_transfer *transfers =
		calloc(routine->steps.nr + 1, sizeof(*transfers));
	struct trail trail = { .routine = routine, .transfers = transfers, .found = ret };
	const struct code code = location_code(routines->known);

	if (!transfers)
		return &error_no_memory;
	vector_for_each(step, &routine->steps)
		routines->rules->find_transfer(&step->insn, step->address,
					       &transfers[step - routine->steps.items]);
	for (u32 i = 0; i < routine->steps.nr; i++) {
		const struct range *pointer = ranges_find(pointers, transfers[i].loaded_from);

		trail.function = pointer ? pointer->value : transfers[i].constant;
		if (trail.function && trail.function - code.address < code.bytes.size)
			TRY(follow(&trail, i));
	}
	return NULL;
}

/* Whether a path leads from @from to @to that avoids @branch and, if @is_direct, any call. */
static bool leads(const struct routine *routine, u32 from, u32 to, u32 branch, bool is_direct)
{
	const struct routine_step *steps = routine->steps.items;
	bool seen[MAX_CHOOSER_STEPS] = {};
	u32 pending[MAX_CHOOSER_STEPS + 1];
	size_t nr = 0;

	for (pending[nr++] = from; nr;) {
		u32 at = pending[--nr];

		if (at == NO_STEP || at == branch || seen[at])
			continue;
		/* Compilers repeat a call on each of the paths that lead to it. */
		if (at == to ||
		    (!is_direct && steps[to].callee && steps[at].callee == steps[to].callee))
			return true;
		if (is_direct && steps[at].insn.landmark == LANDMARK_CALL)
			continue;
		seen[at] = true;
		array_for_each(next, steps[at].next)
			pending[nr++] = *next;
	}
	return false;
}

/* A branch out of the function is itself the step that it chooses. */
static bool side_leads(const struct routine *routine, u32 branch, unsigned int side, u32 to,
		       bool is_direct)
{
	return branch == to ? side :
			      leads(routine, routine->steps.items[branch].next[side], to, branch,
				    is_direct);
}

static enum choice choice_of_side(const struct routines *routines, const struct routine *routine,
				  u32 branch, unsigned int side, u32 narrow, u32 wide)
{
	const struct routine_step *steps = routine->steps.items;
	u32 compare = branch - 1;

	if (!side_leads(routine, branch, side, narrow, true) ||
	    !side_leads(routine, branch, !side, wide, true) ||
	    side_leads(routine, branch, side, wide, false))
		return CHOICE_NONE;
	while (compare && steps[compare].insn.op == OP_COPY)
		compare--;
	if (routines->rules->tests_size(&steps[compare].insn, &steps[branch].insn))
		return CHOICE_BY_SIZE;
	return side_leads(routine, branch, !side, narrow, false) ? CHOICE_NONE : CHOICE_BY_FLAG;
}

enum choice routine_choice(const struct routines *routines, const struct routine *routine,
			   u32 narrow, u32 wide)
{
	enum choice choice = CHOICE_NONE;

	if (routine->steps.nr > MAX_CHOOSER_STEPS || narrow == NO_STEP || wide == NO_STEP)
		return CHOICE_NONE;
	for (u32 i = 1; i < routine->steps.nr; i++) {
		for (unsigned int side = 0;
		     side < 2 && routine->steps.items[i].insn.flow == FLOW_BRANCH; side++) {
			enum choice found =
				choice_of_side(routines, routine, i, side, narrow, wide);

			choice = max(choice, found);
		}
	}
	return choice;
}
