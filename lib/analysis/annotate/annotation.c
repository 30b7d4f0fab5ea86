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
	free(function->exponents);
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

/* Lists the instructions that no sample saw, from *@next up to @end. */
static struct error *list_unseen(struct annotated_function *function, const struct code_view *code,
				 u64 *next, u64 end)
{
	struct annotated_insn line = {};

	for (; *next < end && code_decode(code, *next - function->location->address, &line.insn);
	     *next += line.insn.length) {
		line.address = *next;
		line.line = author_line(location_at(function->location, *next));
		TRY(vector_append(&function->insns, line));
	}
	return NULL;
}

static struct error *list_seen(struct annotated_function *function, const struct placed *placed,
			       const struct sighting *sum)
{
	const struct location *location = placed->sighting->location;
	struct code_view code = code_view_of(function->arch, location, NULL);
	struct annotated_insn line = { .address = placed->address,
				       .insn = sum->insn,
				       .samples = sum->samples,
				       .lanes = sum->lanes };

	if (code.bytes.size)
		location = location_at(location, placed->address);
	if (!line.insn.length)
		code_decode(&code, placed->sighting->offset, &line.insn);
	line.line = author_line(location);
	return vector_append(&function->insns, line);
}

static struct error *list_instructions(struct annotated_function *function,
				       const struct function_group *group)
{
	struct code_view code = code_view_of(function->arch, function->location, NULL);
	u64 next, end;

	if (!location_function_range(function->location, &next, &end) ||
	    end - next > MAX_LISTED_SIZE)
		next = end = 0;
	for (const struct placed *placed = group->first, *first; placed < group->end;) {
		struct sighting sum = *placed->sighting;

		for (first = placed++; placed < group->end && placed->address == first->address;
		     placed++)
			sighting_merge(&sum, placed->sighting);
		TRY(list_unseen(function, &code, &next, min(first->address, end)));
		TRY(list_seen(function, first, &sum));
		next = first->address + vector_last(&function->insns)->insn.length;
	}
	return list_unseen(function, &code, &next, end);
}

static int compare_address(const void *key, const void *item)
{
	return compare(*(const u64 *)key, ((const struct annotated_insn *)item)->address);
}

static void mark_instructions(struct annotated_function *function)
{
	struct annotated_insn *all = function->insns.items;
	size_t nr = function->insns.nr;

	for (size_t i = 0; i < nr; i++) {
		u64 address = all[i].address + all[i].insn.target;
		struct annotated_insn *target;

		if (all[i].insn.flow == FLOW_BRANCH || all[i].insn.flow == FLOW_JUMP) {
			target = bsearch(&address, all, nr, sizeof(*all), compare_address);
			if (target)
				target->is_target = true;
		}
		if (percent_of(all[i].samples, function->samples) < HOT_PERCENT)
			continue;
		for (size_t near = i - min(i, HOT_CONTEXT); near < min(nr, i + HOT_CONTEXT + 1);
		     near++)
			all[near].is_hot = true;
	}
}

static struct error *annotate(const struct annotator *annotator, const struct recorded_event *event,
			      const struct function_group *group,
			      struct annotated_function *function)
{
	struct function_key key = function_key_at(group->hottest->location, event->index);
	struct exponent_histogram **histogram = histogram_map_find(&annotator->histograms, key);

	*function = (struct annotated_function){
		.arch = annotator->arch,
		.location = group->hottest->location,
		.samples = group->samples,
		.amount = group->amount,
		.percent = percent_of(group->amount, recorded_event_amount(event)),
	};
	if (histogram) {
		function->exponents = malloc(sizeof(**histogram));
		if (!function->exponents)
			return &error_no_memory;
		*function->exponents = **histogram;
	}
	TRY(list_instructions(function, group));
	mark_instructions(function);
	return NULL;
}

struct error *annotator_conclude(const struct annotator *annotator,
				 const struct recorded_event *event, double min_percent,
				 size_t max_functions, struct annotations *ret)
{
	__cleanup(layout_deinit) struct layout layout = {};

	*ret = (struct annotations){};
	TRY(group_by_function(annotator, event->index, &layout));
	vector_for_each(group, &layout.groups) {
		if (ret->nr == max_functions ||
		    percent_of(group->amount, recorded_event_amount(event)) < min_percent)
			break;
		TRY(vector_append(ret, (struct annotated_function){}));
		TRY(annotate(annotator, event, group, vector_last(ret)));
	}
	return NULL;
}
