#include "lib/analysis/loops/flow_graph.h"

#include "arch/effects.h"
#include "lib/symbol/function.h"

enum {
	MAX_GRAPHED_SIZE = 1 << 20,
	/* A core retires several instructions at once, and the timer fires after the last. */
	CULPRIT_REACH = 4,
	/* Beside an instruction's enum code_trait. */
	STARTS_BLOCK = 1 << 7,
};

void flow_graph_deinit(struct flow_graph *graph)
{
	free(graph->lengths);
	vector_deinit(&graph->blocks);
	vector_deinit(&graph->out);
	vector_deinit(&graph->in);
	vector_deinit(&graph->order);
	vector_deinit(&graph->loops);
}

static struct byte_span bytes_from(const struct flow_graph *graph, u64 address)
{
	const struct code_view *code = &graph->code;
	size_t at = code->at + address - code->location->address;

	return (struct byte_span){ code->bytes.data + at, graph->end - address };
}

static bool decode_flow(const struct flow_graph *graph, u64 address, struct insn *ret)
{
	return graph->code.insns->decode_flow(bytes_from(graph, address), graph->code.is_32bit,
					      ret);
}

static unsigned int traits_of(const struct flow_graph *graph, u64 address, const struct insn *insn)
{
	if (insn->landmark == LANDMARK_CALL || insn->flow == FLOW_INDIRECT)
		return TRAIT_DETOUR;
	if (graph->code.insns->may_start_with_vector(bytes_from(graph, address)))
		return TRAIT_VECTORS;
	return insn->op == OP_DIVIDE ? TRAIT_DIVISION : 0;
}

static bool jumps_directly(const struct insn *insn)
{
	return insn->flow == FLOW_BRANCH || insn->flow == FLOW_JUMP;
}

static bool falls_through(const struct insn *insn)
{
	return insn->flow != FLOW_JUMP && insn->flow != FLOW_INDIRECT &&
	       insn->landmark != LANDMARK_RETURN && insn->landmark != LANDMARK_FILL;
}

/* Finds the instructions, and sets their @marks. Padding counts as no code. */
static void sweep(struct flow_graph *graph, u8 *marks)
{
	const size_t size = graph->end - graph->start;
	bool is_reached = true;
	struct insn insn;

	marks[0] = STARTS_BLOCK;
	for (size_t at = 0; at < size; at += insn.length ?: 1) {
		bool is_code = decode_flow(graph, graph->start + at, &insn);

		is_reached = is_reached || marks[at];
		if (!is_code || (!is_reached && insn.landmark >= LANDMARK_NOP)) {
			is_reached = false;
			continue;
		}
		graph->lengths[at] = insn.length;
		marks[at] |= traits_of(graph, graph->start + at, &insn) |
			     (is_reached ? 0 : STARTS_BLOCK);
		is_reached = falls_through(&insn);
		if (insn.flow == FLOW_BRANCH)
			marks[at + insn.length] |= STARTS_BLOCK;
		if (jumps_directly(&insn) && at + insn.target < size)
			marks[at + insn.target] |= STARTS_BLOCK;
	}
}

static struct error *find_blocks(struct flow_graph *graph)
{
	const size_t size = graph->end - graph->start;
	__cleanup_free u8 *marks = calloc(size + 1, 1);

	graph->lengths = calloc(size, 1);
	if (!marks || !graph->lengths)
		return &error_no_memory;
	sweep(graph, marks);
	for (size_t at = 0; at < size; at++) {
		u64 address = graph->start + at;
		struct flow_block *block;

		if (!graph->lengths[at])
			continue;
		if (marks[at] & STARTS_BLOCK || !graph->blocks.nr)
			TRY(vector_append(&graph->blocks, (struct flow_block){ .start = address }));
		block = vector_last(&graph->blocks);
		block->last = address;
		block->end = address + graph->lengths[at];
		block->traits |= marks[at] & ~STARTS_BLOCK;
	}
	return vector_append(&graph->blocks,
			     (struct flow_block){ .start = graph->end, .end = graph->end });
}

u32 flow_block_at(const struct flow_graph *graph, u64 address)
{
	size_t low = 0, high = graph->blocks.nr;

	if (!high || address < graph->start || address >= graph->end ||
	    !graph->lengths[address - graph->start])
		return NO_BLOCK;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(graph->blocks.items[middle].start <= address ? &low : &high) = middle;
	}
	return low;
}

static struct error *add_edge(struct flow_graph *graph, u32 from, u32 to)
{
	struct flow_block *source = &graph->blocks.items[from];

	if (to == NO_BLOCK) {
		source->leaves = true;
		return NULL;
	}
	if (!source->out.nr++)
		source->out.first = graph->out.nr;
	graph->blocks.items[to].in.nr++;
	return vector_append(&graph->out, (struct flow_edge){ from, to });
}

static struct error *find_edges(struct flow_graph *graph)
{
	const u32 hub = graph->blocks.nr - 1;
	struct insn last;

	for (u32 from = 0; from < hub; from++) {
		struct flow_block *block = &graph->blocks.items[from];

		decode_flow(graph, block->last, &last);
		block->leaves = last.landmark == LANDMARK_RETURN || last.flow == FLOW_INDIRECT;
		if (jumps_directly(&last))
			TRY(add_edge(graph, from, flow_block_at(graph, block->last + last.target)));
		if (falls_through(&last))
			TRY(add_edge(graph, from, flow_block_at(graph, block->end)));
		if (last.flow == FLOW_INDIRECT)
			TRY(add_edge(graph, from, hub));
	}
	/* What nothing else leads to is a case of some jump table. */
	for (u32 to = 1; to < hub; to++) {
		if (!graph->blocks.items[to].in.nr)
			TRY(add_edge(graph, hub, to));
	}
	return NULL;
}

static struct error *index_targets(struct flow_graph *graph)
{
	u32 first = 0;

	TRY(vector_extend(&graph->in, graph->out.nr + 1));
	vector_for_each(block, &graph->blocks) {
		block->in.first = first;
		first += block->in.nr;
		block->in.nr = 0;
	}
	vector_for_each(edge, &graph->out) {
		struct edge_run *in = &graph->blocks.items[edge->to].in;

		graph->in.items[in->first + in->nr++] = *edge;
	}
	return vector_reserve(&graph->out, 1);
}

struct error *flow_graph_init(struct flow_graph *graph, const struct arch *arch,
			      const struct location *location)
{
	const struct code_view code = code_view_of(arch, location, NULL);
	u64 start, end;

	*graph = (struct flow_graph){ .arch = arch, .code = code, .start = location->address };
	if (!code.bytes.size || !location_function_range(location, &start, &end) ||
	    location->address - start > code.at || location->address >= end ||
	    end - start > MAX_GRAPHED_SIZE)
		return vector_extend(&graph->loops, 1);
	graph->start = start;
	graph->end = min(end, location->address + code.bytes.size - code.at);
	TRY(find_blocks(graph));
	TRY(find_edges(graph));
	TRY(index_targets(graph));
	return flow_graph_find_loops(graph);
}

const struct source_line *flow_loop_line(const struct flow_graph *graph, u32 loop)
{
	const struct flow_block *latch;
	const struct source_line *line;

	if (!graph->blocks.nr)
		return caller_line(graph->code.location);
	latch = &graph->blocks.items[graph->loops.items[loop].latch];
	line = caller_line(flow_location(
		graph, loop && latch->last ? latch->last : flow_loop_address(graph, loop)));
	/* clang gives no line to what it has merged. */
	vector_for_each(block, &graph->blocks) {
		if (line->line || !line->path)
			break;
		for (u64 at = block->start; block->loop == loop && !line->line && at < block->end;
		     at += graph->lengths[at - graph->start] ?: 1)
			line = caller_line(flow_location(graph, at));
	}
	return line;
}

/* The instruction that most likely ran before that at @address; or itself, if none did. */
static u64 likely_predecessor(const struct flow_graph *graph, u64 address)
{
	const u32 number = flow_block_at(graph, address);
	const struct flow_block *block = &graph->blocks.items[number], *best = NULL;

	if (address > block->start) {
		while (!graph->lengths[--address - graph->start])
			;
		return address;
	}
	if (block->loop && graph->loops.items[block->loop].header == number)
		best = &graph->blocks.items[graph->loops.items[block->loop].latch];
	flow_for_each_edge(edge, graph, block, in) {
		if (!best && (block->in.nr == 1 || edge->from + 1 == number))
			best = &graph->blocks.items[edge->from];
	}
	return best && best->last ? best->last : address;
}

static unsigned int slowness_of(const struct flow_graph *graph, const struct insn *insn)
{
	if (insn_divides(insn) || insn->kind == INSN_GATHER)
		return 2;
	return insn->kind != INSN_PLAIN || insn->op == OP_MULTIPLY || insn->op == OP_OTHER ?
		       insn->flow == FLOW_NEXT || insn->flow == FLOW_BARRIER :
		       graph->arch->flow->effects(insn).memory.size > 0;
}

u64 flow_culprit(const struct flow_graph *graph, u64 address)
{
	unsigned int worst = 0;
	struct insn insn;
	u64 culprit;

	if (flow_block_at(graph, address) == NO_BLOCK)
		return address;
	/* AMD's cores take an interrupt before a division of integers, and not after it. */
	if (flow_decode(graph, address, &insn) && insn.kind == INSN_PLAIN && insn.op == OP_DIVIDE)
		return address;
	culprit = likely_predecessor(graph, address);
	for (int i = 0; i < CULPRIT_REACH; i++) {
		unsigned int slowness;

		address = likely_predecessor(graph, address);
		flow_decode(graph, address, &insn);
		slowness = slowness_of(graph, &insn);
		if (slowness > worst) {
			worst = slowness;
			culprit = address;
		}
		if (insn.landmark == LANDMARK_CALL)
			break;
	}
	return culprit;
}
