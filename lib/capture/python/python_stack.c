#include "lib/capture/python/python_stack.h"

#include "lib/capture/python/python_lines.h"
#include "lib/capture/python/python_string.h"
#include "lib/perf/python_frames.h"

enum {
	/* Of a longer one, the end is kept. Three of each fit PYTHON_LINE_SIZE. */
	MAX_FILE_SIZE = 760,
	MAX_NAME_SIZE = 240,
	MAX_FRAME_SIZE = sizeof(struct python_frame_head) + MAX_FILE_SIZE + MAX_NAME_SIZE + 1,
	/* No more are passed on the way to the user's own. */
	MAX_LIBRARY_FRAMES = 256,
	MAX_FRAMES = 4096,
	MAX_TABLE_SIZE = 16 << 20,
	OBJECT_GUESS = 128,	/* what to fetch of one whose size is not yet known */
	DEEP_STACK_SIZE = 256,	/* after so many bytes of frames, more are likely */
	FIRST_NATIVE_OWNER = 3, /* such a frame stands for the native call of the interpreter */
	REFERENCE_TAGS = 3,	/* the bits of a frame's reference that are no address */
};

/* Deep stacks and huge line tables must not bring the program to a halt. */
enum {
	USUAL_COST = 30 * NSEC_PER_USEC, /* which is not counted */
	TIME_PER_COST = 3,
	/* How far ahead of the time the cost may be. */
	MAX_DEBT_FOR_STACKS = 20 * NSEC_PER_MSEC,
	MAX_DEBT = 2 * MAX_DEBT_FOR_STACKS,
};

_Static_assert(3 * MAX_FRAME_SIZE <= PYTHON_LINE_SIZE, "three frames fit");

struct frame_reader {
	struct memory_view view;
	const struct python_layout *layout;
	struct python_thread *thread;
	struct python_room *room;
	u8 *out;
	size_t size;
	struct python_frame_head *last;
	u64 last_code; /* these two are of that frame */
	s64 last_position;
};

static u64 word_at(struct frame_reader *reader, u64 address)
{
	return view_word(&reader->view, address);
}

static s32 int_at(struct frame_reader *reader, u64 address)
{
	return (s32)view_number(&reader->view, address, sizeof(s32));
}

static u8 byte_at(struct frame_reader *reader, u64 address)
{
	return view_number(&reader->view, address, sizeof(u8));
}

/* By the name of its type, as a program may have no symbol for that. */
static bool is_code(struct frame_reader *reader, u64 object)
{
	static const u8 wanted[] = "code";
	const u64 type = word_at(reader, object + reader->layout->object.type);
	u64 name;

	if (type && type == reader->thread->code_type)
		return true;
	name = word_at(reader, type + reader->layout->object.name_in_type);
	for (size_t i = 0; i < sizeof(wanted); i++) {
		if (byte_at(reader, name + i) != wanted[i])
			return false;
	}
	reader->thread->code_type = type;
	return true;
}

static void write_string(struct frame_reader *reader, u64 string, size_t max_size)
{
	reader->size += python_string_copy(&reader->view, reader->layout, string,
					   reader->out + reader->size, max_size);
}

/* Returns where it is. Frames share their strings, as far as a small table finds them. */
static u16 add_string(struct frame_reader *reader, u64 string, size_t max_size)
{
	struct written_string *known =
		&reader->room->strings[view_hash(string) % ARRAY_SIZE(reader->room->strings)];

	if (known->address != string) {
		*known = (struct written_string){ string, reader->size };
		write_string(reader, string, max_size);
	}
	return known->at;
}

/* In bytes; negative before the frame's first instruction. */
static s64 position_of(struct frame_reader *reader, u64 frame, u64 code)
{
	const struct python_layout *layout = reader->layout;
	u64 start = code + layout->code.bytecode;

	if (!layout->code.bytecode)
		return (s64)int_at(reader, frame + layout->frame.position) *
		       (layout->minor == 9 ? 1 : 2);
	if (layout->code.copies) {
		const u64 copies = word_at(reader, code + layout->code.copies);
		const u64 index = int_at(reader, frame + layout->frame.copy);

		/* The array starts with its size. */
		start = word_at(reader, copies + sizeof(u64) * (1 + index));
	}
	return (s64)(word_at(reader, frame + layout->frame.position) - start);
}

static u32 line_of(struct frame_reader *reader, u64 frame, u64 code, u64 table)
{
	const struct python_layout *layout = reader->layout;
	const u32 first_line = int_at(reader, code + layout->code.first_line);
	const s64 position = position_of(reader, frame, code);
	const bool is_recursion = reader->last_code == code && reader->last_position == position;
	const struct view_stream bytes = { .view = &reader->view,
					   .address = table + layout->bytes.data,
					   .left = word_at(reader, table + layout->bytes.size) };

	if (is_recursion)
		return reader->last->line;
	reader->last_code = code;
	reader->last_position = position;
	if (position < 0 || bytes.left > MAX_TABLE_SIZE)
		return 0;
	return python_line_at(layout->minor, bytes, first_line, position);
}

static struct code_parts *likely_parts(const struct frame_reader *reader, u64 code)
{
	struct python_thread *thread = reader->thread;

	return &thread->likely_parts[view_hash(code) % ARRAY_SIZE(thread->likely_parts)];
}

static void expect_parts(struct frame_reader *reader, const struct code_parts *parts)
{
	view_expect(&reader->view, parts->file, OBJECT_GUESS);
	view_expect(&reader->view, parts->name, OBJECT_GUESS);
	view_expect(&reader->view, parts->table, OBJECT_GUESS);
}

static struct code_parts parts_of(struct frame_reader *reader, u64 code)
{
	const struct python_layout *layout = reader->layout;
	const struct code_parts parts = { word_at(reader, code + layout->code.file),
					  word_at(reader, code + layout->code.name),
					  word_at(reader, code + layout->code.line_table) };
	struct code_parts *likely = likely_parts(reader, code);

	if (likely->table != parts.table)
		expect_parts(reader, &parts);
	return *likely = parts;
}

static void add_frame(struct frame_reader *reader, u64 frame, u64 code)
{
	const struct python_layout *layout = reader->layout;
	const struct code_parts parts = parts_of(reader, code);
	struct python_frame_head *head = (void *)(reader->out + reader->size);
	const size_t start = reader->size;

	reader->size += sizeof(*head);
	head->file = add_string(reader, parts.file, MAX_FILE_SIZE);
	head->function = add_string(reader, parts.name, MAX_NAME_SIZE);
	head->line = line_of(reader, frame, code, parts.table);
	head->size = reader->size - start;
	head->flags = layout->minor < 11 || (layout->frame.is_entry &&
					     byte_at(reader, frame + layout->frame.is_entry)) ?
			      PYTHON_CALLED_NATIVELY :
			      0;
	reader->view.failed |= !head->line;
	reader->last = head;
}

/* Returns its code object; or 0 for one of the interpreter's own, which is no function's. */
static u64 code_of(struct frame_reader *reader, u64 frame)
{
	const struct python_layout *layout = reader->layout;
	u64 code;

	/* Its callers' frames mostly lie just before it. */
	if (view_expect(&reader->view, frame, OBJECT_GUESS) && reader->size > DEEP_STACK_SIZE)
		view_expect(&reader->view, frame - VIEW_MAX_EXPECTED, VIEW_MAX_EXPECTED);
	if (layout->frame.owner &&
	    byte_at(reader, frame + layout->frame.owner) >= FIRST_NATIVE_OWNER) {
		if (reader->last)
			reader->last->flags |= PYTHON_CALLED_NATIVELY;
		return 0;
	}
	code = word_at(reader, frame + layout->frame.code) & ~(u64)REFERENCE_TAGS;
	if (view_expect(&reader->view, code, layout->code.line_table + OBJECT_GUESS))
		expect_parts(reader, likely_parts(reader, code));
	reader->view.failed |= !is_code(reader, code);
	return int_at(reader, code + layout->code.first_line) ? code : 0;
}

static u64 caller_of(struct frame_reader *reader, u64 frame)
{
	return word_at(reader, frame + reader->layout->frame.previous);
}

static void add_whole_stack(struct frame_reader *reader, u64 frame)
{
	for (u32 nr = 0; frame; frame = caller_of(reader, frame)) {
		const u64 code = code_of(reader, frame);

		reader->view.failed |= ++nr == MAX_FRAMES;
		if (!code)
			continue;
		if (reader->size + MAX_FRAME_SIZE > PYTHON_STACK_SIZE) {
			reader->last->flags |= PYTHON_CALLERS_OMITTED;
			return;
		}
		add_frame(reader, frame, code);
	}
	/* A generator may be cut from its caller just before it stops being the innermost. */
	reader->view.failed |= reader->last && !(reader->last->flags & PYTHON_CALLED_NATIVELY);
}

/* Tries the name where the next frame would go. */
static enum python_owner owner_of(struct frame_reader *reader, u64 file)
{
	const size_t size = reader->size;

	write_string(reader, file, MAX_FILE_SIZE);
	reader->size = size;
	return python_file_owner((const char *)reader->out + size);
}

static void add_innermost_and_own(struct frame_reader *reader, u64 frame)
{
	enum python_owner best = OWNER_OTHER;
	u64 judged = 0;

	for (u32 nr = 0; frame && nr < MAX_LIBRARY_FRAMES; frame = caller_of(reader, frame), nr++) {
		const u64 code = code_of(reader, frame);
		const u64 file = code ? word_at(reader, code + reader->layout->code.file) : judged;

		if (file == judged)
			continue;
		judged = file;
		if (reader->last && owner_of(reader, file) <= best)
			continue;
		add_frame(reader, frame, code);
		reader->last->flags = PYTHON_CALLERS_OMITTED;
		best = python_file_owner((const char *)reader->out + reader->last->file);
		if (best == OWNER_USER)
			return;
	}
}

enum python_outcome python_read(const struct python_request *request, u8 *out, size_t capacity,
				u32 *ret_size)
{
	struct python_thread *thread = request->thread;
	struct frame_reader reader = {
		.view = { .tid = request->tid,
			  .gather = request->gather,
			  .history = &thread->history,
			  .room = &request->room->view },
		.layout = &request->runtime->layout,
		.thread = thread,
		.room = request->room,
		.out = out,
	};
	const u64 debt =
		request->time ? thread->rested_at - min(thread->rested_at, request->time) : 0;
	u64 frame;

	*ret_size = 0;
	if (!reader.layout->minor)
		return PYTHON_UNKNOWN_VERSION;
	if (debt > MAX_DEBT)
		return PYTHON_UNREAD;
	array_for_each(string, reader.room->strings)
		string->address = UINT64_MAX;
	view_begin(&reader.view);
	frame = python_innermost_frame(&reader.view, request->runtime, &thread->search,
				       request->self);
	if (capacity == PYTHON_STACK_SIZE && debt <= MAX_DEBT_FOR_STACKS)
		add_whole_stack(&reader, frame);
	else
		add_innermost_and_own(&reader, frame);
	if (request->time && reader.view.cost > USUAL_COST)
		thread->rested_at =
			request->time + debt + TIME_PER_COST * (reader.view.cost - USUAL_COST);
	if (reader.view.failed)
		return PYTHON_UNREAD;
	if (!reader.last)
		return PYTHON_ABSENT;
	out[reader.size] = '\0';
	*ret_size = reader.size + 1;
	return PYTHON_READ;
}
