/* Lays out what annotator.c gathered, function by function. */
#include "lib/analysis/annotate/annotation.h"

#include "lib/base/number.h"

enum {
	HOT_CONTEXT = 4,	     /* instructions on each side of a hot one */
	MAX_LISTED_SIZE = 256 << 10, /* of a larger function, only what was sampled is listed */
};

static const double HOT_PERCENT = 0.5;

void annotated_function_deinit(struct annotated_function *function)
{
	vector_deinit(&function->insns);
	if (function->survey)
		survey_deinit(function->survey);
	free(function->survey);
}

void annotations_deinit(struct annotations *annotations)
{
	vector_for_each(function, annotations)
		annotated_function_deinit(function);
	vector_deinit(annotations);
}

struct placed {
	u64 function;
	u64 address;
	const struct sighting *sighting;
};

/* A run of those, in one function. */
struct function_group {
	const struct placed *first;
	const struct placed *end;
	const struct sighting *hottest;
	u64 samples;
	u64 amount;
};

struct layout {
	VECTOR(struct placed) placed;
	VECTOR(struct function_group) groups;
};

static void layout_deinit(struct layout *layout)
{
	vector_deinit(&layout->placed);
	vector_deinit(&layout->groups);
}

static int compare_functions(const struct placed *a, const struct placed *b)
{
	uintptr_t a_dso = (uintptr_t)a->sighting->location->dso;
	uintptr_t b_dso = (uintptr_t)b->sighting->location->dso;

	return compare(a_dso, b_dso) ?: compare(a->function, b->function);
}

static int compare_placed(const void *left, const void *right)
{
	const struct placed *a = left, *b = right;

	return compare_functions(a, b)		       ?:
		       compare(a->address, b->address) ?:
		       compare(abs(a->sighting->offset), abs(b->sighting->offset));
}

static int compare_groups(const void *left, const void *right)
{
	const struct function_group *a = left, *b = right;

	return compare(b->amount, a->amount)							?:
		       strcmp(a->hottest->location->dso->path, b->hottest->location->dso->path) ?:
		       compare(a->first->address, b->first->address);
}

static struct error *group_by_function(const struct annotator *annotator, u32 event,
				       struct layout *layout)
{
	hash_map_for_each(entry, &annotator->sightings) {
		const struct sighting *sighting = &entry->value;

		if (sighting->event == event)
			TRY(vector_append(
				&layout->placed,
				(struct placed){ function_of(sighting->location),
						 sighting->location->address + sighting->offset,
						 sighting }));
	}
	vector_sort(&layout->placed, compare_placed);
	vector_for_each(placed, &layout->placed) {
		struct function_group *group;

		if (!layout->groups.nr || compare_functions(placed - 1, placed))
			TRY(vector_append(&layout->groups,
					  (struct function_group){ placed, placed,
								   .hottest = placed->sighting }));
		group = vector_last(&layout->groups);
		group->end++;
		group->samples += placed->sighting->samples;
		group->amount += placed->sighting->amount;
		if (placed->sighting->samples > group->hottest->samples)
			group->hottest = placed->sighting;
	}
	vector_sort(&layout->groups, compare_groups);
	return NULL;
}

DEFINE_INTEGER_MAP(address_set, bool);

/* The listing of one function so far. */
struct listing_cursor {
	u64 next;
	struct address_set targets;
};

static void listing_cursor_deinit(struct listing_cursor *cursor)
{
	address_set_deinit(&cursor->targets);
}

static struct error *add_line(struct annotated_function *function, struct listing_cursor *cursor,
			      const struct annotated_insn *line)
{
	bool jumps = line->insn.flow == FLOW_BRANCH || line->insn.flow == FLOW_JUMP;

	cursor->next = line->address + line->insn.length;
	if (jumps && !address_set_get(&cursor->targets, line->address + line->insn.target))
		return &error_no_memory;
	return vector_append(&function->insns, *line);
}

/* The first address after @from that a jump leads to, or else @end. */
static u64 next_target(const struct listing_cursor *cursor, u64 from, u64 end)
{
	while (++from < end && !address_set_find(&cursor->targets, from))
		;
	return from;
}

/* Lists what no sample saw up to @end. Data that runs over a jump's target is left out. */
static struct error *list_unseen(struct annotated_function *function, const struct code_view *code,
				 struct listing_cursor *cursor, u64 end)
{
	while (cursor->next < end) {
		struct annotated_insn line = { .address = cursor->next };
		bool is_code =
			code_decode(code, line.address - function->location->address, &line.insn);
		u64 after = is_code ? line.address + line.insn.length : end;

		cursor->next = next_target(cursor, line.address, min(after, end));
		/* Some code jumps over a lock prefix. */
		if (!is_code || (cursor->next < after && cursor->next > line.address + 1))
			continue;
		line.line = author_line(location_at(function->location, line.address));
		TRY(add_line(function, cursor, &line));
	}
	return NULL;
}

static struct error *list_seen(struct annotated_function *function, struct listing_cursor *cursor,
			       const struct placed *placed, const struct sighting *sum)
{
	const struct location *location = placed->sighting->location;
	struct code_view code = code_view_of(function->arch, location, NULL);
	struct annotated_insn line = { .address = placed->address,
				       .insn = sum->insn,
				       .samples = sum->samples,
				       .period = sum->period,
				       .lanes = sum->lanes,
				       .indices = sum->indices };

	if (code.bytes.size)
		location = location_at(location, placed->address);
	if (!line.insn.length)
		code_decode(&code, placed->sighting->offset, &line.insn);
	line.line = author_line(location);
	function->period += line.period;
	return add_line(function, cursor, &line);
}

static void mark_instructions(struct annotated_function *function,
			      const struct listing_cursor *cursor)
{
	struct annotated_insn *all = function->insns.items;
	size_t nr = function->insns.nr;

	for (size_t i = 0; i < nr; i++) {
		all[i].is_target = address_set_find(&cursor->targets, all[i].address);
		if (percent_of(all[i].samples, function->samples) < HOT_PERCENT)
			continue;
		for (size_t near = i - min(i, HOT_CONTEXT); near < min(nr, i + HOT_CONTEXT + 1);
		     near++)
			all[near].is_hot = true;
	}
}

static struct error *list_instructions(struct annotated_function *function,
				       const struct function_group *group)
{
	struct code_view code = code_view_of(function->arch, function->location, NULL);
	__cleanup(listing_cursor_deinit) struct listing_cursor cursor = {};
	u64 end;

	if (!code.bytes.size || !location_function_range(function->location, &cursor.next, &end) ||
	    end - cursor.next > MAX_LISTED_SIZE)
		cursor.next = end = 0;
	for (const struct placed *placed = group->first, *first; placed < group->end;) {
		struct sighting sum = *placed->sighting;

		for (first = placed++; placed < group->end && placed->address == first->address;
		     placed++)
			sighting_merge(&sum, placed->sighting);
		TRY(list_unseen(function, &code, &cursor, min(first->address, end)));
		TRY(list_seen(function, &cursor, first, &sum));
	}
	TRY(list_unseen(function, &code, &cursor, end));
	mark_instructions(function, &cursor);
	return NULL;
}

static struct error *annotate(const struct annotator *annotator, const struct recorded_event *event,
			      const struct function_group *group,
			      struct annotated_function *function)
{
	*function = (struct annotated_function){
		.arch = annotator->arch,
		.location = group->hottest->location,
		.samples = group->samples,
		.amount = group->amount,
		.percent = percent_of(group->amount, recorded_event_amount(event)),
	};
	return list_instructions(function, group);
}

struct error *annotator_conclude_with(const struct annotator *annotator,
				      const struct recorded_event *event, double min_percent,
				      size_t max_functions, const struct function_set *wanted,
				      struct annotations *ret)
{
	__cleanup(layout_deinit) struct layout layout = {};

	*ret = (struct annotations){};
	TRY(group_by_function(annotator, event->index, &layout));
	vector_for_each(group, &layout.groups) {
		if ((ret->nr >= max_functions ||
		     percent_of(group->amount, recorded_event_amount(event)) < min_percent) &&
		    !function_set_find(wanted, function_key_at(group->hottest->location, 0)))
			continue;
		TRY(vector_append(ret, (struct annotated_function){}));
		TRY(annotate(annotator, event, group, vector_last(ret)));
	}
	return NULL;
}

struct error *annotator_conclude(const struct annotator *annotator,
				 const struct recorded_event *event, double min_percent,
				 size_t max_functions, struct annotations *ret)
{
	return annotator_conclude_with(annotator, event, min_percent, max_functions,
				       &(struct function_set){}, ret);
}
