#include "lib/data/zstd_frames.h"

#include <pthread.h>
#include <zstd.h>

#include "lib/base/cursor.h"

enum {
	/* The writer ends a frame after about a megabyte. */
	FRAME_MAX_SIZE = 1280 * 1024,
	FRAME_MAX_RECORDS = 32768,
	MAX_THREADS = 8,
};

struct frame_job {
	u64 offset;
	struct buffer payloads;
	struct frame_ends ends; /* in payloads, until they become ends in result */
	bool complete;
	struct chunk *result;
	bool done;
};

struct zstd_frames {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct input input;
	bool exhausted;
	u64 nr_started;
	u64 nr_taken;
	unsigned int nr_jobs;
	struct frame_job jobs[MAX_THREADS + 2];
	unsigned int nr_threads;
	pthread_t threads[MAX_THREADS];
};

struct byte_span compressed_payload(const struct record_header *record)
{
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record));
	u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&in) : cursor_left(&in);
	const u8 *data = cursor_bytes(&in, size);

	return in.overrun ? (struct byte_span){} : (struct byte_span){ data, size };
}

bool payload_starts_frame(struct byte_span payload)
{
	return payload.size >= sizeof(u32) &&
	       *(const unaligned_u32 *)payload.data == ZSTD_MAGICNUMBER;
}

/* NULL where the file ends or stops making sense. The stream will say which. */
static const struct record_header *next_compressed(struct input *input)
{
	const struct record_header *record;

	do {
		struct error *err = input_take_record(input, &record);

		error_destroy(err);
		if (err || !record || record->size < sizeof(*record))
			return NULL;
	} while (!record_is_compressed(record));
	return record;
}

/* Collects the payloads of the next frame. False if there is none. */
static bool gather(struct input *input, struct frame_job *job)
{
	const struct record_header *record;
	bool started = false;

	job->payloads.size = job->ends.nr = 0;
	job->complete = true;
	while ((record = next_compressed(input))) {
		struct byte_span payload = compressed_payload(record);

		if (payload_starts_frame(payload)) {
			if (started) {
				input->window.at -= record->size;
				break;
			}
			started = true;
			job->offset = input_offset(input) - record->size;
		}
		if (!started || !job->complete)
			continue;
		buffer_add(&job->payloads, payload.data, payload.size);
		job->complete = payload.data && !job->payloads.failed &&
				job->payloads.size < FRAME_MAX_SIZE &&
				job->ends.nr < FRAME_MAX_RECORDS &&
				!vector_append(&job->ends, job->payloads.size);
	}
	return started;
}

static struct chunk *inflate_job(ZSTD_DCtx *context, const char *file_name, struct frame_job *job)
{
	struct chunk *chunk = chunk_allocate(file_name, job->offset, FRAME_MAX_SIZE);
	ZSTD_inBuffer in = { .src = job->payloads.data };
	ZSTD_outBuffer out = { .size = FRAME_MAX_SIZE };
	size_t wanted = 1;

	if (!chunk)
		return NULL;
	chunk->inflated = true;
	out.dst = chunk->data;
	ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
	vector_for_each(end, &job->ends) {
		in.size = *end;
		wanted = ZSTD_decompressStream(context, &out, &in);
		if (ZSTD_isError(wanted))
			break;
		*end = out.pos;
	}
	if (wanted || in.pos < in.size) {
		chunk_put(chunk);
		return NULL;
	}
	return chunk;
}

static void *inflate_frames(void *argument)
{
	struct zstd_frames *frames = argument;
	ZSTD_DCtx *context = ZSTD_createDCtx();

	pthread_mutex_lock(&frames->lock);
	while (!frames->exhausted) {
		struct frame_job *job = &frames->jobs[frames->nr_started % frames->nr_jobs];

		if (frames->nr_started - frames->nr_taken == frames->nr_jobs) {
			pthread_cond_wait(&frames->changed, &frames->lock);
			continue;
		}
		if (context && gather(&frames->input, job)) {
			frames->nr_started++;
			pthread_mutex_unlock(&frames->lock);
			if (job->complete)
				job->result = inflate_job(context, frames->input.name, job);
			pthread_mutex_lock(&frames->lock);
			job->done = true;
		} else {
			frames->exhausted = true;
		}
		pthread_cond_broadcast(&frames->changed);
	}
	pthread_mutex_unlock(&frames->lock);
	ZSTD_freeDCtx(context);
	return NULL;
}

struct error *zstd_frames_create(const struct input *input, unsigned int nr_threads,
				 struct zstd_frames **ret)
{
	__cleanup_free struct zstd_frames *frames = calloc(1, sizeof(*frames));

	if (!frames)
		return &error_no_memory;
	TRY(input_clone(input, &frames->input));
	pthread_mutex_init(&frames->lock, NULL);
	pthread_cond_init(&frames->changed, NULL);
	nr_threads = min(nr_threads, MAX_THREADS);
	frames->nr_jobs = nr_threads + 2;
	while (frames->nr_threads < nr_threads &&
	       !pthread_create(&frames->threads[frames->nr_threads], NULL, inflate_frames, frames))
		frames->nr_threads++;
	if (!frames->nr_threads)
		frames->exhausted = true;
	*ret = take(frames);
	return NULL;
}

void zstd_frames_destroy(struct zstd_frames *frames)
{
	if (!frames)
		return;
	pthread_mutex_lock(&frames->lock);
	frames->exhausted = true;
	pthread_cond_broadcast(&frames->changed);
	pthread_mutex_unlock(&frames->lock);
	for (unsigned int i = 0; i < frames->nr_threads; i++)
		pthread_join(frames->threads[i], NULL);
	array_for_each(job, frames->jobs) {
		buffer_deinit(&job->payloads);
		vector_deinit(&job->ends);
		chunk_put(job->result);
	}
	input_deinit(&frames->input);
	free(frames);
}

/* The oldest job, once it is done; NULL if no more will come. */
static struct frame_job *wait_for_job(struct zstd_frames *frames)
{
	struct frame_job *job = &frames->jobs[frames->nr_taken % frames->nr_jobs];

	while (!job->done) {
		if (frames->exhausted && frames->nr_taken == frames->nr_started)
			return NULL;
		pthread_cond_wait(&frames->changed, &frames->lock);
	}
	return job;
}

struct chunk *zstd_frames_take(struct zstd_frames *frames, u64 offset, struct frame_ends *ends)
{
	struct chunk *chunk = NULL;
	struct frame_job *job;

	pthread_mutex_lock(&frames->lock);
	while ((job = wait_for_job(frames)) && job->offset <= offset) {
		bool found = job->offset == offset;

		if (found && job->result) {
			struct frame_ends spare = *ends;

			*ends = job->ends;
			job->ends = spare;
			chunk = take(job->result);
		}
		chunk_put(take(job->result));
		job->done = false;
		frames->nr_taken++;
		pthread_cond_broadcast(&frames->changed);
		if (found)
			break;
	}
	pthread_mutex_unlock(&frames->lock);
	return chunk;
}
