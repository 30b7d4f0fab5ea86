#include "lib/capture/recorder/record_merge.h"

#include "arch/arch.h"
#include "lib/base/clock.h"
#include "lib/capture/event_set.h"
#include "lib/capture/python/python_find.h"
#include "lib/capture/recorder/code_watch.h"
#include "lib/capture/recorder/file_clock.h"
#include "lib/capture/recorder/join.h"
#include "lib/capture/recorder/surplus.h"
#include "lib/capture/synthesize.h"
#include "lib/data/record_write.h"
#include "lib/data/sample_codec.h"

enum {
	/* Past this, records are written early, at the risk of their order and their snapshots. */
	HELD_BYTES_MAX = 16 << 20,
	/* By then a sample nearly always has its snapshot, and older records have come. */
	HOLD_FOR_WATCH = 5 * NSEC_PER_MSEC,
};

DEFINE_INTEGER_MAP(index_map, size_t);

struct record_merge {
	const struct capture *capture;
	const struct event_list *events;
	struct file_series *series;
	struct file_clock clock;
	struct capture_totals *totals;
	struct event_attr *kernel_attrs;
	struct index_map event_of_id; /* ids that are absent are the first event's */
	struct index_map name_of_tid; /* a hash, for samples that bring their thread's name */
	struct youth_map youths;
	struct held_list held;
	size_t held_bytes;
	u64 arrivals;
	u64 written_time;
	struct buffer out;
	bool out_of_memory;
	struct stack_word far_words[SNAPSHOT_MAX_STACK_WORDS]; /* of the sample being written */
	struct code_watch code;
};

struct error *record_merge_create(const struct capture *capture, const struct event_list *events,
				  struct file_series *series, struct capture_totals *totals,
				  struct record_merge **ret)
{
	size_t nr_events = capture->plan->events.nr;
	__cleanup_free struct event_attr *attrs = calloc(nr_events, sizeof(*attrs));
	struct record_merge *merge = attrs ? calloc(1, sizeof(*merge)) : NULL;

	if (!merge)
		return &error_no_memory;
	for (size_t i = 0; i < nr_events; i++)
		attrs[i] = event_attr_for_kernel(capture, i);
	merge->capture = capture;
	merge->events = events;
	merge->series = series;
	file_clock_init(&merge->clock, events->items[0].attr.perf.clockid);
	merge->totals = totals;
	merge->kernel_attrs = take(attrs);
	merge->code.keeps_binaries = capture->keeps_binaries;
	*ret = merge;
	return NULL;
}

static void held_deinit(struct held_record *held)
{
	free(held->record);
	buffer_deinit(&held->pokes);
}

void record_merge_destroy(struct record_merge *merge)
{
	if (!merge)
		return;
	vector_for_each(held, &merge->held)
		held_deinit(held);
	vector_deinit(&merge->held);
	index_map_deinit(&merge->event_of_id);
	index_map_deinit(&merge->name_of_tid);
	youth_map_deinit(&merge->youths);
	code_watch_deinit(&merge->code);
	buffer_deinit(&merge->out);
	free(merge->kernel_attrs);
	free(merge);
}

static struct record_header *hold(struct record_merge *merge, const void *record, size_t size,
				  u64 time)
{
	struct held_record held = {
		.time = time, .arrival = merge->arrivals++, .record = malloc(size), .is_new = true
	};

	if (!held.record || vector_append(&merge->held, held)) {
		free(held.record);
		merge->out_of_memory = true;
		return NULL;
	}
	merge->held_bytes += size;
	return memcpy(held.record, record, size);
}

/* Its binary is described at once, while the process is likeliest to be there. */
static void hold_mapping(struct record_merge *merge, const struct record_header *record)
{
	const struct mmap2_body *map = (const void *)(record + 1);
	struct buffer *out = &merge->out;
	struct seen_file *file;

	if (record->type == PERF_RECORD_MMAP2) {
		code_granules_add(&merge->code.granules, map->start, map->size);
		if (path_may_be_python((const char *)(map + 1)))
			capture_tell_of_python(merge->capture, map->pid);
	}
	out->size = 0;
	file = build_id_notes_add(&merge->code.files, record, out);
	file_series_add_plain(merge->series, out);
	if (file) {
		out->size = 0;
		if (!seen_file_describe_mapping(file, record, out))
			file = NULL;
		merge->out_of_memory |= out->failed;
		record = out->failed ? record : (const void *)out->data;
	}
	if (hold(merge, record, record->size, record_trailer(record)->time))
		vector_last(&merge->held)->file = file;
}

/* Not all events stop at once, and timers never do. */
static void hold_sample(struct record_merge *merge, const struct sample_head *sample)
{
	if (switch_times_are_on(&merge->totals->switches, sample->time))
		hold(merge, sample, sample->header.size, sample->time);
}

static void learn_id(struct record_merge *merge, const struct relay_event_id *notice)
{
	size_t *index = index_map_get(&merge->event_of_id, notice->id);

	if (index)
		*index = notice->index;
	else
		merge->out_of_memory = true;
}

void record_merge_add_record(const struct record_header *record, void *context)
{
	struct record_merge *merge = context;
	const void *aligned = record;

	switch (record->type) {
	case RELAY_EVENT_ID:
		learn_id(merge, aligned);
		return;
	case RELAY_SNAPSHOT:
		record_merge_add_snapshot(aligned, merge);
		return;
	case RELAY_YOUNG_CLOCK:
		hold(merge, record, record->size,
		     ((const struct relay_young_clock *)aligned)->time);
		return;
	case PERF_RECORD_SAMPLE:
		hold_sample(merge, aligned);
		return;
	case PERF_RECORD_THROTTLE:
		merge->totals->throttles++;
		return;
	case PERF_RECORD_UNTHROTTLE:
		return;
	case PERF_RECORD_LOST:
		merge->totals->lost += ((const u64 *)(record + 1))[1];
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		hold_mapping(merge, record);
		return;
	}
	hold(merge, record, record->size, record_trailer(record)->time);
}

void record_merge_add_snapshot(const struct snapshot *snapshot, void *context)
{
	struct record_merge *merge = context;
	const struct capture *capture = merge->capture;
	size_t size = snapshot_size(snapshot);
	struct record_header *copy;

	/* Only a workload that writes to the pool makes one that this recording cannot have. */
	if (max(snapshot->time, snapshot->end_time) > clock_now() ||
	    snapshot->state.vector_qwords > capture->shape.vector_qwords ||
	    snapshot->stack_size > capture->shape.stack_size ||
	    (snapshot->kind == SNAPSHOT_OF_TIMER && !capture_has_one_clock(capture)) ||
	    (snapshot->kind == SNAPSHOT_OF_TRAP && !capture->traps))
		return;
	if (snapshot->kind != SNAPSHOT_OF_SAMPLE &&
	    !switch_times_are_on(&merge->totals->switches, snapshot->time))
		return;
	copy = hold(merge, snapshot, size, snapshot->time);
	if (copy)
		*copy = (struct record_header){ RELAY_SNAPSHOT, 0, size };
}

void record_merge_add_all(struct record_merge *merge, struct buffer *records)
{
	merge->out_of_memory |= records->failed;
	records_drain(records, record_merge_add_record, merge);
}

static size_t event_of_id(const struct record_merge *merge, u64 id)
{
	const size_t *index = index_map_find(&merge->event_of_id, id);

	return index ? *index : 0;
}

static struct error *parse_held(const struct record_merge *merge, const struct held_record *held,
				struct sample *ret, size_t *ret_event)
{
	*ret_event = event_of_id(merge, ((const struct sample_head *)held->record)->id);
	return sample_parse(&merge->kernel_attrs[*ret_event], held->record, false, ret);
}

/*
 * Goes back from the thread's newest sample. Several events may overflow at one instant, but one
 * event twice means that the older sample's signal came to nothing.
 */
static struct error *join_snapshot(struct record_merge *merge, const struct snapshot *snapshot,
				   size_t newest)
{
	u64 events_seen = 0;

	for (size_t at = newest; at; at = merge->held.items[at - 1].previous) {
		struct held_record *held = &merge->held.items[at - 1];
		struct sample sample;
		size_t event;

		if (held->state)
			break;
		TRY(parse_held(merge, held, &sample, &event));
		if (events_seen & BIT(event % 64) || !snapshot_matches(snapshot, &sample))
			break;
		events_seen |= BIT(event % 64);
		held->state = snapshot;
	}
	return NULL;
}

static struct error *join_held(struct record_merge *merge)
{
	__cleanup(index_map_deinit) struct index_map newest_of_tid = {};

	for (size_t i = 0; i < merge->held.nr; i++) {
		struct held_record *held = &merge->held.items[i];
		const struct snapshot *snapshot = (const void *)held->record;
		size_t *newest;

		if (held->record->type == RELAY_SNAPSHOT && snapshot->kind == SNAPSHOT_OF_SAMPLE) {
			newest = index_map_find(&newest_of_tid, snapshot->tid);
			TRY(join_snapshot(merge, snapshot, newest ? *newest : 0));
		} else if (held_is_sample_in(held, PERF_RECORD_MISC_USER)) {
			newest = index_map_get(&newest_of_tid,
					       ((const struct sample_head *)held->record)->tid);
			if (!newest)
				return &error_no_memory;
			held->previous = *newest;
			*newest = i + 1;
		}
	}
	return NULL;
}

/* Tells the kernel's clock what has come, as early as it can be told from xperf's own doing. */
static void count_new_samples(struct record_merge *merge)
{
	struct kernel_clock *clock = &merge->totals->kernel_clock;
	u64 period = capture_clock_period(merge->capture);

	vector_for_each(held, &merge->held) {
		const struct sample_head *sample = (const void *)held->record;

		if (!held->is_new)
			continue;
		held->is_new = false;
		if (held_is_sample_in(held, PERF_RECORD_MISC_KERNEL))
			clock->kernel_time += *(const u64 *)(sample + 1);
		else if (held_is_sample_in(held, PERF_RECORD_MISC_USER))
			clock->user_time += period;
		/* A short life may be over before the kernel's clock has fired. */
		else if (held->record->type == PERF_RECORD_FORK)
			clock->kernel_time += period;
	}
}

static struct error *match_held(struct record_merge *merge)
{
	if (!capture_has_one_clock(merge->capture))
		return join_held(merge);
	TRY(surplus_mark_replaced(&merge->youths, &merge->held));
	TRY(join_held(merge));
	TRY(surplus_mark_overhead(&merge->held));
	count_new_samples(merge);
	return NULL;
}

/* The kernel cuts a stack dump to what fits a record without what the snapshot adds. */
static void write_to_fit(struct record_merge *merge, size_t event, struct sample *sample,
			 const struct snapshot *state)
{
	u64 type = merge->events->items[event].attr.perf.sample_type;
	size_t *dump_size = &sample->user_stack.size, excess = 0;

	do {
		*dump_size -= min(*dump_size, excess);
		if (state && type & PERF_SAMPLE_STACK_USER)
			sample->far_stack = snapshot_far_stack(
				state, *dump_size, &merge->code.granules, merge->far_words);
	} while (!writer_add_sample(merge->series->writer, event, sample, &excess) && *dump_size);
}

static void write_sample(struct record_merge *merge, struct sample *sample, size_t event,
			 const struct snapshot *state)
{
	const struct event_attr *attr = &merge->events->items[event].attr;
	struct capture_totals *totals = merge->totals;

	sample->id = file_event_id(event);
	sample->time = file_clock_time(&merge->clock, sample->time);
	write_to_fit(merge, event, sample, state);

	arch_unpack_sample(&arch_host, sample);
	totals->samples++;
	totals->vector_samples += sample_has_vectors(sample);
	totals->user_samples += sample_in_user_mode(sample) && event_can_signal(attr);
	totals->joined_samples += !!state;
	totals->gaps.unread_operands += state && state->lacks_decoder;
	totals->gaps.with_python += state && state->python_outcome == PYTHON_READ;
	totals->gaps.unknown_python += state && state->python_outcome == PYTHON_UNKNOWN_VERSION;
	totals->gaps.unread_python += state && state->python_outcome == PYTHON_UNREAD;
	if (merge->capture->plan->events.items + event == capture_first_clock(merge->capture))
		totals->gaps.sampled_time += sample->period;
	if (attr->simd.enabled && !event_attr_is_clock(attr) && !sample->trap_flags) {
		totals->other_samples++;
		totals->other_joined += !!state;
	}
}

static struct error *write_kernel_sample(struct record_merge *merge, const struct held_record *held)
{
	const struct event_attr *attr;
	struct join_storage storage;
	struct sample sample;
	size_t event;

	TRY(parse_held(merge, held, &sample, &event));
	attr = &merge->events->items[event].attr;
	/* The drift of a clock's kernel half is too small to matter to any share. */
	if (event_attr_is_clock(attr) && sample.period > clock_event_period(attr))
		sample.period -= sample.period % clock_event_period(attr);
	if (held->state)
		snapshot_join(held->state, attr, &sample, &storage);
	write_sample(merge, &sample, event, held->state);
	return NULL;
}

/* Gives the record the trailer, and the id, that the file's first event describes. */
static void write_side_band(struct record_merge *merge, const struct record_header *record)
{
	const struct record_trailer *trailer = record_trailer(record);
	size_t event = event_of_id(merge, trailer->id), start;
	const struct sample ids = { .pid = trailer->pid,
				    .tid = trailer->tid,
				    .time = file_clock_time(&merge->clock, trailer->time),
				    .cpu = trailer->cpu,
				    .id = file_event_id(event) };
	const bool ends_with_time =
		record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
	const u8 *body = (const u8 *)(record + 1);

	merge->out.size = 0;
	start = record_begin(&merge->out, record->type, record->misc);
	if (record->type == PERF_RECORD_LOST) {
		buffer_add_u64(&merge->out, ids.id);
		body += sizeof(u64);
	}
	buffer_add(&merge->out, body, (const u8 *)trailer - body - ends_with_time * sizeof(u64));
	if (ends_with_time)
		buffer_add_u64(&merge->out,
			       file_clock_time(&merge->clock, ((const u64 *)trailer)[-1]));
	sample_encode_id(&merge->events->items[event].attr, &ids, &merge->out);
	record_end(&merge->out, start);
	file_series_add(merge->series, &merge->out);
}

static struct error *write_name_if_new(struct record_merge *merge, const struct snapshot *snapshot)
{
	size_t *known = index_map_get(&merge->name_of_tid, snapshot->tid);
	__cleanup_buffer struct buffer record = {};
	char name[THREAD_NAME_SIZE] = "";

	if (!known)
		return &error_no_memory;
	memcpy(name, snapshot->name, sizeof(name) - 1);
	if (*known == hash_string(name))
		return NULL;
	*known = hash_string(name);
	synthesize_name(&record, snapshot->pid, snapshot->tid, name, snapshot->time, false);
	TRY(buffer_error(&record));
	write_side_band(merge, (const void *)record.data);
	return NULL;
}

static size_t event_of_snapshot(const struct record_merge *merge, const struct snapshot *snapshot)
{
	return snapshot->kind == SNAPSHOT_OF_TRAP ? merge->events->nr - 1 : 0;
}

static struct error *write_snapshot(struct record_merge *merge, const struct snapshot *snapshot)
{
	size_t event = event_of_snapshot(merge, snapshot);
	struct join_storage storage;
	struct sample sample;

	if (snapshot->kind == SNAPSHOT_OF_SAMPLE)
		return NULL;
	if (snapshot->kind == SNAPSHOT_OF_TIMER) {
		if (!capture_has_perf_events(merge->capture))
			TRY(write_name_if_new(merge, snapshot));
		merge->totals->timer_samples++;
		merge->totals->timer_nanoseconds += snapshot->period;
	} else {
		merge->totals->traps++;
	}
	snapshot_to_sample(snapshot, &merge->events->items[event].attr, &sample, &storage);
	write_sample(merge, &sample, event, snapshot);
	return NULL;
}

static struct error *watch_held(struct record_merge *merge, struct held_record *held)
{
	const struct snapshot *state = held->state;
	struct join_storage storage;
	struct sample sample;
	size_t event;

	if (held->is_watched)
		return NULL;
	held->is_watched = true;
	if (held->record->type == PERF_RECORD_SAMPLE) {
		if (held->is_surplus)
			return NULL;
		TRY(parse_held(merge, held, &sample, &event));
		if (state)
			snapshot_join(state, &merge->events->items[event].attr, &sample, &storage);
	} else if (held->record->type == RELAY_SNAPSHOT) {
		state = (const void *)held->record;
		if (state->kind == SNAPSHOT_OF_SAMPLE)
			return NULL;
		event = event_of_snapshot(merge, state);
		snapshot_to_sample(state, &merge->events->items[event].attr, &sample, &storage);
	} else {
		if (held->record->type != RELAY_YOUNG_CLOCK)
			code_watch_record(&merge->code, held->record, held->file);
		return NULL;
	}
	if (state)
		sample.far_stack = snapshot_stack_words(state);
	held->is_watched = code_watch_sample(&merge->code, &sample, &held->pokes);
	return NULL;
}

static void write_poke(const struct record_header *record, void *merge)
{
	write_side_band(merge, record);
}

static struct error *write_held(struct record_merge *merge, struct held_record *held)
{
	TRY(watch_held(merge, held));
	records_drain(&held->pokes, write_poke, merge);
	if (held->record->type == PERF_RECORD_SAMPLE)
		return held->is_surplus ? NULL : write_kernel_sample(merge, held);
	if (held->record->type == RELAY_SNAPSHOT)
		return write_snapshot(merge, (const void *)held->record);
	if (held->record->type == RELAY_YOUNG_CLOCK)
		surplus_forget(&merge->youths, (const void *)held->record);
	else
		write_side_band(merge, held->record);
	return NULL;
}

static int compare_held(const void *left, const void *right)
{
	const struct held_record *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->arrival, b->arrival);
}

struct error *record_merge_write(struct record_merge *merge, u64 horizon)
{
	struct held_record *held = merge->held.items;
	u64 watch_horizon = clock_now() - HOLD_FOR_WATCH;
	struct error *err = NULL;
	size_t done = 0;

	if (merge->out_of_memory)
		return &error_no_memory;
	file_clock_update(&merge->clock, merge->written_time);
	vector_sort(&merge->held, compare_held);
	if (capture_in_user_space(merge->capture))
		TRY(match_held(merge));
	/* Long before they are written, while their code is likeliest to be there. */
	for (size_t i = 0; i < merge->held.nr && held[i].time <= watch_horizon; i++)
		TRY(watch_held(merge, &held[i]));
	for (; !err && done < merge->held.nr &&
	       (held[done].time <= horizon || merge->held_bytes > HELD_BYTES_MAX);
	     done++) {
		if (!file_series_is_full(merge->series))
			err = write_held(merge, &held[done]);
		merge->written_time = held[done].time;
		merge->held_bytes -= held[done].record->size;
		held_deinit(&held[done]);
	}
	merge->held.nr -= done;
	if (done)
		memmove(held, held + done, merge->held.nr * sizeof(*held));
	return err;
}
