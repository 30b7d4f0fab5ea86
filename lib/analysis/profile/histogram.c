#include "lib/analysis/profile/histogram.h"

#include "lib/analysis/profile/hierarchy.h"

DEFINE_INTEGER_MAP(row_numbers, u32);

/*
 * A row is known by two numbers: one for the keys that depend on the entry, and
 * one for those that depend on the place. Each is worked out once, not for every
 * frame of every stack.
 */
struct builder {
	struct histogram *histogram;
	const struct histogram_options *options;
	bool is_by_time;
	struct intern_table identities;
	struct buffer identity;
	u32 *place_identities;	 /* from 1 */
	struct row_numbers rows; /* from 1 */
};

static void builder_deinit(struct builder *builder)
{
	intern_table_deinit(&builder->identities);
	buffer_deinit(&builder->identity);
	free(builder->place_identities);
	row_numbers_deinit(&builder->rows);
}

static struct error *identify(struct builder *builder, const struct cell_source *source,
			      bool of_place, u32 *ret)
{
	struct buffer *identity = &builder->identity;

	identity->size = 0;
	if (!of_place)
		buffer_add_u32(identity, source->entry->of.event);
	sort_order_for_each(key, &builder->options->order) {
		if ((*key)->of_place == of_place)
			sort_key_identify(identity, *key, source);
	}
	TRY(buffer_error(identity));
	TRY(intern(&builder->identities, identity->data, identity->size, ret));
	++*ret;
	return NULL;
}

static struct error *find_row(struct builder *builder, const struct cell_source *source,
			      u64 entry_identity, struct row **ret)
{
	struct histogram *histogram = builder->histogram;
	u32 *place_identity = &builder->place_identities[source->place], *number;

	if (!*place_identity)
		TRY(identify(builder, source, true, place_identity));
	number = row_numbers_get(&builder->rows, entry_identity << 32 | *place_identity);
	if (!number)
		return &error_no_memory;
	if (!*number) {
		TRY(vector_append(
			histogram,
			(struct row){ .event = source->entry->of.event,
				      .number = histogram->nr,
				      .time = builder->is_by_time ? source->entry->of.time : 0 }));
		*number = histogram->nr;
	}
	*ret = &histogram->items[*number - 1];
	return NULL;
}

/* An entry counts once in a row, however often its stack passes through. */
static struct error *visit_row(struct builder *builder, struct row *row,
			       const struct cell_source *source, u32 depth)
{
	struct row_visit visit = { source->entry - source->profile->entries.items, depth };

	if (row->counted == source->entry)
		return NULL;
	row->counted = source->entry;
	row->source = *source;
	weight_add(&row->total, source->entry->weight);
	return builder->options->visits ? vector_append(&row->visits, visit) : NULL;
}

static struct error *add_entry(struct builder *builder, const struct profile *profile,
			       const struct profile_entry *entry)
{
	const struct histogram_options *options = builder->options;
	struct cell_source source = { profile, entry, entry->of.place, 0 };
	const u32 *places;
	struct row *row;
	u32 identity, nr;

	TRY(identify(builder, &source, false, &identity));
	TRY(find_row(builder, &source, identity, &row));
	weight_add(&row->self, entry->weight);
	if (options->splits_modes && profile_function(profile, source.place)->in_kernel)
		row->kernel_period += entry->weight.period;
	row->widths.samples[entry->of.width] += entry->weight.samples;
	TRY(visit_row(builder, row, &source, WHOLE_STACK));
	if (!options->children)
		return NULL;

	places = profile_stack(profile, entry, &nr);
	for (u32 i = 0; i < nr; i++) {
		u32 depth = options->outermost ? nr - 1 - i : i;

		source.place = places[depth];
		if (source.place == CUT_PLACE ||
		    (options->only_named &&
		     !function_is_named(profile_function(profile, source.place))))
			continue;
		TRY(find_row(builder, &source, identity, &row));
		TRY(visit_row(builder, row, &source, depth));
	}
	return NULL;
}

static int compare_weights(const struct weight *a, const struct weight *b)
{
	return compare(b->period, a->period) ?: compare(b->samples, a->samples);
}

/* Rows of a time are kept together, the earliest first. */
static int compare_sections(const struct row *a, const struct row *b)
{
	return compare(a->event, b->event) ?: compare(a->time, b->time);
}

static int compare_by_self(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_sections(a, b)			     ?:
		       compare_weights(&a->self, &b->self)   ?:
		       compare_weights(&a->total, &b->total) ?:
							       compare(a->number, b->number);
}

/* Of two rows with one total, the one with less of its own is more likely the caller. */
static int compare_by_total(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_sections(a, b)			     ?:
		       compare_weights(&a->total, &b->total) ?:
		       compare_weights(&b->self, &a->self)   ?:
							       compare(a->number, b->number);
}

u64 row_figure(const struct row *row, enum figure figure)
{
	switch (figure) {
	case FIGURE_CHILDREN:
		return row->total.period;
	case FIGURE_SELF:
	case FIGURE_PERIOD:
		return row->self.period;
	case FIGURE_KERNEL:
		return row->kernel_period;
	case FIGURE_USER:
		return row->self.period - row->kernel_period;
	case FIGURE_SAMPLES:
		return row->self.samples;
	default:
		return 0;
	}
}

struct ranker {
	const struct histogram_options *options;
	int (*by_weight)(const void *left, const void *right);
	struct buffer cells[2];
};

static void ranker_deinit(struct ranker *ranker)
{
	array_for_each(cell, ranker->cells)
		buffer_deinit(cell);
}

static int compare_keys(struct ranker *ranker, const struct sort_key *key, const struct row *a,
			const struct row *b)
{
	const struct sort_order keys = row_keys(a, &ranker->options->order);
	struct buffer *cells = ranker->cells;

	if (!sort_order_has(&keys, key - sort_keys))
		return 0;
	if (key->number)
		return compare(key->number(&a->source), key->number(&b->source));
	cells[0].size = cells[1].size = 0;
	key->format(&cells[0], &a->source);
	key->format(&cells[1], &b->source);
	if (cells[0].failed || cells[1].failed)
		return 0;
	return strcmp(buffer_string(&cells[0]) + key->unsorted,
		      buffer_string(&cells[1]) + key->unsorted);
}

static int compare_by_ranking(const void *left, const void *right, void *context)
{
	const struct row *a = left, *b = right;
	struct ranker *ranker = context;
	int order = compare(a->height, b->height) ?: compare_sections(a, b);

	row_fields_for_each(field, &ranker->options->ranking) {
		if (order)
			break;
		order = field->key ?
				compare_keys(ranker, field->key, a, b) :
				compare(row_figure(b, field->figure), row_figure(a, field->figure));
	}
	return order ?: ranker->by_weight(a, b);
}

struct error *histogram_sort(struct histogram *histogram, const struct histogram_options *options)
{
	__cleanup(ranker_deinit) struct ranker ranker = {
		options, .by_weight = options->sort_by_self ? compare_by_self : compare_by_total
	};

	if (options->ranking.nr && histogram->nr)
		qsort_r(histogram->items, histogram->nr, sizeof(struct row), compare_by_ranking,
			&ranker);
	else
		vector_sort(histogram, ranker.by_weight);
	return buffer_error(&ranker.cells[0]) ?: buffer_error(&ranker.cells[1]);
}

struct error *histogram_init(struct histogram *histogram, const struct profile *profile,
			     const struct histogram_options *options)
{
	__cleanup(builder_deinit) struct builder builder = {
		.histogram = histogram,
		.options = options,
		.is_by_time = sort_order_has(&options->order, SORT_TIME),
		.place_identities = calloc(profile->places.nr, sizeof(u32)),
	};

	*histogram = (struct histogram){};
	if (!builder.place_identities)
		return &error_no_memory;
	vector_for_each(entry, &profile->entries)
		TRY(add_entry(&builder, profile, entry));
	return options->hierarchy ? hierarchy_build(histogram, options) :
				    histogram_sort(histogram, options);
}

void histogram_deinit(struct histogram *histogram)
{
	vector_for_each(row, histogram)
		vector_deinit(&row->visits);
	vector_deinit(histogram);
}
