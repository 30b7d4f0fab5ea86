#include "lib/render/page/page_data.h"

#include <math.h>

#include "lib/analysis/profile/histogram.h"
#include "lib/analysis/profile/unnamed.h"
#include "lib/base/number.h"
#include "lib/render/annotation_view.h"
#include "lib/render/finding_prose.h"
#include "lib/render/json/annotation_json.h"
#include "lib/render/json/findings_json.h"
#include "lib/render/json/report_json.h"
#include "lib/render/text/findings_text.h"
#include "lib/symbol/display_name.h"

/* These keep the page small, whatever the recording holds. */
enum {
	MAX_FINDINGS = 60,
	MAX_FUNCTIONS = 20,
	MAX_FINDING_LINES = 4, /* of Python */
	MAX_THREADS = 48,
	MAX_BINS = 400,
	MAX_LISTED_INSNS = 160,
	MAX_NAME_SIZE = 100,
};

struct json_object *page_append_mix(struct json_object *array, const struct width_mix *mix)
{
	size_t nr = NR_WIDTHS;

	while (nr && !mix->samples[nr - 1])
		nr--;
	for (size_t width = 0; width < nr; width++)
		json_append(array, json_object_new_uint64(mix->samples[width]));
	return array;
}

struct json_object *page_name(const char *name)
{
	__cleanup_buffer struct buffer text = {};

	name_add_short(&text, name, MAX_NAME_SIZE);
	return json_clipped_text(buffer_string(&text));
}

/* "rank 1", or the file's name; nothing if there is one input. */
static void set_input(struct json_object *object, const struct profile *profile, u32 input)
{
	const struct recording *recording = profile->inputs.items[input].recording;
	char rank[32];

	snprintf(rank, sizeof(rank), "rank %d", recording->rank);
	if (profile->inputs.nr > 1)
		json_set_text(object, "input", recording->rank < 0 ? recording->name : rank);
}

static void set_facts(struct json_object *page, const struct profile *profile)
{
	const struct recording *first = profile->inputs.items[0].recording;
	u32 main = profile_main_event(profile);
	const struct profile_event *event = &profile->events.items[main];
	struct json_object *widths = json_set_array(page, "widths");
	struct width_mix mix = {};
	u64 duration = 0;

	vector_for_each(input, &profile->inputs) {
		const struct recording_totals *totals = &input->recording->totals;

		duration = max(duration, totals->last_time - totals->first_time);
	}
	vector_for_each(entry, &profile->entries) {
		if (entry->of.event == main)
			mix.samples[entry->of.width] += profile_event_count(event, entry->weight);
	}
	for (enum insn_width width = 0; width < NR_WIDTHS; width++)
		json_append(widths, json_text(insn_width_name(width)));
	json_set_bool(page, "decoded", profile_is_decoded(profile));
	page_append_mix(json_set_array(page, "mix"), &mix);

	json_set(page, "command", json_clipped_text(first->command_line ?: first->name));
	json_set(page, "host", json_clipped_text(first->hostname));
	json_set(page, "cpu", json_clipped_text(first->cpu_description));
	json_set(page, "event", json_clipped_text(event->name));
	json_set_u64(page, "inputs", profile->inputs.nr);
	json_set_u64(page, "duration", duration);
	if (event_attr_is_clock(event->attr))
		json_set_u64(page, "cpu_time", event->all.period);
	json_set_u64(page, "samples", event->all.samples);
	json_set_u64(page, "whole", profile_event_count(event, event->all));
	json_set_u64(page, "matched_samples", event->matched.samples);
	json_set_u64(page, "vector_samples", event->vector_samples);
	json_set_u64(page, "truncated_stacks", event->cut_stacks[profile->shows_woven]);
	json_set_u64(page, "lost", profile_lost_samples(profile));
	json_set_gaps(page, profile_gaps(profile));
}

/* Shortens the names in the JSON of @finding, and adds the sentences that the page shows. */
static void fit_finding(struct json_object *object, const struct finding *finding)
{
	struct json_object *python = json_object_object_get(object, "python");
	__cleanup_buffer struct buffer text = {};

	if (python && finding->python.nr > MAX_FINDING_LINES) {
		json_set_u64(object, "more_python", finding->python.nr - MAX_FINDING_LINES);
		json_object_array_del_idx(python, MAX_FINDING_LINES,
					  finding->python.nr - MAX_FINDING_LINES);
	}
	finding_add_command(&text, finding, MAX_NAME_SIZE);
	json_set(object, "sym", page_name(finding->sym));
	json_set_text(object, "command", buffer_string(&text));
	if (!finding->saving.basis)
		return;
	text.size = 0;
	finding_describe_saving(&text, finding);
	json_set_text(object, "saving", buffer_string(&text));
}

static void set_findings(struct json_object *page, const struct findings *all)
{
	static const char *const tone_names[] = {
		[TONE_WRONG] = "wrong", [TONE_SLOW] = "slow", [TONE_NOTICE] = "notice"
	};
	struct json_object *tones = json_set_object(page, "tones");
	size_t first_note = findings_count(all);
	struct findings shown = *all;

	for_each_bit(kind, ALL_FINDING_KINDS)
		json_set_text(tones, finding_kind_name(kind),
			      tone_names[finding_kinds[kind]->tone]);
	shown.nr = min(shown.nr, MAX_FINDINGS);
	findings_set_json(page, &shown);
	for (size_t i = 0; i < shown.nr; i++) {
		bool is_note = i >= first_note;
		struct json_object *list =
			json_object_object_get(page, is_note ? "notes" : "findings");

		if (list)
			fit_finding(json_object_array_get_idx(list, is_note ? i - first_note : i),
				    &shown.items[i]);
	}
	json_set_u64(page, "more_findings", first_note - findings_count(&shown));
	json_set_u64(page, "more_notes", all->nr - max(first_note, shown.nr));
}

/* Its own samples by width, as many as their periods are worth. */
static void set_row_mix(struct json_object *object, const struct row *row)
{
	const u64 count =
		profile_event_count(&row->source.profile->events.items[row->event], row->self);
	struct width_mix mix = row->widths;

	array_for_each(samples, mix.samples)
		*samples = llround((double)*samples * (double)count / (double)row->self.samples);
	page_append_mix(json_set_array(object, "mix"), &mix);
}

static struct error *set_python_lines(struct json_object *page, const struct profile *profile)
{
	const struct histogram_options by_line = { .order = { { &sort_keys[SORT_PYLINE] }, 1 } };
	__cleanup(histogram_deinit) struct histogram histogram = {};
	struct json_object *rows = json_set_array(page, "python_lines");
	size_t nr = 0;

	TRY(histogram_init(&histogram, profile, &by_line));
	vector_for_each(row, &histogram) {
		const struct python_line *line = row->source.entry->of.python.line;
		struct json_object *object;

		if (!line || row->event != profile_main_event(profile) || nr++ >= MAX_FUNCTIONS)
			continue;
		object = json_append(rows, json_object_new_object());
		json_set(object, "pyline", json_clipped_text(line->label));
		json_set(object, "pyfunc", json_clipped_text(line->function));
		json_set(object, "pyfile", json_clipped_text(line->source.path));
		set_row_mix(object, row);
	}
	return NULL;
}

static struct error *set_functions(struct json_object *page, const struct profile *profile)
{
	const struct histogram_options by_function = { .order = { { &sort_keys[SORT_SYM] }, 1 } };
	__cleanup(histogram_deinit) struct histogram histogram = {};
	struct json_object *rows = json_set_array(page, "functions");
	__cleanup_buffer struct buffer hints = {};
	size_t nr = 0;

	TRY(histogram_init(&histogram, profile, &by_function));
	vector_for_each(row, &histogram) {
		const struct function *function = profile_function(profile, row->source.place);
		struct json_object *object;

		if (row->event != profile_main_event(profile) || nr++ >= MAX_FUNCTIONS)
			continue;
		object = json_append(rows, json_object_new_object());
		json_set(object, "sym", page_name(function->name));
		hints.size = 0;
		unnamed_add_hints(&hints, profile, function, MAX_NAME_SIZE);
		json_set(object, "hints", json_clipped_text(buffer_string(&hints)));
		json_set(object, "dso", json_clipped_text(function->dso->name));
		json_set_kinds(object, "findings",
			       profile->places.items[row->source.place].findings);
		set_row_mix(object, row);
	}
	return NULL;
}

struct track {
	const struct timeline_thread *thread;
	u64 samples;
};

static int compare_by_id(const void *left, const void *right)
{
	const struct track *a = left, *b = right;

	return compare(a->thread->input, b->thread->input) ?:
							     compare(a->thread->tid, b->thread->tid);
}

static int compare_by_samples(const void *left, const void *right)
{
	const struct track *a = left, *b = right;

	return compare(b->samples, a->samples) ?: compare_by_id(a, b);
}

static struct error *set_timeline(struct json_object *page, const struct profile *profile)
{
	const struct timeline *timeline = &profile->timeline;
	const u32 main = profile_main_event(profile);
	__cleanup_free struct track *all = calloc(timeline->threads.nr + 1, sizeof(*all));
	__cleanup_free u32 *rows = calloc(timeline->threads.nr + 1, sizeof(*rows));
	__cleanup_free struct weight(*bins)[MAX_BINS][NR_WIDTHS] =
		calloc(MAX_THREADS + 1, sizeof(*bins));
	struct json_object *tracks = json_set_array(page, "tracks");
	u64 bin_time = 4 * NSEC_PER_MSEC, last = 0;
	size_t nr = 0;

	if (!all || !rows || !bins)
		return &error_no_memory;
	vector_for_each(moment, timeline) {
		all[moment->thread].samples +=
			profile->entries.items[moment->entry].of.event == main;
		last = max(last, moment->elapsed);
	}
	while (last / bin_time >= MAX_BINS)
		bin_time *= 2;
	for (size_t i = 0; i < timeline->threads.nr; i++) {
		if (all[i].samples)
			all[nr++] = (struct track){ &timeline->threads.items[i], all[i].samples };
	}
	qsort(all, nr, sizeof(*all), compare_by_samples);
	qsort(all, min(nr, MAX_THREADS), sizeof(*all), compare_by_id);
	for (size_t i = 0; i < nr; i++)
		rows[all[i].thread - timeline->threads.items] = min(i, MAX_THREADS);
	vector_for_each(moment, timeline) {
		const struct sample_class *of = &profile->entries.items[moment->entry].of;

		if (of->event == main)
			weight_add(
				&bins[rows[moment->thread]][moment->elapsed / bin_time][of->width],
				(struct weight){ 1, moment->period });
	}
	json_set_u64(page, "bin_time", bin_time);
	for (size_t i = 0; i < min(nr, MAX_THREADS + 1); i++) {
		struct json_object *track = json_append(tracks, json_object_new_object());
		struct json_object *mixes = json_set_array(track, "bins");

		for (size_t bin = 0; bin <= last / bin_time; bin++) {
			struct width_mix mix;

			for (int width = 0; width < NR_WIDTHS; width++)
				mix.samples[width] = profile_event_count(
					&profile->events.items[main], bins[i][bin][width]);
			page_append_mix(json_append(mixes, json_object_new_array_ext(1)), &mix);
		}
		json_set_u64(track, "threads", i < MAX_THREADS ? 1 : nr - MAX_THREADS);
		if (i == MAX_THREADS)
			break;
		json_set(track, "comm", json_clipped_text(all[i].thread->comm));
		json_set_s64(track, "tid", all[i].thread->tid);
		set_input(track, profile, all[i].thread->input);
	}
	return NULL;
}

static struct json_object *exponents_to_json(const struct exponent_histogram *histogram)
{
	struct json_object *object = json_object_new_object();
	struct json_object *counts = json_set_array(object, "counts");
	struct json_object *types = json_set_array(object, "types");

	for (int i = 0; i < NR_EXPONENTS; i++) {
		struct json_object *pair;

		if (!histogram->counts[i])
			continue;
		pair = json_append(counts, json_object_new_array_ext(2));
		json_append(pair, json_object_new_int(MIN_EXPONENT + i));
		json_append(pair, json_object_new_uint64(histogram->counts[i]));
	}
	for (int type = 0; type < NR_LANE_TYPES; type++) {
		if (histogram->types[type])
			json_append(types, json_text(lane_type_name(type)));
	}
	for (enum lane_class class = 0; class < NR_LANE_CLASSES; class ++)
		json_set_u64(object, lane_class_name(class), histogram->classes[class]);
	return object;
}

/* Up to @max hot instructions from index @first on, with their source. */
static struct json_object *excerpt_json(const struct annotated_function *function, size_t first,
					size_t max)
{
	__cleanup(source_files_deinit) struct source_files sources = {};
	struct json_object *object = annotated_function_json(function);
	struct json_object *insns = json_set_array(object, "instructions");
	char label[FUNCTION_LABEL_MAX];
	u64 next = 0;

	json_set(object, "sym", page_name(function_label(function->location, label)));
	for (size_t i = first; i < function->insns.nr && max; i++) {
		const struct annotated_insn *insn = &function->insns.items[i];
		struct json_object *item;

		if (!insn->is_hot)
			continue;
		item = json_append(insns, annotated_insn_json(function, insn, MAX_NAME_SIZE));
		json_set_u64(item, "width", insn_width(&insn->insn));
		json_set_bool(item, "after_gap", insn->address != next);
		if (insn->line->path)
			json_set(item, "source",
				 json_clipped_text(source_files_text(&sources, function->location,
								     insn->line)));
		if (insn->insn.flow == FLOW_BRANCH || insn->insn.flow == FLOW_JUMP)
			json_set_address(item, "target", insn->address + insn->insn.target);
		next = insn->address + insn->insn.length;
		max--;
	}
	return object;
}

/* Where the run of MAX_LISTED_INSNS hot instructions starts that has the most samples. */
static size_t find_hottest_run(const struct annotated_function *function)
{
	const struct annotated_insn *insns = function->insns.items;
	size_t start = 0, best_start = 0, nr_hot = 0;
	u64 samples = 0, best = 0;

	for (size_t end = 0; end < function->insns.nr; end++) {
		nr_hot += insns[end].is_hot;
		samples += insns[end].samples;
		for (; nr_hot > MAX_LISTED_INSNS; start++) {
			nr_hot -= insns[start].is_hot;
			samples -= insns[start].samples;
		}
		if (samples > best) {
			best = samples;
			best_start = start;
		}
	}
	return best_start;
}

static void set_loops(struct json_object *page, const struct profile *profile)
{
	const struct profile_event *event = &profile->events.items[profile_main_event(profile)];
	struct json_object *loops = json_set_array(page, "loops");

	vector_for_each(loop, &profile->listings) {
		const struct annotated_function *function = &loop->function;
		struct json_object *object =
			json_append(loops, excerpt_json(function, find_hottest_run(function),
							MAX_LISTED_INSNS));

		json_set_real(
			object, "percent",
			percent_of(function->amount, profile_event_amount(event, event->all)));
		set_input(object, profile, loop->input);
		if (function->exponents)
			json_set(object, "exponents", exponents_to_json(function->exponents));
	}
}

struct error *page_data_fill(struct json_object *page, const struct profile *profile)
{
	set_facts(page, profile);
	set_findings(page, &profile->findings);
	set_loops(page, profile);
	TRY(set_functions(page, profile));
	TRY(set_python_lines(page, profile));
	TRY(json_set_naming_advice(page, profile));
	return set_timeline(page, profile);
}
