#include "lib/session/deferred.h"

#include "lib/data/limits.h"
#include "lib/data/read_stats.h"
#include "lib/data/sample_codec.h"
#include "lib/symbol/resolver.h"

/* A thread may sleep for any time before it leaves the kernel. */
#define MAX_HELD (128 * MIB)

/* The user frames of one entry into the kernel, which any number of samples share. */
struct deferred_chain {
	u64 cookie;
	size_t references;
	bool is_awaited;
	struct buffer frames; /* after PERF_CONTEXT_USER; empty if they never came */
};

static void chain_put(struct deferred_queue *queue, struct deferred_chain *chain)
{
	if (!chain || --chain->references)
		return;
	queue->size -= sizeof(*chain) + chain->frames.capacity;
	buffer_deinit(&chain->frames);
	free(chain);
}

static void chain_close(struct deferred_queue *queue, struct deferred_chain *chain)
{
	chain->is_awaited = false;
	chain_put(queue, chain);
}

static void forget_thread(struct deferred_queue *queue, u32 tid)
{
	struct deferred_chain **latest = deferred_map_find(&queue->latest, tid);

	if (latest)
		chain_close(queue, *latest);
	deferred_map_remove(&queue->latest, tid);
}

void deferred_queue_give_up(struct deferred_queue *queue)
{
	hash_map_for_each(latest, &queue->latest)
		chain_close(queue, latest->value);
	deferred_map_deinit(&queue->latest);
}

void deferred_queue_deinit(struct deferred_queue *queue)
{
	for (size_t i = queue->first; i < queue->held.nr; i++) {
		chunk_put(queue->held.items[i].record.chunk);
		chain_put(queue, queue->held.items[i].chain);
	}
	vector_deinit(&queue->held);
	deferred_queue_give_up(queue);
	chunk_put(queue->spent);
}

/*
 * A new cookie shows that the thread has left the kernel. The old one lasts until then, since
 * a sample may still fall between the writing of the frames and the return. NULL without memory.
 */
static struct deferred_chain *chain_of(struct deferred_queue *queue, u32 tid, u64 cookie)
{
	struct deferred_chain **latest = deferred_map_find(&queue->latest, tid), *chain;

	if (latest && (*latest)->cookie == cookie)
		return *latest;
	forget_thread(queue, tid);
	chain = malloc(sizeof(*chain));
	latest = chain ? deferred_map_get(&queue->latest, tid) : NULL;
	if (!latest) {
		free(chain);
		return NULL;
	}
	*chain = (struct deferred_chain){ .cookie = cookie, .references = 1, .is_awaited = true };
	queue->size += sizeof(*chain);
	return *latest = chain;
}

static struct error *add_frames(struct deferred_queue *queue, const struct record *record)
{
	const struct record_header *header = record->header;
	struct cursor in = cursor_over(header + 1, header->size - sizeof(*header));
	u64 cookie = cursor_u64(&in), nr = cursor_u64(&in);
	const void *frames = cursor_array(&in, nr, sizeof(u64));
	struct deferred_chain *chain;
	struct sample where;

	cursor_bytes(&in, sample_id_size(&record->event->attr));
	if (in.overrun)
		return error_new(ERROR_FORMAT, "a deferred call chain is cut short");
	TRY(sample_parse_id(&record->event->attr, header, &where));
	chain = chain_of(queue, where.tid, cookie);
	if (!chain)
		return &error_no_memory;
	/* Each event may write a copy. */
	if (!chain->is_awaited)
		return NULL;
	chain->is_awaited = false;
	buffer_add_u64(&chain->frames, PERF_CONTEXT_USER);
	buffer_add(&chain->frames, frames, nr * sizeof(u64));
	queue->size += chain->frames.capacity;
	return buffer_error(&chain->frames);
}

/* The offset of the count of a sample's chain, or 0. Parsing is too slow for the serial part. */
static u32 chain_offset(const struct record *record)
{
	const u64 words_before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	const struct event_attr *attr = &record->event->attr;
	u64 type = attr->perf.sample_type;
	struct sample sample;
	struct error *err;

	if (!(type & PERF_SAMPLE_CALLCHAIN))
		return 0;
	if (!(type & PERF_SAMPLE_READ))
		return sizeof(*record->header) + count_bits(type & words_before) * sizeof(u64);
	err = sample_parse(attr, record->header, false, &sample);
	error_destroy(err);
	return err ? 0 : (const u8 *)(sample.callchain - 1) - (const u8 *)record->header;
}

/* The offset of the cookie, or 0 if the sample has none. */
static u32 cookie_offset(const struct record *record)
{
	u32 at = chain_offset(record);
	u64 nr = record_word(record->header, at);

	if (nr < 2 || nr >= (record->header->size - at) / sizeof(u64))
		return 0;
	at += nr * sizeof(u64);
	return record_word(record->header, at - sizeof(u64)) == CONTEXT_USER_DEFERRED ? at : 0;
}

static struct error *find_chain(struct deferred_queue *queue, const struct record *record,
				struct deferred_chain **ret)
{
	const struct record_header *header = record->header;
	u32 at = cookie_offset(record), tid_at = record->event->tid_at;

	if (!at)
		return NULL;
	*ret = chain_of(queue, tid_at ? record_word(header, tid_at) >> 32 : UINT32_MAX,
			record_word(header, at));
	return *ret ? NULL : &error_no_memory;
}

struct error *deferred_queue_add(struct deferred_queue *queue, const struct record *record,
				 bool *ret_kept)
{
	const struct record_header *header = record->header;
	struct deferred_chain *chain = NULL;
	struct waiting_record held;

	/* No record is held then, so it is the chains of very many threads. */
	if (queue->size > MAX_HELD)
		deferred_queue_give_up(queue);
	*ret_kept = header->type == RECORD_CALLCHAIN_DEFERRED;
	if (*ret_kept)
		return record->event ? add_frames(queue, record) : NULL;

	if (header->type == PERF_RECORD_SAMPLE)
		TRY(find_chain(queue, record, &chain));
	else if (header->type == PERF_RECORD_EXIT)
		forget_thread(queue, record_word(header, 2 * sizeof(u64)));
	/* What comes after an exec are the frames of another program. */
	else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
		forget_thread(queue, record_word(header, sizeof(u64)) >> 32);

	*ret_kept = chain || queue->held.nr;
	if (!*ret_kept)
		return NULL;
	held = (struct waiting_record){ *record, chain, sizeof(held) + header->size };
	TRY(vector_append(&queue->held, held));
	chunk_get(record->chunk);
	if (held.chain)
		held.chain->references++;
	queue->size += held.size;
	return NULL;
}

bool deferred_queue_is_ready(const struct deferred_queue *queue)
{
	const struct deferred_chain *chain;

	if (!queue->held.nr)
		return false;
	chain = queue->held.items[queue->first].chain;
	return !chain || !chain->is_awaited || queue->size > MAX_HELD;
}

/* Replaces the record by a copy with the @frames, unless no record can be that long. */
static struct error *join(struct record *record, const struct buffer *frames)
{
	const u8 *old = (const u8 *)record->header;
	size_t size = record->header->size + frames->size - sizeof(u64);
	u32 at = cookie_offset(record);
	struct chunk *chunk;

	if (!at || size > UINT16_MAX)
		return NULL;
	chunk = chunk_allocate(record->chunk->file_name, chunk_offset_of(record->chunk, old), size);
	if (!chunk)
		return &error_no_memory;
	memcpy(mempcpy(mempcpy(chunk->data, old, at), frames->data, frames->size),
	       old + at + sizeof(u64), size - at - frames->size);
	((struct record_header *)chunk->data)->size = size;
	*(unaligned_u64 *)(chunk->data + chain_offset(record)) += frames->size / sizeof(u64) - 1;
	chunk_put(record->chunk);
	record->header = (const struct record_header *)chunk->data;
	record->chunk = chunk;
	return NULL;
}

struct error *deferred_queue_take(struct deferred_queue *queue, struct record *ret)
{
	struct waiting_record held = queue->held.items[queue->first++];
	struct error *err = NULL;

	if (2 * queue->first >= queue->held.nr) {
		queue->held.nr -= queue->first;
		memmove(queue->held.items, queue->held.items + queue->first,
			queue->held.nr * sizeof(held));
		queue->first = 0;
	}
	*ret = held.record;
	queue->size -= held.size;
	if (held.chain && held.chain->frames.size)
		err = join(ret, &held.chain->frames);
	chain_put(queue, held.chain);
	chunk_put(queue->spent);
	queue->spent = ret->chunk;
	return err;
}
