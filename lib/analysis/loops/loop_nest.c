/*
 * A depth-first search orders the blocks. An edge to an ancestor in its tree closes a loop, whose
 * body is what reaches that edge from below the ancestor. So a loop with two entries is found too.
 */
#include "lib/analysis/loops/flow_graph.h"

struct block_visit {
	u32 first; /* its number in the search, from 1 */
	u32 last;  /* that of its last descendant */
	u32 edges_done;
};

struct nest_search {
	struct flow_graph *graph;
	VECTOR(struct block_visit) visits; /* by block */
	VECTOR(u32) by_number;
	VECTOR(u32) stack;
	VECTOR(u32) outermost; /* by loop: one around it, or itself */
	u32 nr_unranked;
};

static void nest_search_deinit(struct nest_search *search)
{
	vector_deinit(&search->visits);
	vector_deinit(&search->by_number);
	vector_deinit(&search->stack);
	vector_deinit(&search->outermost);
}

static struct error *enter(struct nest_search *search, u32 block)
{
	if (search->visits.items[block].first)
		return NULL;
	TRY(vector_append(&search->by_number, block));
	search->visits.items[block].first = search->by_number.nr;
	return vector_append(&search->stack, block);
}

static struct error *search_from(struct nest_search *search, u32 root)
{
	struct flow_graph *graph = search->graph;

	TRY(enter(search, root));
	while (search->stack.nr) {
		u32 number = *vector_last(&search->stack);
		struct flow_block *block = &graph->blocks.items[number];
		struct block_visit *visit = &search->visits.items[number];

		if (visit->edges_done < block->out.nr) {
			TRY(enter(search,
				  graph->out.items[block->out.first + visit->edges_done++].to));
			continue;
		}
		visit->last = search->by_number.nr;
		block->rank = --search->nr_unranked;
		graph->order.items[block->rank] = number;
		search->stack.nr--;
	}
	return NULL;
}

/* Those predecessors of @block that descend from @header. */
static struct error *push_predecessors(struct nest_search *search, u32 block, u32 header)
{
	const struct block_visit *visits = search->visits.items;

	flow_for_each_edge(edge, search->graph, &search->graph->blocks.items[block], in) {
		u32 number = visits[edge->from].first;

		if (number >= visits[header].first && number <= visits[header].last)
			TRY(vector_append(&search->stack, edge->from));
	}
	return NULL;
}

static u32 outermost_of(struct nest_search *search, u32 loop)
{
	u32 *outer = search->outermost.items;

	for (; outer[loop] != loop; loop = outer[loop])
		outer[loop] = outer[outer[loop]];
	return loop;
}

static struct error *try_header(struct nest_search *search, u32 header)
{
	struct flow_graph *graph = search->graph;
	const u32 loop = graph->loops.nr;

	TRY(push_predecessors(search, header, header));
	if (!search->stack.nr)
		return NULL;
	TRY(vector_append(&graph->loops,
			  (struct flow_loop){ header, .latch = *vector_last(&search->stack) }));
	TRY(vector_append(&search->outermost, loop));
	graph->loops.items[WHOLE_FUNCTION].has_inner = true;
	graph->blocks.items[header].loop = loop;
	while (search->stack.nr) {
		u32 block = search->stack.items[--search->stack.nr];
		u32 inner = outermost_of(search, graph->blocks.items[block].loop);

		if (inner == loop)
			continue;
		if (inner) {
			search->outermost.items[inner] = graph->loops.items[inner].parent = loop;
			graph->loops.items[loop].has_inner = true;
			block = graph->loops.items[inner].header;
		} else {
			graph->blocks.items[block].loop = loop;
		}
		TRY(push_predecessors(search, block, header));
	}
	return NULL;
}

struct error *flow_graph_find_loops(struct flow_graph *graph)
{
	const u32 nr = graph->blocks.nr;
	__cleanup(nest_search_deinit) struct nest_search search = { graph, .nr_unranked = nr };

	TRY(vector_extend(&search.visits, nr));
	TRY(vector_extend(&search.outermost, 1));
	TRY(vector_extend(&graph->order, nr));
	TRY(vector_extend(&graph->loops, 1));
	for (u32 block = 0; block < nr; block++)
		TRY(search_from(&search, block));
	for (u32 number = nr; number--;)
		TRY(try_header(&search, search.by_number.items[number]));
	return NULL;
}

/* Inner loops were found first, so they have the lower numbers. */
bool flow_loop_holds(const struct flow_graph *graph, u32 outer, u32 inner)
{
	while (inner && inner < outer)
		inner = graph->loops.items[inner].parent;
	return inner == outer || outer == WHOLE_FUNCTION;
}
