/* Which code only finishes the work of a vector loop, or stands in for it. */
#include "lib/analysis/loops/loop.h"
#include "lib/symbol/function.h"

/* What some code does to its data, whatever its width. */
struct job {
	unsigned int ops; /* a bit for each enum insn_op that tells jobs apart */
	bool on_floats;
	bool loads;
};

static void job_add(struct job *job, const struct loop *loop, const struct step *step)
{
	const enum insn_op op = step->insn.op;

	job->loads |= step->effects.memory.reads && !step->cell;
	if (!step_computes(loop, step))
		return;
	job->on_floats |= insn_is_float_arithmetic(&step->insn);
	if (op == OP_MULTIPLY_ADD || op == OP_MULTIPLY)
		job->ops |= BIT(OP_MULTIPLY);
	else if (insn_divides(&step->insn))
		job->ops |= BIT(OP_DIVIDE);
	job->ops |= BIT(OP_OTHER);
}

static struct job job_of(const struct loop *loop)
{
	struct job job = {};

	loop_for_each_step(step, loop)
		job_add(&job, loop, step);
	return job;
}

/* A vector loop may get by with estimates or shifts where a scalar one divides or multiplies. */
static bool jobs_match(struct job a, struct job b)
{
	return a.ops && a.on_floats == b.on_floats && (a.on_floats ? a.ops == b.ops : !!b.ops);
}

static const struct source_line *line_of(const struct loop *loop, const struct step *step)
{
	return author_line(flow_location(loop->graph, step->address));
}

/* Whether @step of @loop comes from a line on which @body computes. */
static bool shares_line(const struct loop *body, const struct loop *loop, const struct step *step)
{
	const struct source_line *line = line_of(loop, step);

	loop_for_each_step(other, body) {
		const struct source_line *own =
			step_computes(body, other) ? line_of(body, other) : NULL;

		if (own && own->line == line->line && own->path && own->path == line->path)
			return true;
	}
	return false;
}

static bool loops_share_line(const struct loop *body, const struct loop *loop)
{
	loop_for_each_step(step, loop) {
		if (step_computes(loop, step))
			return shares_line(body, loop, step);
	}
	return false;
}

static bool may_be_body(const struct loop *loop)
{
	return loop_is_innermost(loop) && loop->bits >= 128 && loop->is_countable &&
	       !loop->has_call && loop->mix.arithmetic && loop_pace(loop) &&
	       loop->role <= ROLE_VECTOR_BODY;
}

/* Marks the blocks that can follow @body in a pass of the outer loop, but for later bodies. */
static void mark_followers(const struct loop *loops, const struct loop *body, bool *follows)
{
	const struct flow_graph *graph = body->graph;

	memset(follows, 0, graph->blocks.nr);
	vector_for_each(number, &graph->order) {
		const struct flow_block *block = &graph->blocks.items[*number];
		const struct loop *holder = &loops[block->loop];

		if (holder != body && (!follows[*number] || (may_be_body(holder) &&
							     loop_pace(holder) >= loop_pace(body))))
			continue;
		flow_for_each_edge(edge, graph, block, out) {
			const struct flow_block *next = &graph->blocks.items[edge->to];

			follows[edge->to] |= next->rank > block->rank &&
					     flow_loop_holds(graph, loop_parent(body), next->loop);
		}
	}
}

static enum loop_role role_beside(const struct loop *body, const struct loop *loop, bool follows)
{
	const u64 pace = loop_pace(loop);
	bool is_same_line;

	if (!loop_is_innermost(loop) || loop_parent(loop) != loop_parent(body) ||
	    loop->role > ROLE_VECTOR_BODY || !loop->is_countable || !pace ||
	    pace >= loop_pace(body) || !jobs_match(job_of(body), job_of(loop)))
		return loop->role;
	is_same_line = loops_share_line(body, loop);
	if (!loop->trips.usual)
		return follows && (is_same_line || !loop->samples) ? ROLE_REMAINDER : loop->role;
	if (loop->trips.usual <= loop_pace(body) / pace)
		return follows || is_same_line ? ROLE_REMAINDER : loop->role;
	return is_same_line && !loop->bits ? ROLE_FALLBACK : loop->role;
}

/* Compilers unroll a short remainder whole, so it is part of the code around the body. */
static void share_out_surroundings(struct loop *body, const struct loop *around,
				   const bool *follows)
{
	const bool has_lines = flow_loop_line(body->graph, body->number)->path;
	struct job tail = {};
	bool is_same_line = false;
	u64 after = 0;

	loop_for_each_step(step, around) {
		const struct step_facts *facts = step_facts(around, step);

		if (!step->is_own || !follows[step->block] || !facts->weight)
			continue;
		after += facts->samples;
		if (!step->insn.scalar && step->insn.width >= body->bits)
			continue;
		job_add(&tail, around, step);
		if (has_lines && !is_same_line && step_computes(around, step))
			is_same_line = shares_line(body, around, step);
	}
	if (tail.loads && jobs_match(job_of(body), tail) && (is_same_line || tail.on_floats))
		body->remainder_samples += after;
	else
		after = 0;
	body->setup_samples = around->own_samples - min(after, around->own_samples);
}

struct error *loops_find_roles(struct loop *loops, size_t nr)
{
	const struct flow_graph *graph = loops->graph;
	__cleanup_free bool *follows = malloc(graph->blocks.nr + 1);

	if (!follows)
		return &error_no_memory;
	/* In the order in which they run, so that a narrower vector loop is a remainder in time. */
	vector_for_each(block, &graph->order) {
		struct loop *body = &loops[graph->blocks.items[*block].loop];

		if (graph->loops.items[body->number].header != *block || !may_be_body(body))
			continue;
		mark_followers(loops, body, follows);
		for (struct loop *loop = loops + 1; loop < loops + nr; loop++) {
			const bool is_next = follows[graph->loops.items[loop->number].header];
			const enum loop_role role = role_beside(body, loop, is_next);

			if (role == loop->role)
				continue;
			loop->role = role;
			loop->vector_body = body;
			body->remainder_samples += role == ROLE_REMAINDER ? loop->samples : 0;
			body->role = ROLE_VECTOR_BODY;
		}
		share_out_surroundings(body, &loops[loop_parent(body)], follows);
		if (body->remainder_samples)
			body->role = ROLE_VECTOR_BODY;
	}
	return NULL;
}
