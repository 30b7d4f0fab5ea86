/* The last seconds of a made-up stream, read back as a recording. */
#include <unistd.h>

#include "lib/capture/live/recent.h"
#include "lib/data/record_write.h"
#include "lib/data/sample_codec.h"
#include "lib/session/session.h"
#include "tests/unit/unit.h"

enum {
	/* Above any that the kernel gives out, so such a task has ended. */
	FIRST_DEAD_ID = 1 << 23,
};

/* Something must be mapped there, in this process. */
static char code[1];
#define CODE_AT ((uintptr_t)code)

static const struct event_attr attr = {
	.perf = { .type = PERF_TYPE_SOFTWARE,
		  .size = ATTR_SIZE_PLAIN,
		  .sample_period = 1,
		  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		  .sample_id_all = true },
};

struct source_stream {
	struct recent recent;
	struct buffer out;
	u64 now;
	unsigned int seed;
};

static void source_stream_deinit(struct source_stream *stream)
{
	recent_deinit(&stream->recent);
	buffer_deinit(&stream->out);
}

static void begin(struct source_stream *stream)
{
	const u32 version = XPERF_FORMAT_VERSION;
	size_t start;

	stream->now = 100 * NSEC_PER_SEC;
	buffer_add_string(&stream->out, PERF_MAGIC);
	buffer_add_u64(&stream->out, sizeof(struct pipe_header));
	start = record_begin(&stream->out, RECORD_ATTR, 0);
	buffer_add(&stream->out, &attr, ATTR_SIZE_PLAIN);
	record_end(&stream->out, start);
	record_add_note(&stream->out, NOTE_VERSION, &version, sizeof(version), NULL);
}

static void add_record(struct source_stream *stream, u32 type, u16 misc, const void *body,
		       size_t size, const char *text)
{
	const size_t start = record_begin(&stream->out, type, misc | PERF_RECORD_MISC_USER);

	buffer_add(&stream->out, body, size);
	buffer_add(&stream->out, text, text ? strlen(text) + 1 : 0);
	record_pad(&stream->out, start);
	sample_encode_id(&attr, &(struct sample){ .time = ++stream->now }, &stream->out);
	record_end(&stream->out, start);
}

static void add_map_at(struct source_stream *stream, s32 pid, u64 address, const char *path)
{
	const u64 body[] = { (u64)pid << 32 | pid, address, 0x1000, 0 };

	add_record(stream, PERF_RECORD_MMAP, 0, body, sizeof(body), path);
}

static void add_map(struct source_stream *stream, s32 pid, const char *path)
{
	add_map_at(stream, pid, CODE_AT, path);
}

static void add_exec(struct source_stream *stream, s32 pid, const char *name, const char *path)
{
	const s32 ids[] = { pid, pid };

	add_record(stream, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, ids, sizeof(ids), name);
	add_map(stream, pid, path);
}

static void add_fork(struct source_stream *stream, s32 child, s32 parent)
{
	const s32 body[] = { child, parent, child, parent, 0, 0 };

	add_record(stream, PERF_RECORD_FORK, 0, body, sizeof(body), NULL);
}

static void add_sample(struct source_stream *stream, s32 pid)
{
	const struct sample sample = { PERF_RECORD_MISC_USER, .ip = CODE_AT, .pid = pid, .tid = pid,
				       .time = ++stream->now };

	sample_encode(&attr, &sample, &stream->out);
}

/* Ends a round, which arrives in pieces of any size. The next is a tenth of a second later. */
static void deliver(struct source_stream *stream)
{
	record_end(&stream->out, record_begin(&stream->out, RECORD_FINISHED_ROUND, 0));
	for (size_t at = 0, size; at < stream->out.size; at += size) {
		size = 1 + rand_r(&stream->seed) % 100;
		size = min(size, stream->out.size - at);
		assert_ok(recent_add(&stream->recent,
				     (struct byte_span){ (u8 *)stream->out.data + at, size },
				     stream->now));
	}
	stream->out.size = 0;
	stream->now += NSEC_PER_SEC / 10;
}

static struct error *describe_sample(void *text, void *worker __maybe_unused,
				     void *batch __maybe_unused, const struct session_sample *at)
{
	buffer_printf(text, "%s:%s ", at->thread->comm, at->location->dso->name);
	return NULL;
}

/* Returns the size of the recording. */
static off_t read_back(const struct source_stream *stream, struct buffer *text)
{
	__cleanup(symbol_store_destroy_p) struct symbol_store *store = NULL;
	struct session_options options = { .nr_threads = 1 };
	__cleanup(session_destroy_p) struct session *session = NULL;
	__cleanup_close int fd = -1;
	char path[32];

	assert_ok(symbol_store_create(&(struct symbol_options){}, &store));
	options.store = store;
	assert_ok(recent_write(&stream->recent, &fd));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_ok(session_open(path, &options, &session));
	text->size = 0;
	assert_ok(session_run(session, &(struct session_ops){ .sample = describe_sample }, text));
	assert_false(session_recording(session)->totals.cut_off);
	return lseek(fd, 0, SEEK_END);
}

TEST(a_child_keeps_what_it_had_from_a_parent_that_is_forgotten)
{
	__cleanup(source_stream_deinit) struct source_stream stream = {
		.recent = { NSEC_PER_SEC / 4, .max_size = SIZE_MAX }
	};
	__cleanup_buffer struct buffer text = {};

	begin(&stream);
	add_exec(&stream, FIRST_DEAD_ID, "parent", "/nowhere/inherited");
	add_fork(&stream, getpid(), FIRST_DEAD_ID);
	add_map(&stream, FIRST_DEAD_ID, "/nowhere/later");
	for (int round = 0; round < 50; round++) {
		add_sample(&stream, getpid());
		deliver(&stream);
	}
	assert_null(past_tasks_find(&stream.recent.baseline.tasks, FIRST_DEAD_ID));
	read_back(&stream, &text);
	assert_string_equal(buffer_string(&text),
			    "parent:inherited parent:inherited parent:inherited ");

	add_exec(&stream, getpid(), "next", "/nowhere/program");
	for (int round = 0; round < 5; round++)
		deliver(&stream);
	add_sample(&stream, getpid());
	deliver(&stream);
	read_back(&stream, &text);
	assert_string_equal(buffer_string(&text), "next:program ");
}

TEST(programs_that_come_and_go_leave_nothing_behind)
{
	__cleanup(source_stream_deinit) struct source_stream stream = {
		.recent = { NSEC_PER_SEC, .max_size = SIZE_MAX }
	};
	__cleanup_buffer struct buffer text = {};
	off_t early = 0;

	begin(&stream);
	add_exec(&stream, getpid(), "make", "/nowhere/make");
	for (int round = 0; round <= 2000; round++) {
		add_fork(&stream, FIRST_DEAD_ID + round, getpid());
		add_exec(&stream, FIRST_DEAD_ID + round, "cc", "/nowhere/cc");
		add_sample(&stream, FIRST_DEAD_ID + round);
		deliver(&stream);
		if (round == 100)
			early = read_back(&stream, &text);
	}
	assert_in_range(read_back(&stream, &text), early / 2, early * 3 / 2);
	assert_null(strstr(buffer_string(&text), "unknown"));
	assert_non_null(strstr(buffer_string(&text), "cc:cc cc:cc"));
}

TEST(nor_do_maps_that_have_gone_or_been_replaced)
{
	__cleanup(source_stream_deinit) struct source_stream stream = {
		.recent = { NSEC_PER_SEC, .max_size = SIZE_MAX }
	};
	__cleanup_buffer struct buffer text = {};
	const u64 unmapped = BIT(62);

	begin(&stream);
	add_exec(&stream, getpid(), "app", "/nowhere/app");
	for (int round = 0; round < 1000; round++) {
		add_map_at(&stream, getpid(), CODE_AT + 1 + round % 7, "/nowhere/plugin");
		for (int i = 0; i < 10; i++)
			add_map_at(&stream, getpid(), unmapped + (10 * round + i) * BIT(12),
				   "//anon");
		add_sample(&stream, getpid());
		deliver(&stream);
	}
	/* All of them would take 700 kB. */
	assert_in_range(read_back(&stream, &text), 0, 100000);
	assert_non_null(strstr(buffer_string(&text), "app:app app:app"));
}

TEST(the_size_has_a_limit_too)
{
	__cleanup(source_stream_deinit) struct source_stream stream = {
		.recent = { 1000 * NSEC_PER_SEC, .max_size = 4000 }
	};
	__cleanup_buffer struct buffer text = {};

	begin(&stream);
	add_exec(&stream, getpid(), "app", "/nowhere/app");
	for (int i = 0; i < 10000; i++)
		add_sample(&stream, getpid());
	deliver(&stream);
	assert_in_range(read_back(&stream, &text), 3800, 4400);
	assert_non_null(strstr(buffer_string(&text), "app:app"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_keeps_what_it_had_from_a_parent_that_is_forgotten),
		cmocka_unit_test(programs_that_come_and_go_leave_nothing_behind),
		cmocka_unit_test(nor_do_maps_that_have_gone_or_been_replaced),
		cmocka_unit_test(the_size_has_a_limit_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
