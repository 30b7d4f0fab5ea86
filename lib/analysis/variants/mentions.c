#include "lib/analysis/variants/mentions.h"

#include "lib/symbol/linkage.h"

enum {
	MAX_MENTIONS = 32
};

void mentions_deinit(struct mentions *mentions)
{
	vector_deinit(&mentions->wanted);
	vector_deinit(&mentions->found);
}

struct error *mentions_want(struct mentions *mentions, u64 address)
{
	return ranges_add(&mentions->wanted, address, address + 1, 0);
}

static struct error *add_mention(u64 source, u64 target, void *context)
{
	struct mentions *mentions = context;

	return ranges_find(&mentions->wanted, target) ?
		       ranges_add(&mentions->found, target, target + 1, source) :
		       NULL;
}

struct error *mentions_search(struct mentions *mentions, const struct routines *routines, u64 reach)
{
	const struct code code = location_code(routines->known);
	bool filter[MENTION_FILTER_SIZE] = {};
	size_t done = 0;

	TRY(ranges_sort(&mentions->wanted));
	ranges_index(&mentions->wanted);
	vector_for_each(wanted, &mentions->wanted)
		filter[wanted->start % MENTION_FILTER_SIZE] = true;
	vector_for_each(wanted, &mentions->wanted) {
		size_t at = min(wanted->start - code.address, code.bytes.size);
		size_t start = max(done, at - min(at, reach));
		size_t end = at + min(code.bytes.size - at, reach);
		const struct linked_code part = { { code.bytes.data + start,
						    end - min(end, start) },
						  code.address + start,
						  location_is_fixed(routines->known),
						  code.is_32bit };

		TRY(routines->rules->visit_mentions(&part, filter, add_mention, mentions));
		done = max(done, end);
	}
	return ranges_sort(&mentions->found);
}

struct error *routine_list_add(struct routine_list *list, struct routines *routines, u64 address)
{
	const struct routine *routine;

	TRY(routines_find(routines, address, &routine));
	vector_for_each(listed, list) {
		if (*listed == routine)
			return NULL;
	}
	return routine ? vector_append(list, routine) : NULL;
}

struct error *mentions_list(const struct mentions *mentions, struct routines *routines, u64 address,
			    struct routine_list *list)
{
	size_t first = ranges_count_up_to(&mentions->found, address - 1);
	size_t end = ranges_count_up_to(&mentions->found, address);

	for (size_t i = first; i < end && end - first <= MAX_MENTIONS; i++)
		TRY(routine_list_add(list, routines, mentions->found.items[i].value));
	return NULL;
}
