#include "lib/capture/collator.h"

#include "lib/base/clock.h"
#include "lib/capture/event_set.h"
#include "lib/capture/join.h"
#include "lib/capture/mapped_files.h"
#include "lib/capture/surplus.h"
#include "lib/capture/synthesize.h"
#include "lib/data/header_write.h"
#include "lib/data/record_write.h"

/* Past this, records are written early, at the risk of their order and their snapshots. */
enum {
	HELD_BYTES_MAX = 16 << 20
};

DEFINE_INTEGER_MAP(index_map, size_t);

struct collator {
	const struct capture *capture;
	const struct event_list *events;
	struct writer *writer;
	struct capture_totals *totals;
	struct event_attr *kernel_attrs;
	struct index_map event_of_id; /* ids that are absent are the first event's */
	struct index_map name_of_tid; /* a hash, for samples that bring their thread's name */
	struct seen_files files;
	struct youth_map youths;
	struct held_list held;
	size_t held_bytes;
	u64 arrivals;
	struct buffer out;
	bool out_of_memory;
};

struct error *collator_create(const struct capture *capture, const struct event_list *events,
			      struct writer *writer, struct capture_totals *totals,
			      struct collator **ret)
{
	size_t nr_events = capture->plan->events.nr;
	__cleanup_free struct event_attr *attrs = calloc(nr_events, sizeof(*attrs));
	struct collator *collator = attrs ? malloc(sizeof(*collator)) : NULL;

	if (!collator)
		return &error_no_memory;
	for (size_t i = 0; i < nr_events; i++)
		attrs[i] = event_attr_for_kernel(capture, i);
	*collator = (struct collator){ .capture = capture,
				       .events = events,
				       .writer = writer,
				       .totals = totals,
				       .kernel_attrs = take(attrs) };
	*ret = collator;
	return NULL;
}

void collator_destroy(struct collator *collator)
{
	if (!collator)
		return;
	vector_for_each(held, &collator->held)
		free(held->record);
	vector_deinit(&collator->held);
	index_map_deinit(&collator->event_of_id);
	index_map_deinit(&collator->name_of_tid);
	youth_map_deinit(&collator->youths);
	seen_files_deinit(&collator->files);
	buffer_deinit(&collator->out);
	free(collator->kernel_attrs);
	free(collator);
}

static struct record_header *hold(struct collator *collator, const void *record, size_t size,
				  u64 time)
{
	struct held held = { .time = time,
			     .arrival = collator->arrivals++,
			     .record = malloc(size),
			     .is_new = true };

	if (!held.record || vector_append(&collator->held, held)) {
		free(held.record);
		collator->out_of_memory = true;
		return NULL;
	}
	collator->held_bytes += size;
	return memcpy(held.record, record, size);
}

/* As soon as it is known, while the process is likeliest to be there. */
static void describe_binary(struct collator *collator, const struct record_header *record)
{
	collator->out.size = 0;
	mapped_file_describe(&collator->files, record, &collator->out);
	writer_add_plain(collator->writer, &collator->out);
}

static void learn_id(struct collator *collator, const struct relay_event_id *notice)
{
	size_t *index = index_map_get(&collator->event_of_id, notice->id);

	if (index)
		*index = notice->index;
	else
		collator->out_of_memory = true;
}

void collator_add_record(const struct record_header *record, void *context)
{
	struct collator *collator = context;
	const void *aligned = record;

	switch (record->type) {
	case RELAY_EVENT_ID:
		learn_id(collator, aligned);
		return;
	case RELAY_SNAPSHOT:
		collator_add_snapshot(aligned, collator);
		return;
	case RELAY_YOUNG_CLOCK:
		hold(collator, record, record->size,
		     ((const struct relay_young_clock *)aligned)->time);
		return;
	case PERF_RECORD_SAMPLE:
		hold(collator, record, record->size, ((const struct sample_head *)record)->time);
		return;
	case PERF_RECORD_THROTTLE:
		collator->totals->throttles++;
		return;
	case PERF_RECORD_UNTHROTTLE:
		return;
	case PERF_RECORD_LOST:
		collator->totals->lost += ((const u64 *)(record + 1))[1];
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		describe_binary(collator, record);
		break;
	}
	hold(collator, record, record->size, record_trailer(record)->time);
}

void collator_add_snapshot(const struct snapshot *snapshot, void *context)
{
	struct collator *collator = context;
	const struct capture *capture = collator->capture;
	size_t size = snapshot_size(snapshot);
	struct record_header *copy;

	/* Only a workload that writes to the pool makes one that this recording cannot have. */
	if (snapshot->time > clock_now() ||
	    snapshot->state.vector_qwords > capture->shape.vector_qwords ||
	    snapshot->stack_size > capture->shape.stack_size ||
	    (snapshot->kind == SNAPSHOT_OF_TIMER && !capture_has_one_clock(capture)) ||
	    (snapshot->kind == SNAPSHOT_OF_TRAP && !capture->traps))
		return;
	copy = hold(collator, snapshot, size, snapshot->time);
	if (copy)
		*copy = (struct record_header){ RELAY_SNAPSHOT, 0, size };
}

void collator_add_all(struct collator *collator, struct buffer *records)
{
	collator->out_of_memory |= records->failed;
	records_drain(records, collator_add_record, collator);
}

static size_t event_of_id(const struct collator *collator, u64 id)
{
	const size_t *index = index_map_find(&collator->event_of_id, id);

	return index ? *index : 0;
}

static struct error *parse_held(const struct collator *collator, const struct held *held,
				struct sample *ret, size_t *ret_event)
{
	*ret_event = event_of_id(collator, ((const struct sample_head *)held->record)->id);
	return sample_parse(&collator->kernel_attrs[*ret_event], held->record, false, ret);
}

/*
 * Goes back from the thread's newest sample. Several events may overflow at one instant, but one
 * event twice means that the older sample's signal came to nothing.
 */
static struct error *join_snapshot(struct collator *collator, const struct snapshot *snapshot,
				   size_t newest)
{
	u64 events_seen = 0;

	for (size_t at = newest; at; at = collator->held.items[at - 1].previous) {
		struct held *held = &collator->held.items[at - 1];
		struct sample sample;
		size_t event;

		if (held->state)
			break;
		TRY(parse_held(collator, held, &sample, &event));
		if (events_seen & BIT(event % 64) || !snapshot_matches(snapshot, &sample))
			break;
		events_seen |= BIT(event % 64);
		held->state = snapshot;
	}
	return NULL;
}

static struct error *join_held(struct collator *collator)
{
	__cleanup(index_map_deinit) struct index_map newest_of_tid = {};

	for (size_t i = 0; i < collator->held.nr; i++) {
		struct held *held = &collator->held.items[i];
		const struct snapshot *snapshot = (const void *)held->record;
		size_t *newest;

		if (held->record->type == RELAY_SNAPSHOT && snapshot->kind == SNAPSHOT_OF_SAMPLE) {
			newest = index_map_find(&newest_of_tid, snapshot->tid);
			TRY(join_snapshot(collator, snapshot, newest ? *newest : 0));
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
static void count_new_samples(struct collator *collator)
{
	struct kernel_clock *clock = &collator->totals->kernel_clock;
	u64 period = capture_clock_period(collator->capture);

	vector_for_each(held, &collator->held) {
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

static struct error *match_held(struct collator *collator)
{
	if (!capture_has_one_clock(collator->capture))
		return join_held(collator);
	TRY(surplus_mark_replaced(&collator->youths, &collator->held));
	TRY(join_held(collator));
	TRY(surplus_mark_overhead(&collator->held));
	count_new_samples(collator);
	return NULL;
}

static void write_sample(struct collator *collator, struct sample *sample, size_t event,
			 const struct snapshot *state)
{
	const struct event_attr *attr = &collator->events->items[event].attr;
	struct capture_totals *totals = collator->totals;

	sample->id = file_event_id(event);
	collator->out.size = 0;
	sample_encode(attr, sample, &collator->out);
	/* The kernel cuts a stack dump to what fits a record without the vector state. */
	if (collator->out.size > UINT16_MAX) {
		sample->user_stack.size -=
			min(sample->user_stack.size, ALIGN(collator->out.size - UINT16_MAX, 8) + 8);
		collator->out.size = 0;
		sample_encode(attr, sample, &collator->out);
	}
	writer_add(collator->writer, &collator->out);

	totals->samples++;
	totals->vector_samples += sample_has_vectors(sample);
	totals->user_samples += sample_in_user_mode(sample) && event_can_signal(attr);
	totals->joined_samples += !!state;
	totals->gaps.unread_operands += state && state->lacks_decoder;
	if (collator->capture->plan->events.items + event == capture_first_clock(collator->capture))
		totals->gaps.sampled_time += sample->period;
	if (attr->simd.enabled && !event_attr_is_clock(attr) && !sample->trap_flags) {
		totals->other_samples++;
		totals->other_joined += !!state;
	}
}

static struct error *write_kernel_sample(struct collator *collator, const struct held *held)
{
	const struct event_attr *attr;
	struct join_storage storage;
	struct sample sample;
	size_t event;

	TRY(parse_held(collator, held, &sample, &event));
	attr = &collator->events->items[event].attr;
	/* The drift of a clock's kernel half is too small to matter to any share. */
	if (event_attr_is_clock(attr) && sample.period > clock_event_period(attr))
		sample.period -= sample.period % clock_event_period(attr);
	if (held->state)
		snapshot_join(held->state, attr, &sample, &storage);
	write_sample(collator, &sample, event, held->state);
	return NULL;
}

/* Gives the record the trailer, and the id, that the file's first event describes. */
static void write_side_band(struct collator *collator, const struct record_header *record)
{
	const struct record_trailer *trailer = record_trailer(record);
	size_t event = event_of_id(collator, trailer->id), start;
	const struct sample ids = { .pid = trailer->pid,
				    .tid = trailer->tid,
				    .time = trailer->time,
				    .cpu = trailer->cpu,
				    .id = file_event_id(event) };
	const u8 *body = (const u8 *)(record + 1);

	collator->out.size = 0;
	start = record_begin(&collator->out, record->type, record->misc);
	if (record->type == PERF_RECORD_LOST) {
		buffer_add_u64(&collator->out, ids.id);
		body += sizeof(u64);
	}
	buffer_add(&collator->out, body, (const u8 *)trailer - body);
	sample_encode_id(&collator->events->items[event].attr, &ids, &collator->out);
	record_end(&collator->out, start);
	writer_add(collator->writer, &collator->out);
}

static struct error *write_name_if_new(struct collator *collator, const struct snapshot *snapshot)
{
	size_t *known = index_map_get(&collator->name_of_tid, snapshot->tid);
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
	write_side_band(collator, (const void *)record.data);
	return NULL;
}

static struct error *write_snapshot(struct collator *collator, const struct snapshot *snapshot)
{
	size_t event = snapshot->kind == SNAPSHOT_OF_TRAP ? collator->events->nr - 1 : 0;
	struct join_storage storage;
	struct sample sample;

	if (snapshot->kind == SNAPSHOT_OF_SAMPLE)
		return NULL;
	if (snapshot->kind == SNAPSHOT_OF_TIMER) {
		if (!capture_has_perf_events(collator->capture))
			TRY(write_name_if_new(collator, snapshot));
		collator->totals->timer_samples++;
		collator->totals->timer_nanoseconds += snapshot->period;
	} else {
		collator->totals->traps++;
	}
	snapshot_to_sample(snapshot, &collator->events->items[event].attr, &sample, &storage);
	write_sample(collator, &sample, event, snapshot);
	return NULL;
}

static struct error *write_held(struct collator *collator, const struct held *held)
{
	if (held->record->type == PERF_RECORD_SAMPLE)
		return held->is_surplus ? NULL : write_kernel_sample(collator, held);
	if (held->record->type == RELAY_SNAPSHOT)
		return write_snapshot(collator, (const void *)held->record);
	if (held->record->type == RELAY_YOUNG_CLOCK)
		surplus_forget(&collator->youths, (const void *)held->record);
	else
		write_side_band(collator, held->record);
	return NULL;
}

static int compare_held(const void *left, const void *right)
{
	const struct held *a = left, *b = right;

	return compare(a->time, b->time) ?: compare(a->arrival, b->arrival);
}

struct error *collator_write(struct collator *collator, u64 horizon)
{
	struct held *held = collator->held.items;
	struct error *err = NULL;
	size_t done = 0;

	if (collator->out_of_memory)
		return &error_no_memory;
	vector_sort(&collator->held, compare_held);
	if (capture_in_user_space(collator->capture))
		TRY(match_held(collator));
	for (; !err && done < collator->held.nr &&
	       (held[done].time <= horizon || collator->held_bytes > HELD_BYTES_MAX);
	     done++) {
		err = write_held(collator, &held[done]);
		collator->held_bytes -= held[done].record->size;
		free(held[done].record);
	}
	collator->held.nr -= done;
	if (done)
		memmove(held, held + done, collator->held.nr * sizeof(*held));
	return err;
}
