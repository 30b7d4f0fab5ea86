#include "lib/analysis/loops/measure.h"

static int compare_numbers(const void *left, const void *right)
{
	return compare(*(const s64 *)left, *(const s64 *)right);
}

void answers_sort(struct answers *answers)
{
	qsort(answers->items, answers->nr, sizeof(*answers->items), compare_numbers);
}

bool answers_agree(const struct answers *answers, s64 *ret)
{
	u32 lead = 0, votes = 0;

	*ret = 0;
	for (u32 i = 0; i < answers->nr; i++) {
		if (!lead)
			*ret = answers->items[i];
		lead += answers->items[i] == *ret ? 1 : -1;
	}
	for (u32 i = 0; i < answers->nr; i++)
		votes += answers->items[i] == *ret;
	return votes && 4 * votes >= 3 * answers->nr;
}

static void hearing_deinit(struct hearing *hearing)
{
	vector_deinit(&hearing->testimonies);
	free(hearing->addresses);
}

struct error *loop_measure(struct loop *loop, const struct witness *const *witnesses, size_t nr)
{
	__cleanup(hearing_deinit) struct hearing hearing = { .loop = loop };

	TRY(vector_reserve(&hearing.testimonies, min(nr, MAX_HEARD) + 1));
	for (size_t i = 0; i < nr && hearing.nr_witnesses < MAX_HEARD; i++) {
		const struct witness *witness = witnesses[i];
		const u64 address = witness->location->address;
		const struct step *step;

		if (!flow_loop_holds(loop->graph, loop->number, flow_loop_at(loop->graph, address)))
			continue;
		step = loop_step_at(loop, address);
		if (!step)
			continue;
		hearing.stack_pointers[hearing.nr_witnesses] =
			witness->gprs[loop->graph->arch->flow->sp];
		testimony_init(&hearing.testimonies.items[hearing.nr_witnesses++], &loop->flow,
			       step, witness);
	}
	if (!hearing.nr_witnesses)
		testimony_init(hearing.testimonies.items, &loop->flow, NULL, NULL);
	hearing.testimonies.nr = hearing.nr_witnesses ?: 1;
	loop->nr_witnesses = hearing.nr_witnesses;
	hearing_count_trips(&hearing);
	TRY(hearing_find_streams(&hearing));
	return hearing_match_stores(&hearing);
}
