/* Where a loop's loads and stores go: their strides, their alignment, and how far they range. */
#include "lib/analysis/loops/measure.h"

enum {
	PAGE = 4096,
	/* Sampled passes may be the slow ones, so those that follow each count too. */
	PASSES_AHEAD = 8,
	/* Around the stack pointer. */
	RED_ZONE = 128,
	MAX_FRAME_SIZE = 64 << 10,
};

static bool belongs(const struct dataflow *flow, const struct memory_stream *stream,
		    const struct step *step)
{
	const struct movement movement = form_movement(flow, &stream->place);
	const u64 stride = form_is_constant(&movement.stride) ? movement.stride.constant : 0;
	const u64 slack = max(min(stride, -stride), CACHE_LINE);
	const u64 offset = (u64)step->place.constant - stream->place.constant;

	return forms_differ_by_constant(&stream->place, &step->place) &&
	       (offset <= stream->extent + slack || -offset <= slack);
}

static void join(struct memory_stream *stream, const struct step *step)
{
	const struct memory_access *memory = &step->effects.memory;
	s64 offset = (u64)step->place.constant - stream->place.constant;

	if (offset < 0) {
		stream->place = step->place;
		stream->extent -= offset;
		offset = 0;
	}
	stream->extent = max(stream->extent, (u64)offset + memory->size);
	stream->reads |= memory->reads;
	stream->writes |= memory->writes;
}

/* What the loop does not change, if it is small and the same for every witness. */
static bool is_steady_offset(const struct hearing *hearing, u32 value, s64 *ret)
{
	const struct form form = form_of_value(value);
	s64 number;

	if (value_motion(&hearing->loop->flow, value) != MOTION_FIXED ||
	    !testimony_now(hearing->testimonies.items, &form, ret) || *ret < -CACHE_LINE ||
	    *ret > CACHE_LINE)
		return false;
	vector_for_each(testimony, &hearing->testimonies) {
		if (!testimony_now(testimony, &form, &number) || number != *ret)
			return false;
	}
	return true;
}

/* Code for any stride has its offsets in registers, also where the elements lie side by side. */
static void fold_offsets(const struct hearing *hearing, struct step *step)
{
	const struct form place = step->place;
	s64 number;

	form_for_each_term(term, &place) {
		struct form difference = form_of_value(term->value);

		if (!is_steady_offset(hearing, term->value, &number))
			continue;
		difference.constant = -number;
		form_add(&step->place, &difference, -(s64)term->factor);
	}
}

static struct error *group_accesses(struct loop *loop)
{
	/* Steps point to their streams, so those must not move. */
	TRY(vector_reserve(&loop->streams, min(loop->mix.loads + loop->mix.stores, MAX_STREAMS)));
	loop_for_each_step(step, loop) {
		struct memory_stream *home = NULL;

		if (!step->is_own || !step->has_place)
			continue;
		vector_for_each(stream, &loop->streams)
			home = !home && belongs(&loop->flow, stream, step) ? stream : home;
		if (!home && loop->streams.nr == min(loop->streams.capacity, MAX_STREAMS))
			continue;
		if (!home) {
			home = &loop->streams.items[loop->streams.nr++];
			*home = (struct memory_stream){
				.place = step->place,
				.first_step = step - loop->flow.steps.items,
			};
		}
		join(home, step);
		step_facts(loop, step)->stream = home;
	}
	return NULL;
}

#define stream_for_each_step(step, loop, of)                  \
	loop_for_each_step(step, loop)                        \
		if (step_facts(loop, step)->stream != (of)) { \
		} else

static u64 offset_in(const struct memory_stream *stream, const struct step *step)
{
	return (u64)step->place.constant - stream->place.constant;
}

/* From each byte that is covered, goes on to the end of the access that reaches farthest. */
static u64 count_bytes(const struct loop *loop, const struct memory_stream *stream)
{
	u64 bytes = 0;

	for (u64 at = 0; at < stream->extent;) {
		u64 covered = at, next = stream->extent;

		stream_for_each_step(step, loop, stream) {
			u64 offset = offset_in(stream, step);

			if (offset <= at)
				covered = max(covered, offset + step->effects.memory.size);
			else
				next = min(next, offset);
		}
		bytes += covered - at;
		at = covered > at ? covered : next;
	}
	return bytes;
}

static struct answers ask(const struct hearing *hearing, const struct form *form)
{
	struct answers answers = { .nr = 0 };
	s64 number;

	vector_for_each(testimony, &hearing->testimonies) {
		if (testimony_now(testimony, form, &number))
			answers_add(&answers, testimony - hearing->testimonies.items, number);
	}
	return answers;
}

static void find_stride(const struct hearing *hearing, struct memory_stream *stream)
{
	const struct movement movement = form_movement(&hearing->loop->flow, &stream->place);
	struct answers strides;

	stream->motion = movement.motion;
	if (movement.motion == MOTION_IRREGULAR || !movement.has_stride)
		return;
	strides = ask(hearing, &movement.stride);
	stream->has_stride =
		answers_agree(&strides, &stream->stride) && stream->stride != INT64_MIN;
}

/* Of the passes that follow one where @size bytes are accessed at @address. */
static double split_share(const struct loop *loop, const struct memory_stream *stream, u64 address,
			  unsigned int size)
{
	const u64 passes =
		stream_is_dense(stream) ? min(loop->trips.usual ?: PASSES_AHEAD, PASSES_AHEAD) : 1;
	unsigned int splits = 0;

	for (u64 pass = 0; pass < passes; pass++)
		splits += (address + pass * stream->stride) % CACHE_LINE + size > CACHE_LINE;
	return (double)splits / (double)passes;
}

static void find_alignment(const struct loop *loop, struct memory_stream *stream,
			   const struct answers *addresses)
{
	u32 at_offset[CACHE_LINE] = {};
	double moved[CACHE_LINE] = {};
	const unsigned int first_size =
		loop->flow.steps.items[stream->first_step].effects.memory.size;
	struct answers offsets = { .nr = 0 };
	s64 usual;

	for (u32 i = 0; i < addresses->nr; i++) {
		at_offset[(u64)addresses->items[i] % CACHE_LINE]++;
		answers_add(&offsets, i, (u64)addresses->items[i] % first_size);
	}
	stream->has_one_alignment = answers_agree(&offsets, &usual);
	stream_for_each_step(step, loop, stream) {
		const unsigned int size = step->effects.memory.size;
		struct step_facts *facts = step_facts(loop, step);

		facts->nr_addresses = addresses->nr;
		facts->address = addresses->items[0] + offset_in(stream, step);
		for (u64 start = 0; start < CACHE_LINE; start++) {
			const u64 address = start + offset_in(stream, step);
			const double share = split_share(loop, stream, address, size);

			moved[start] += share;
			facts->split_share += share * at_offset[start] / addresses->nr;
			facts->nr_aligned += address % size ? 0 : at_offset[start];
		}
		stream->splits += facts->split_share;
	}
	stream->best_splits = moved[0];
	array_for_each(splits, moved)
		stream->best_splits = min(stream->best_splits, *splits);
}

static void find_start(const struct hearing *hearing, struct memory_stream *stream,
		       const struct answers *addresses)
{
	const struct answers *done = &hearing->passes_done;
	struct answers starts = { .nr = 0 };
	s64 offset;

	for (u32 i = 0, j = 0; stream->has_stride && i < addresses->nr; i++) {
		while (j < done->nr && done->witnesses[j] < addresses->witnesses[i])
			j++;
		if (j < done->nr && done->witnesses[j] == addresses->witnesses[i])
			answers_add(&starts, i,
				    (addresses->items[i] - (u64)done->items[j] * stream->stride) %
					    CACHE_LINE);
	}
	stream->has_start = answers_agree(&starts, &offset);
	stream->start_offset = offset;
}

/*
 * The range of the addresses is too much if they lie in several arrays. How often two of them
 * are in one page tells how many pages there are.
 */
static u64 footprint_of(const struct memory_stream *stream, struct answers addresses)
{
	const u64 pairs = (u64)addresses.nr * (addresses.nr - 1) / 2;
	u64 meetings = 0, run = 0, range;

	answers_sort(&addresses);
	range = (u64)addresses.items[addresses.nr - 1] - addresses.items[0] + stream->extent;
	for (u32 i = 1; i < addresses.nr; i++) {
		run = addresses.items[i] / PAGE == addresses.items[i - 1] / PAGE ? run + 1 : 0;
		meetings += run;
	}
	return meetings ? min(range, pairs * PAGE / meetings) : min(range, UINT32_MAX);
}

static bool is_on_stack(const struct hearing *hearing, const struct memory_stream *stream,
			const struct answers *addresses)
{
	const struct loop *loop = hearing->loop;
	const struct reg_sum *sum =
		&loop->flow.steps.items[stream->first_step].effects.memory.address;

	if (sum->base == loop->graph->arch->flow->sp || !addresses->nr)
		return sum->base == loop->graph->arch->flow->sp;
	return sum->base == loop->graph->arch->flow->fp &&
	       addresses->items[0] + RED_ZONE - hearing->stack_pointers[addresses->witnesses[0]] <
		       MAX_FRAME_SIZE;
}

struct error *hearing_find_streams(struct hearing *hearing)
{
	struct loop *loop = hearing->loop;

	loop_for_each_step(step, loop) {
		if (step->has_place && !step->cell)
			fold_offsets(hearing, step);
	}
	TRY(group_accesses(loop));
	hearing->addresses = calloc(loop->streams.nr + 1, sizeof(*hearing->addresses));
	if (!hearing->addresses)
		return &error_no_memory;
	vector_for_each(stream, &loop->streams) {
		struct answers *addresses = &hearing->addresses[stream - loop->streams.items];

		stream->bytes = count_bytes(loop, stream);
		find_stride(hearing, stream);
		if (hearing->nr_witnesses)
			*addresses = ask(hearing, &stream->place);
		stream->nr_addresses = addresses->nr;
		stream->is_on_stack = is_on_stack(hearing, stream, addresses);
		if (!addresses->nr)
			continue;
		find_alignment(loop, stream, addresses);
		find_start(hearing, stream, addresses);
		stream->footprint = footprint_of(stream, *addresses);
	}
	return NULL;
}
