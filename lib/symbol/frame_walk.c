#include "lib/symbol/frame_walk.h"

#include "lib/base/hash_map.h"

enum {
	MAX_FUNCTION_SIZE = 1 << 20,
	MAX_FOREIGN_INSNS = 1 << 13,
	MAX_JOINS = 1 << 15,
	/* Real code takes a few steps for each instruction. */
	STEPS_PER_INSN = 64,
	SPARE_STEPS = 1 << 14,
};

/* Nodes, joins and places go by their index, of which 0 is none. */
struct node {
	size_t offset;
	struct insn_effects effects;
	bool lacks_frame_pointer; /* by a walk that could not settle it */
	u32 next;
	u32 target;
	u32 places; /* once it is settled */
	u32 walk;   /* the last that met it */
	u32 join;   /* in that walk */
};

/* Where paths may meet. Only there is a state kept. */
struct join {
	u32 node;
	bool is_reached;
	bool is_queued;
	struct frame_state state;
};

DEFINE_INTEGER_MAP(node_map, u32);

struct walker {
	const struct abi *abi;
	struct byte_span code;
	size_t start;
	size_t end;
	struct frame_table *table;
	struct caller_places at_entry;

	VECTOR(struct node) nodes;
	struct node_map by_offset;
	struct node_map places_by_hash;
	size_t nr_foreign;
	s64 steps_left;
	u32 table_places; /* at the indirect jumps that the function leads to */
	bool tables_differ;

	/* Of the walk at hand. */
	u32 walk;
	VECTOR(struct join) joins;
	VECTOR(u32) pending;
	VECTOR(u32) after_calls;
};

/* What the exits of a walk say. */
struct frame_verdict {
	struct caller_terms at_entry; /* if the root is where a call leads */
	bool confirms_entry;
	bool has_caller;
	bool is_doubtful; /* some exit cannot tell, or tells otherwise */
	struct caller_terms caller;
};

void frame_table_deinit(struct frame_table *table)
{
	vector_deinit(&table->rows);
	vector_deinit(&table->places);
}

static void walker_deinit(struct walker *walker)
{
	vector_deinit(&walker->nodes);
	node_map_deinit(&walker->by_offset);
	node_map_deinit(&walker->places_by_hash);
	vector_deinit(&walker->joins);
	vector_deinit(&walker->pending);
	vector_deinit(&walker->after_calls);
}

static struct node *node_of(const struct walker *walker, u32 index)
{
	return &walker->nodes.items[index];
}

static bool is_inside(const struct walker *walker, size_t offset)
{
	return offset >= walker->start && offset < walker->end;
}

/* *@ret is 0 if there is no instruction, or it is one too many. */
static struct error *find_node(struct walker *walker, size_t offset, u32 *ret)
{
	const u32 *known = node_map_find(&walker->by_offset, offset);
	struct node node = { .offset = offset };
	struct frame_table *table = walker->table;
	u32 *slot;

	*ret = known ? *known : 0;
	if (known)
		return NULL;
	if (offset >= walker->code.size ||
	    (!is_inside(walker, offset) && walker->nr_foreign++ >= MAX_FOREIGN_INSNS) ||
	    !walker->abi->effects(walker->abi, byte_span_from(walker->code, offset),
				  &node.effects)) {
		table->is_open = true;
		return NULL;
	}
	slot = node_map_get(&walker->by_offset, offset);
	if (!slot)
		return &error_no_memory;
	TRY(vector_append(&walker->nodes, node));
	*ret = *slot = walker->nodes.nr - 1;
	walker->steps_left += STEPS_PER_INSN;
	table->reach_start = min(table->reach_start, offset);
	table->reach_end = max(table->reach_end, offset + node.effects.length);
	table->is_open |= node.effects.path == PATH_TAIL_CALL ||
			  node.effects.path == PATH_INDIRECT || node.effects.path == PATH_UNKNOWN;
	return NULL;
}

/*
 * Where a call returns to, past any padding. One that never does may be the last instruction of
 * its function; in a function of unknown bounds, the padding is the only sign of that.
 */
static struct error *find_after_call(struct walker *walker, size_t call, size_t after, u32 *ret)
{
	size_t offset = after;

	for (;; offset += node_of(walker, *ret)->effects.length) {
		TRY(find_node(walker, offset, ret));
		if (!*ret || !node_of(walker, *ret)->effects.is_padding)
			break;
		walker->steps_left--;
	}
	if (is_inside(walker, call) ? !is_inside(walker, offset) : offset != after) {
		walker->table->is_open |= !is_inside(walker, call);
		*ret = 0;
	}
	return NULL;
}

static struct error *link_node(struct walker *walker, u32 index)
{
	struct node node = *node_of(walker, index);
	size_t after = node.offset + node.effects.length;
	enum effect_path path = node.effects.path;

	if (path == PATH_CALL)
		TRY(find_after_call(walker, node.offset, after, &node.next));
	if (path == PATH_NEXT || path == PATH_BRANCH)
		TRY(find_node(walker, after, &node.next));
	if (path == PATH_JUMP || path == PATH_BRANCH)
		TRY(find_node(walker, node.offset + node.effects.target, &node.target));
	*node_of(walker, index) = node;
	return NULL;
}

static struct error *meet_node(struct walker *walker, u32 index, bool is_join)
{
	struct node *node = node_of(walker, index);

	if (!index)
		return NULL;
	is_join |= node->walk == walker->walk;
	if (node->walk != walker->walk) {
		node->walk = walker->walk;
		node->join = 0;
		TRY(vector_append(&walker->pending, index));
	}
	if (!is_join || node->join)
		return NULL;
	if (walker->joins.nr == MAX_JOINS) {
		walker->steps_left = INT64_MIN / 2;
		return NULL;
	}
	node->join = walker->joins.nr;
	return vector_append(&walker->joins, (struct join){ .node = index });
}

/* Finds the instructions of a walk, and its joins. The root's is the first. */
static struct error *discover(struct walker *walker, u32 root)
{
	walker->walk++;
	walker->joins.nr = 0;
	TRY(vector_extend(&walker->joins, 1));
	TRY(meet_node(walker, root, true));
	while (walker->pending.nr && walker->steps_left-- > 0) {
		u32 index = walker->pending.items[--walker->pending.nr];
		const struct node *node = node_of(walker, index);

		if (node->places)
			continue;
		TRY(link_node(walker, index));
		node = node_of(walker, index);
		TRY(meet_node(walker, node->target, true));
		TRY(meet_node(walker, node->next, node->effects.path == PATH_CALL));
	}
	return NULL;
}

static struct error *flow_into(struct walker *walker, u32 index, const struct frame_state *state,
			       bool after_call)
{
	u32 number = node_of(walker, index)->join;
	struct join *join = &walker->joins.items[number];
	const struct term *sp = &state->regs[walker->abi->sp];
	const struct term *met_sp = &join->state.regs[walker->abi->sp];

	/* The call cannot have returned, if the code after it is at another depth. */
	if (after_call && terms_related(sp, met_sp) && !terms_equal(sp, met_sp))
		return NULL;
	if (!join->is_reached)
		join->state = *state;
	else if (!frame_state_meet(&join->state, state))
		return NULL;
	join->is_reached = true;
	if (join->is_queued)
		return NULL;
	join->is_queued = true;
	return vector_append(&walker->pending, number);
}

/* A place in the straight run of instructions from one join to the next. */
struct run_cursor {
	u32 index;
	struct node *node;
	struct frame_state state;
};

static struct run_cursor run_start(const struct walker *walker, const struct join *join)
{
	return (struct run_cursor){ join->node, node_of(walker, join->node), join->state };
}

/* Applies the instruction. False if it ends the run; the cursor then stays there. */
static bool run_on(struct walker *walker, struct run_cursor *run)
{
	u32 next = run->node->next;

	walker->steps_left--;
	frame_state_apply(&run->state, walker->abi, &run->node->effects, run->index);
	if (!next || node_of(walker, next)->join)
		return false;
	run->index = next;
	run->node = node_of(walker, next);
	return true;
}

static struct error *flow_through(struct walker *walker, u32 number, bool past_call)
{
	struct run_cursor run = run_start(walker, &walker->joins.items[number]);
	bool goes_on = true, is_call;

	while (goes_on) {
		u32 target = run.node->target;

		if (run.node->places)
			return NULL;
		goes_on = run_on(walker, &run);
		if (target)
			TRY(flow_into(walker, target, &run.state, false));
	}
	is_call = run.node->effects.path == PATH_CALL;
	if (!run.node->next)
		return NULL;
	if (is_call && !past_call)
		return vector_append(&walker->after_calls, number);
	return flow_into(walker, run.node->next, &run.state, is_call);
}

/* Paths past a call come last, so that others can show that it never returns. */
static struct error *flow(struct walker *walker)
{
	struct frame_state at_root;

	walker->after_calls.nr = 0;
	frame_state_init(&at_root, walker->abi);
	TRY(flow_into(walker, walker->joins.items[1].node, &at_root, false));
	for (size_t nr_calls = 0; walker->steps_left > 0;) {
		if (walker->pending.nr) {
			u32 number = walker->pending.items[--walker->pending.nr];

			walker->joins.items[number].is_queued = false;
			TRY(flow_through(walker, number, false));
		} else if (nr_calls < walker->after_calls.nr) {
			TRY(flow_through(walker, walker->after_calls.items[nr_calls++], true));
		} else {
			break;
		}
	}
	return NULL;
}

static void hear_exit(struct frame_verdict *verdict, const struct abi *abi,
		      const struct caller_terms *caller)
{
	const struct term *cfa = &caller->regs[abi->sp];

	verdict->confirms_entry |= terms_equal(cfa, &verdict->at_entry.regs[abi->sp]);
	if (!cfa->origin) {
		verdict->is_doubtful = true;
	} else if (!verdict->has_caller) {
		verdict->has_caller = true;
		verdict->caller = *caller;
	} else if (terms_related(cfa, &verdict->caller.regs[abi->sp])) {
		verdict->is_doubtful |= !terms_equal(cfa, &verdict->caller.regs[abi->sp]);
		for (unsigned int reg = 0; reg < abi->nr_regs; reg++) {
			if (!terms_equal(&caller->regs[reg], &verdict->caller.regs[reg]))
				verdict->caller.regs[reg] = (struct term){};
		}
	}
}

static const struct caller_places *places_at_exit(const struct walker *walker,
						  const struct node *node)
{
	if (node->places)
		return &walker->table->places.items[node->places];
	if (node->effects.path == PATH_RETURN || node->effects.path == PATH_TAIL_CALL)
		return &walker->at_entry;
	return NULL;
}

static void hear_exits(struct walker *walker, struct frame_verdict *verdict)
{
	vector_for_each(join, &walker->joins) {
		const struct caller_places *places;
		struct caller_terms caller;
		struct run_cursor run;

		if (!join->is_reached)
			continue;
		run = run_start(walker, join);
		do
			places = places_at_exit(walker, run.node);
		while (!places && run_on(walker, &run));
		if (!places)
			continue;
		caller = frame_state_evaluate(&run.state, walker->abi, places);
		hear_exit(verdict, walker->abi, &caller);
	}
}

static struct error *intern_places(struct walker *walker, const struct caller_places *places,
				   u32 *ret)
{
	u32 *known = node_map_get(&walker->places_by_hash, hash_bytes(places, sizeof(*places)));
	struct frame_table *table = walker->table;

	if (!known)
		return &error_no_memory;
	if (!*known || memcmp(&table->places.items[*known], places, sizeof(*places))) {
		TRY(vector_append(&table->places, *places));
		*known = table->places.nr - 1;
	}
	*ret = *known;
	return NULL;
}

static void note_table_jump(struct walker *walker, const struct node *node)
{
	const struct caller_places *all = walker->table->places.items;
	unsigned int sp = walker->abi->sp;

	if (!walker->table_places)
		walker->table_places = node->places;
	walker->tables_differ |= memcmp(&all[node->places].regs[sp],
					&all[walker->table_places].regs[sp], sizeof(*all->regs));
}

static struct error *settle_run(struct walker *walker, const struct join *join,
				const struct caller_terms *caller)
{
	struct run_cursor run = run_start(walker, join);
	bool has_changed = true;
	u32 index = 0;

	do {
		const struct insn_effects *effects = &run.node->effects;
		struct caller_places places;

		if (run.node->places)
			break;
		if (has_changed) {
			index = 0;
			if (frame_state_locate(&run.state, walker->abi, caller, &places))
				TRY(intern_places(walker, &places, &index));
		}
		has_changed = effects->nr_moves || effects->clobbers;
		run.node->places = index;
		run.node->lacks_frame_pointer |= !index && run.state.regs[walker->abi->fp].origin;
		if (effects->path == PATH_INDIRECT)
			note_table_jump(walker, run.node);
	} while (run_on(walker, &run));
	return NULL;
}

/* With no exit to ask, code that no path leads to has the frame of the jump tables, if one. */
static const struct caller_terms *judge(const struct walker *walker, struct frame_verdict *verdict,
					const struct frame_state *at_root, bool is_entry)
{
	if (is_entry && (verdict->confirms_entry || !verdict->has_caller))
		return &verdict->at_entry;
	if (verdict->is_doubtful)
		return NULL;
	if (verdict->has_caller)
		return &verdict->caller;
	if (!walker->table_places || walker->tables_differ)
		return NULL;
	verdict->caller = frame_state_evaluate(at_root, walker->abi,
					       &walker->table->places.items[walker->table_places]);
	return &verdict->caller;
}

static struct error *walk_from(struct walker *walker, u32 root, bool is_entry)
{
	const struct caller_terms *caller;
	struct frame_verdict verdict = {};
	struct frame_state at_root;

	if (!root || node_of(walker, root)->places || walker->steps_left <= 0)
		return NULL;
	TRY(discover(walker, root));
	if (walker->steps_left > 0)
		TRY(flow(walker));
	/* What has not come to rest may claim too much. No more walks follow. */
	if (walker->steps_left <= 0) {
		walker->steps_left = INT64_MIN / 2;
		walker->table->is_open = true;
		return NULL;
	}
	frame_state_init(&at_root, walker->abi);
	verdict.at_entry = frame_state_evaluate(&at_root, walker->abi, &walker->at_entry);
	hear_exits(walker, &verdict);
	caller = judge(walker, &verdict, &at_root, is_entry);
	vector_for_each(join, &walker->joins) {
		if (caller && join->is_reached)
			TRY(settle_run(walker, join, caller));
	}
	return NULL;
}

/* Those that the instructions from *@first on call, which more may follow. */
static struct error *walk_subroutines(struct walker *walker, size_t *first)
{
	for (; *first < walker->nodes.nr; ++*first) {
		const struct node *node = node_of(walker, *first);
		size_t target = node->offset + node->effects.target;
		u32 root;

		if (node->effects.path != PATH_CALL || !node->effects.target ||
		    !is_inside(walker, target))
			continue;
		TRY(find_node(walker, target, &root));
		TRY(walk_from(walker, root, true));
	}
	return NULL;
}

/* The length of the instruction at @offset, or the distance to a settled one within it. */
static size_t stride_at(const struct walker *walker, size_t offset, const struct node *node)
{
	size_t stride = 1;

	for (; stride < node->effects.length && !node->places; stride++) {
		const u32 *inner = node_map_find(&walker->by_offset, offset + stride);

		if (inner && node_of(walker, *inner)->places)
			return stride;
	}
	return max(stride, (size_t)node->effects.length);
}

static struct error *add_row(struct walker *walker, size_t offset, u32 places)
{
	struct frame_table *table = walker->table;
	const struct abi *abi = walker->abi;

	if (table->rows.nr && vector_last(&table->rows)->places == places)
		return NULL;
	table->has_frame_pointer |=
		is_frame_pointer(abi, &table->places.items[places].regs[abi->sp]);
	return vector_append(&table->rows, (struct frame_row){ offset - walker->start, places });
}

static struct error *walk_all(struct walker *walker, bool is_doubtful)
{
	size_t nr_seen = 0, row_start = walker->start;
	bool is_worth_a_walk = true;

	for (size_t offset = walker->start; offset < walker->end;) {
		bool is_first = offset == walker->start;
		const struct node *node;
		u32 index;

		TRY(find_node(walker, offset, &index));
		if (is_first || (is_worth_a_walk && !node_of(walker, index)->effects.is_padding)) {
			TRY(walk_from(walker, index, is_first && !is_doubtful));
			TRY(walk_subroutines(walker, &nr_seen));
			is_worth_a_walk = false;
		}
		node = node_of(walker, index);
		/* A walk that failed would fail again, up to an instruction like these. */
		is_worth_a_walk |= !index || node->places || node->effects.path != PATH_NEXT ||
				   effects_move_sp(walker->abi, &node->effects);
		offset += stride_at(walker, offset, node);
		/* Padding has the frame of what follows. */
		if (node->places || !node->effects.is_padding || offset >= walker->end) {
			TRY(add_row(walker, row_start,
				    !node->places && node->lacks_frame_pointer ? PLACES_LOST :
										 node->places));
			row_start = offset;
		}
	}
	return NULL;
}

struct error *frame_walk(const struct abi *abi, struct byte_span code, size_t start, size_t end,
			 bool is_doubtful, struct frame_table *table)
{
	__cleanup(walker_deinit) struct walker walker = {
		.abi = abi,
		.code = code,
		.start = start,
		.end = min(end, code.size),
		.table = table,
		.at_entry = caller_places_at_entry(abi),
		.steps_left = SPARE_STEPS,
	};

	table->reach_start = start;
	table->is_open = end - start > MAX_FUNCTION_SIZE;
	TRY(vector_extend(&table->places, PLACES_LOST + 1));
	TRY(vector_extend(&walker.nodes, 1));
	return table->is_open ? NULL : walk_all(&walker, is_doubtful);
}
