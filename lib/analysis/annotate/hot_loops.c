#include "lib/analysis/annotate/hot_loops.h"

enum {
	MAX_LOOPS = 12,
	MIN_PERCENT = 1,
};

void hot_loops_deinit(struct hot_loops *loops)
{
	vector_for_each(loop, loops)
		annotated_function_deinit(&loop->function);
	vector_deinit(loops);
}

static int compare_loops(const void *left, const void *right)
{
	const struct hot_loop *a = left, *b = right;
	const struct location *a_at = a->function.location, *b_at = b->function.location;

	return compare(b->function.amount, a->function.amount) ?:
		       compare(a->input, b->input)	       ?:
		       compare(a_at->address, b_at->address)   ?:
		       strcmp(a_at->dso->path, b_at->dso->path);
}

static bool is_among(const struct hot_loop *loops, size_t nr, const struct location *location)
{
	for (size_t i = 0; i < nr; i++) {
		const struct location *other = loops[i].function.location;

		if (function_of(other) == function_of(location) &&
		    !strcmp(other->dso->path, location->dso->path))
			return true;
	}
	return false;
}

struct error *hot_loops_add(struct hot_loops *loops, const struct annotator *annotator,
			    const struct recorded_event *event, u32 input)
{
	__cleanup(annotations_deinit) struct annotations found = {};
	size_t kept = 0;

	TRY(annotator_conclude(annotator, event, MIN_PERCENT, MAX_LOOPS, &found));
	for (; found.nr; found.nr--)
		TRY(vector_append(loops, (struct hot_loop){ input, *vector_last(&found) }));
	vector_sort(loops, compare_loops);
	vector_for_each(loop, loops) {
		if (kept < MAX_LOOPS && !is_among(loops->items, kept, loop->function.location))
			loops->items[kept++] = *loop;
		else
			annotated_function_deinit(&loop->function);
	}
	loops->nr = kept;
	return NULL;
}
