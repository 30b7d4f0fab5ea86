#include "lib/render/page/page_grid.h"

#include "lib/base/clock.h"

void page_grid_deinit(struct page_grid *grid)
{
	vector_deinit(&grid->tracks);
	free(grid->track_numbers);
	free(grid->moments);
	free(grid->ends);
}

struct track_claim {
	const struct timeline_thread *thread;
	u64 samples;
	bool is_ailing;
};

static int compare_by_id(const void *left, const void *right)
{
	const struct track_claim *a = left, *b = right;

	return compare(a->thread->input, b->thread->input) ?:
							     compare(a->thread->tid, b->thread->tid);
}

static int compare_by_samples(const void *left, const void *right)
{
	const struct track_claim *a = left, *b = right;

	return compare(b->samples, a->samples) ?: compare_by_id(a, b);
}

static int compare_by_ailment(const void *left, const void *right)
{
	const struct track_claim *a = left, *b = right;

	return compare(b->is_ailing, a->is_ailing) ?: compare_by_samples(a, b);
}

/* Finds the threads that the page has anything to say of. Returns how many. */
static size_t find_claims(const struct page_grid *grid, struct track_claim *ret)
{
	const struct profile *profile = grid->profile;
	const struct timeline *timeline = &profile->timeline;
	size_t nr = 0;

	vector_for_each(moment, timeline)
		ret[moment->thread].samples +=
			profile->events.nr == 1 ||
			profile->entries.items[moment->entry].of.event == grid->event;
	vector_for_each(finding, &profile->findings) {
		vector_for_each(moment, &finding->moments)
			ret[timeline->items[*moment].thread].is_ailing = true;
	}
	for (size_t i = 0; i < timeline->threads.nr; i++) {
		ret[i].thread = &timeline->threads.items[i];
		if (ret[i].samples || ret[i].is_ailing)
			ret[nr++] = ret[i];
	}
	return nr;
}

/* Half of the tracks go to the busiest threads, and the others first to those with findings. */
static struct error *choose_tracks(struct page_grid *grid)
{
	const struct timeline *timeline = &grid->profile->timeline;
	__cleanup_free struct track_claim *all = calloc(timeline->threads.nr + 1, sizeof(*all));
	size_t nr, nr_own;

	grid->track_numbers = calloc(timeline->threads.nr + 1, sizeof(*grid->track_numbers));
	if (!all || !grid->track_numbers)
		return &error_no_memory;
	nr = find_claims(grid, all);
	nr_own = min(nr, grid->max_threads);
	qsort(all, nr, sizeof(*all), compare_by_samples);
	qsort(all + nr_own / 2, nr - nr_own / 2, sizeof(*all), compare_by_ailment);
	qsort(all, nr_own, sizeof(*all), compare_by_id);
	for (size_t i = 0; i < nr; i++)
		grid->track_numbers[all[i].thread - timeline->threads.items] = min(i, nr_own);
	for (size_t i = 0; i < nr_own; i++)
		TRY(vector_append(&grid->tracks, (struct track){ all[i].thread, 1 }));
	return nr > nr_own ? vector_append(&grid->tracks, (struct track){ NULL, nr - nr_own }) :
			     NULL;
}

/* A bin takes 1, 2 or 5 times a power of ten, so that a span of them is short to write. */
static void choose_bins(struct page_grid *grid)
{
	struct filter_range *span = &grid->span;
	u64 time = NSEC_PER_MSEC;

	vector_for_each(moment, &grid->profile->timeline)
		*span = (struct filter_range){ min(span->first, moment->elapsed),
					       max(span->last, moment->elapsed) };
	span->first = min(span->first, span->last);
	for (unsigned int step = 0;
	     span->last / time - span->first / time >= grid->max_bins && time < UINT64_MAX / 5;
	     step++)
		time = step % 3 == 1 ? time * 5 / 2 : time * 2;
	grid->bin_time = time;
	grid->first_bin = span->first / time;
	grid->nr_bins = span->last / time - grid->first_bin + 1;
}

/* That of most samples, if there is one. Any other only makes the page larger. */
static u64 find_usual_amount(const struct page_grid *grid)
{
	u64 amount = 1, lead = 0;

	vector_for_each(moment, &grid->profile->timeline) {
		amount = lead ? amount : moment_amount(grid, moment);
		lead += amount == moment_amount(grid, moment) ? 1 : -1;
	}
	return amount;
}

static size_t cell_of(const struct page_grid *grid, const struct moment *moment)
{
	return (size_t)grid->track_numbers[moment->thread] * grid->nr_bins +
	       moment->elapsed / grid->bin_time - grid->first_bin;
}

static struct error *sort_moments(struct page_grid *grid)
{
	const struct timeline *timeline = &grid->profile->timeline;
	const size_t nr_cells = max(grid->tracks.nr, 1) * grid->nr_bins;

	grid->moments = calloc(timeline->nr + 1, sizeof(*grid->moments));
	grid->ends = calloc(nr_cells + 1, sizeof(*grid->ends));
	if (!grid->moments || !grid->ends)
		return &error_no_memory;
	vector_for_each(moment, timeline)
		grid->ends[cell_of(grid, moment) + 1]++;
	for (size_t cell = 1; cell < nr_cells; cell++)
		grid->ends[cell] += grid->ends[cell - 1];
	/* Each moves from the start of its cell to the end. */
	vector_for_each(moment, timeline)
		grid->moments[grid->ends[cell_of(grid, moment)]++] = moment - timeline->items;
	return NULL;
}

struct error *page_grid_init(struct page_grid *grid)
{
	TRY(choose_tracks(grid));
	choose_bins(grid);
	grid->usual_amount = find_usual_amount(grid);
	return sort_moments(grid);
}

struct key_sum {
	u64 count;
	u64 amount;
};

struct cell_sums {
	u64 usual_amount;
	u64 amount; /* of the sample at hand */
	struct key_sum *sums;
	u32 *keys; /* whose sums are not 0 */
	u32 nr_keys;
};

static void cell_sums_deinit(struct cell_sums *cell)
{
	free(cell->sums);
	free(cell->keys);
}

static void cell_add(struct cell_sums *cell, u32 key, u64 count, u64 amount)
{
	if (!cell->sums[key].count)
		cell->keys[cell->nr_keys++] = key;
	cell->sums[key].count += count;
	cell->sums[key].amount += amount;
}

void cell_add_sample(struct cell_sums *cell, u32 key)
{
	cell_add(cell, key, 1, cell->amount);
}

void cell_add_count(struct cell_sums *cell, u32 key, u64 count)
{
	cell_add(cell, key, count, count * cell->usual_amount);
}

/* Five bits to a digit, the lowest first. The second half of the digits say that more follow. */
static void write_number(struct buffer *out, u64 number)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

	for (; number >= 32; number /= 32)
		buffer_add_char(out, digits[32 + number % 32]);
	buffer_add_char(out, digits[number]);
}

static int compare_keys(const void *left, const void *right)
{
	return compare(*(const u32 *)left, *(const u32 *)right);
}

/*
 * The number of its keys; then for each, the step from the last, its count and its amount. The
 * lowest bit of the first two says whether the next is there: most are one usual sample.
 */
static void write_cell(struct buffer *out, struct cell_sums *cell)
{
	u32 last = 0;

	qsort(cell->keys, cell->nr_keys, sizeof(*cell->keys), compare_keys);
	write_number(out, cell->nr_keys);
	for (u32 i = 0; i < cell->nr_keys; last = cell->keys[i++]) {
		struct key_sum *sum = &cell->sums[cell->keys[i]];
		const bool has_amount = sum->amount != sum->count * cell->usual_amount;
		const bool has_count = has_amount || sum->count > 1;

		write_number(out, 2 * (u64)(cell->keys[i] - last) + has_count);
		if (has_count)
			write_number(out, 2 * sum->count + has_amount);
		if (has_amount)
			write_number(out, sum->amount);
		*sum = (struct key_sum){};
	}
	cell->nr_keys = 0;
}

struct error *page_grid_write(const struct page_grid *grid, const struct page *page,
			      const struct page_tally *tally, u32 grain, size_t max_size,
			      struct buffer *out)
{
	const struct moment *moments = grid->profile->timeline.items;
	__cleanup(cell_sums_deinit) struct cell_sums cell = {
		.usual_amount = grid->usual_amount,
		.sums = calloc(tally->nr_keys + 1, sizeof(*cell.sums)),
		.keys = calloc(tally->nr_keys + 1, sizeof(*cell.keys)),
	};
	u32 at = 0;

	if (!cell.sums || !cell.keys)
		return &error_no_memory;
	for (size_t track = 0; track < grid->tracks.nr; track++) {
		const u32 *ends = grid->ends + track * grid->nr_bins;

		for (u32 bin = 0; bin < grid->nr_bins && out->size <= max_size; bin += grain) {
			for (; at < ends[min(bin + grain, grid->nr_bins) - 1]; at++) {
				cell.amount = moment_amount(grid, &moments[grid->moments[at]]);
				tally->count(page, grid->moments[at], &cell);
			}
			write_cell(out, &cell);
		}
	}
	return buffer_error(out);
}
