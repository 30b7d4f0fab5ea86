#include "lib/base/cleanup.h"
#include "lib/capture/python/python_stack.h"
#include "lib/perf/python_frames.h"
#include "tests/unit/unit.h"

enum {
	SELF = 0x7777,
	NR_FRAMES = 40,
};

/* A Python 3.11 with one thread. Frame n is in line 10 + n, and calls frame n - 1. */
static struct {
	u64 runtime[8], interpreter[4], state[24], cframe[2], type[4];
	char type_name[8];
	struct {
		u64 frame[10], code[24], file[24], name[8], table[6];
	} frames[NR_FRAMES];
} __attribute__((aligned(VIEW_BLOCK_SIZE))) world;

static size_t nr_calls;

static size_t gather(pid_t tid __maybe_unused, const struct iovec *from, size_t count,
		     struct iovec to)
{
	size_t done = 0;

	nr_calls++;
	for (const struct iovec *span = from; span < from + count; span++) {
		for (size_t at = 0; at < span->iov_len; at += VIEW_BLOCK_SIZE) {
			const u64 offset = (u64)span->iov_base + at - (u64)&world;

			if (offset >= sizeof(world))
				return done;
			assert_true(done + VIEW_BLOCK_SIZE <= to.iov_len);
			memcpy((u8 *)to.iov_base + done, (u8 *)&world + offset, VIEW_BLOCK_SIZE);
			done += VIEW_BLOCK_SIZE;
		}
	}
	return done;
}

static u64 ascii(u64 *object, const char *text)
{
	object[2] = strlen(text);
	object[4] = (1 | 8 | 16) << 2;
	memcpy(&object[6], text, strlen(text) + 1);
	return (u64)object;
}

static void build_world(void)
{
	memset(&world, 0, sizeof(world));
	world.runtime[5] = (u64)world.interpreter;
	world.interpreter[2] = (u64)world.state;
	world.state[19] = SELF;
	world.state[7] = (u64)world.cframe;
	world.cframe[1] = (u64)world.frames[0].frame;
	world.type[3] = (u64)memcpy(world.type_name, "code", sizeof("code"));
	for (u64 n = 0; n < NR_FRAMES; n++) {
		typeof(*world.frames) *at = &world.frames[n];

		at->frame[4] = (u64)at->code;
		at->frame[6] = n + 1 < NR_FRAMES ? (u64)at[1].frame : 0;
		at->frame[7] = (u64)&at->code[23];
		at->frame[8] = BIT(32);
		at->code[1] = (u64)world.type;
		at->code[9] = 10 + n;
		at->code[14] = ascii(at->file, n < 5 ? "/v/site-packages/a.py" : "own.py");
		at->code[16] = ascii(at->name, "f");
		at->code[17] = (u64)at->table;
		at->table[2] = 2;
		at->table[4] = 0x80;
	}
}

struct reading {
	struct python_thread thread;
	u64 time;
	enum python_outcome outcome;
	size_t nr;
	struct python_frame last;
};

static void read_world(struct reading *reading, size_t capacity)
{
	static struct python_room room;
	const struct python_runtime runtime = { true, (u64)world.runtime,
						python_layout_of(11, (struct byte_span){}) };
	const struct python_request request = { &runtime, gather,	0, SELF, &reading->thread,
						&room,	  reading->time };
	__cleanup_free u8 *out = malloc(capacity);
	size_t at = 0;
	u32 size;

	reading->outcome = python_read(&request, out, capacity, &size);
	assert_in_range(size, 0, reading->outcome == PYTHON_READ ? capacity : 0);
	for (reading->nr = 0;
	     python_frame_next((struct byte_span){ out, size }, &at, &reading->last);)
		reading->nr++;
	assert_int_equal(at, size ? size - 1 : 0);
}

TEST(a_stack_that_has_not_changed_takes_one_call)
{
	struct reading reading = {};

	build_world();
	read_world(&reading, PYTHON_STACK_SIZE);
	nr_calls = 0;
	read_world(&reading, PYTHON_STACK_SIZE);
	assert_int_equal(nr_calls, 1);
	assert_int_equal(reading.nr, NR_FRAMES);
	assert_int_equal(reading.last.line, 10 + NR_FRAMES - 1);
}

TEST(without_stacks_there_are_the_innermost_frame_and_the_users)
{
	struct reading reading = {};

	build_world();
	read_world(&reading, PYTHON_LINE_SIZE);
	assert_int_equal(reading.nr, 2);
	assert_int_equal(reading.last.line, 15);
}

TEST(a_frame_before_its_first_instruction_gives_none)
{
	struct reading reading = {};

	build_world();
	world.frames[0].frame[7] -= 2;
	read_world(&reading, PYTHON_LINE_SIZE);
	assert_int_equal(reading.outcome, PYTHON_UNREAD);
}

TEST(dear_stacks_are_cut_short_until_their_time_has_passed)
{
	struct reading reading = { .time = 1 };

	build_world();
	for (int i = 0; i < 10000 && reading.nr != 2; i++) {
		reading.thread.history.nr = 0;
		read_world(&reading, PYTHON_STACK_SIZE);
	}
	assert_int_equal(reading.nr, 2);
	assert_true(reading.last.flags & PYTHON_CALLERS_OMITTED);
	reading.time += NSEC_PER_SEC;
	read_world(&reading, PYTHON_STACK_SIZE);
	assert_int_equal(reading.nr, NR_FRAMES);
}

TEST(a_long_name_is_cut_to_its_room_whatever_its_state_says)
{
	struct reading reading = {};

	for (u64 bits = 0; bits < 32; bits++) {
		build_world();
		for (size_t n = 0; n < 2; n++) {
			world.frames[n].file[2] = world.frames[n].name[2] = 3000;
			world.frames[n].file[4] = world.frames[n].name[4] = bits << 2;
		}
		read_world(&reading, PYTHON_LINE_SIZE);
		assert_int_equal(reading.outcome == PYTHON_READ,
				 bits & 8 && count_bits(bits & 7) == 1);
	}
}

TEST(whatever_the_memory_holds_a_read_ends_within_its_room)
{
	const size_t nr_words = sizeof(world) / sizeof(u64);
	unsigned short seed[3] = { 13 };
	size_t outcomes[NR_PYTHON_OUTCOMES] = {};
	unaligned_u64 *words = (void *)&world;
	struct reading reading = {};

	for (int round = 0; round < 3000; round++) {
		build_world();
		for (int i = 0; i < round % 40; i++) {
			const u64 random = nrand48(seed);
			const u64 values[] = { random % 4096, random << 20,
					       (u64)&words[random % nr_words],
					       words[random % nr_words] };

			words[nrand48(seed) % nr_words] =
				values[nrand48(seed) % ARRAY_SIZE(values)];
		}
		read_world(&reading, round % 2 ? PYTHON_LINE_SIZE : PYTHON_STACK_SIZE);
		outcomes[reading.outcome]++;
	}
	assert_true(outcomes[PYTHON_READ] && outcomes[PYTHON_UNREAD] && outcomes[PYTHON_ABSENT]);
}

TEST(packages_and_launchers_are_not_the_users_own)
{
	static const char *const others[] = {
		"/v/lib/python3.12/site-packages/a.py", "dist-packages/a.py",
		"/usr/lib64/python3.9/json/a.py",	"<frozen os>",
		"<__array_function__ internals>",	"/v/bin/pytest",
	};
	static const char *const own[] = { "a.py",
					   "p/lib/python3_tools/a.py",
					   "/home/u/bin/a.py",
					   "/src/bin/x/tool",
					   "/mylib/python3/a.py",
					   "" };

	array_for_each(path, others)
		assert_int_equal(python_file_owner(*path), OWNER_OTHER);
	array_for_each(path, own)
		assert_int_equal(python_file_owner(*path), OWNER_USER);
	assert_int_equal(python_file_owner("<string>"), OWNER_UNCERTAIN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stack_that_has_not_changed_takes_one_call),
		cmocka_unit_test(without_stacks_there_are_the_innermost_frame_and_the_users),
		cmocka_unit_test(a_frame_before_its_first_instruction_gives_none),
		cmocka_unit_test(dear_stacks_are_cut_short_until_their_time_has_passed),
		cmocka_unit_test(a_long_name_is_cut_to_its_room_whatever_its_state_says),
		cmocka_unit_test(whatever_the_memory_holds_a_read_ends_within_its_room),
		cmocka_unit_test(packages_and_launchers_are_not_the_users_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
