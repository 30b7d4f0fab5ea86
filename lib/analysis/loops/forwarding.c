/* Which loads of a loop read what its stores wrote, in the same pass or a few before. */
#include "lib/analysis/loops/measure.h"

enum {
	MAX_DISTANCE = 32, /* in passes */
	/* After so much other work a store has reached the cache, and any load can have it. */
	MAX_PENDING_STORES = 16,
	MAX_PENDING_STEPS = 96,
	MIN_AGREEING = 3,
	MAX_PAIRS = 1 << 16,
};

/* From the lowest byte of one stream to that of another. */
struct stream_gap {
	bool is_known;
	s64 bytes;
};

struct store_search {
	struct hearing *hearing;
	struct loop *loop;
	VECTOR(const struct step *) stores;
	struct stream_gap *gaps; /* by the load's stream, then the store's */
};

static void store_search_deinit(struct store_search *search)
{
	vector_deinit(&search->stores);
	free(search->gaps);
}

static bool move_together(const struct memory_stream *a, const struct memory_stream *b)
{
	return a->has_stride && b->has_stride && a->stride == b->stride;
}

static struct stream_gap measure_gap(struct store_search *search, const struct memory_stream *load,
				     const struct memory_stream *store)
{
	const struct answers *all = search->hearing->addresses;
	const struct answers *loads = &all[load - search->loop->streams.items];
	const struct answers *stores = &all[store - search->loop->streams.items];
	struct answers gaps = { .nr = 0 };
	struct stream_gap gap;

	if (forms_differ_by_constant(&load->place, &store->place))
		return (struct stream_gap){ true,
					    (u64)load->place.constant - store->place.constant };
	for (u32 i = 0, j = 0; i < loads->nr; i++) {
		u64 bytes, behind;

		while (j < stores->nr && stores->witnesses[j] < loads->witnesses[i])
			j++;
		if (j == stores->nr || stores->witnesses[j] != loads->witnesses[i])
			continue;
		bytes = (u64)loads->items[i] - stores->items[j];
		behind = store->stride > 0 ? -bytes : bytes;
		answers_add(&gaps, i, bytes);
		search->loop->may_overlap |= store->stride && behind && behind < CACHE_LINE;
	}
	gap.is_known = answers_agree(&gaps, &gap.bytes) && gaps.nr >= MIN_AGREEING;
	return gap;
}

static bool is_matchable(const struct loop *loop, const struct step *step)
{
	return step_facts(loop, step)->stream && step_facts(loop, step)->weight &&
	       !step->insn.mask.place;
}

/* Where @load starts among the bytes that @store wrote @distance passes earlier. */
static bool offset_between(const struct store_search *search, const struct step *load,
			   const struct step *store, u32 distance, u64 *ret)
{
	const struct loop *loop = search->loop;
	const struct memory_stream *from = step_facts(loop, store)->stream;
	const struct memory_stream *to = step_facts(loop, load)->stream;
	const struct stream_gap *gap = &search->gaps[(to - loop->streams.items) * loop->streams.nr +
						     (from - loop->streams.items)];

	*ret = (u64)gap->bytes + load->place.constant - to->place.constant - store->place.constant +
	       from->place.constant + (u64)to->stride * distance;
	return gap->is_known && (!distance || move_together(from, to));
}

static void match_load(struct store_search *search, const struct step *load)
{
	const struct loop *loop = search->loop;
	const u64 last = loop->number ? min(loop->trips.most - 1, MAX_DISTANCE) : 0;
	const unsigned int size = load->effects.memory.size;
	struct step_facts *facts = step_facts(loop, load);
	u32 pending = 0;

	for (u32 distance = 0; distance <= last; distance++) {
		for (size_t i = search->stores.nr; i--;) {
			const struct step *store = search->stores.items[i];
			const unsigned int stored = store->effects.memory.size;
			const s64 steps_between = distance * loop->flow.steps.nr + (load - store);
			u64 offset;

			if (steps_between <= 0)
				continue;
			pending++;
			if (!offset_between(search, load, store, distance, &offset) ||
			    (offset >= stored && -offset >= size))
				continue;
			facts->store = store;
			facts->store_distance = distance;
			facts->fails_forwarding = (offset >= stored || offset + size > stored) &&
						  pending <= MAX_PENDING_STORES &&
						  steps_between <= MAX_PENDING_STEPS;
			return;
		}
	}
}

/* Where a store in an inner loop goes in that loop's first pass. */
static bool first_place_of(const struct dataflow *flow, const struct step *store, struct form *ret)
{
	*ret = (struct form){ .constant = store->place.constant };
	form_for_each_term(term, &store->place) {
		const struct value *value = &flow->values.items[term->value];

		if (value->origin == FROM_INNER_LOOP)
			value = &flow->values.items[value->inputs[0]];
		if (!form_add(ret, &value->form, term->factor))
			return false;
	}
	return store->has_place;
}

/* A short inner loop may fill a buffer element by element, which is then loaded whole. */
static void match_with_inner_loop(struct loop *loop, const struct step *load)
{
	const unsigned int size = load->effects.memory.size;
	struct form place;

	for (ptrdiff_t back = 1; back <= min(load - loop->flow.steps.items, MAX_PENDING_STORES);
	     back++) {
		const struct step *store = load - back;

		if (store->is_own || !store->effects.memory.writes ||
		    store->effects.memory.size >= size ||
		    !first_place_of(&loop->flow, store, &place) ||
		    !forms_differ_by_constant(&place, &load->place) ||
		    (u64)place.constant - load->place.constant >= size)
			continue;
		step_facts(loop, load)->store = store;
		step_facts(loop, load)->fails_forwarding = true;
		return;
	}
}

struct error *hearing_match_stores(struct hearing *hearing)
{
	struct loop *loop = hearing->loop;
	__cleanup(store_search_deinit) struct store_search search = { hearing, .loop = loop };
	struct stream_gap *gap;

	if ((u64)loop->mix.loads * loop->mix.stores > MAX_PAIRS)
		return NULL;
	gap = search.gaps = calloc(loop->streams.nr * loop->streams.nr + 1, sizeof(*gap));
	if (!gap)
		return &error_no_memory;
	vector_for_each(load, &loop->streams) {
		vector_for_each(store, &loop->streams) {
			if (load->reads && store->writes)
				*gap = measure_gap(&search, load, store);
			gap++;
		}
	}
	loop_for_each_step(step, loop) {
		if (step->effects.memory.writes && is_matchable(loop, step))
			TRY(vector_append(&search.stores, step));
	}
	loop_for_each_step(step, loop) {
		if (!step->effects.memory.reads || !is_matchable(loop, step))
			continue;
		match_load(&search, step);
		if (!step_facts(loop, step)->store)
			match_with_inner_loop(loop, step);
	}
	return NULL;
}
