#include "lib/data/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "lib/base/file.h"

enum {
	/* A mapping starts on a huge page, and overlaps the next by the largest record. */
	MAPPING_STEP = 2 << 20,
	MAPPING_SIZE = MAPPING_STEP + (64 << 10),
};

static struct error *read_error(const struct input *input)
{
	return error_system(errno, "cannot read '%s'", input->name);
}

struct error *input_init(struct input *input, const char *name, int fd)
{
	struct stat status;

	*input = (struct input){ .name = name, .fd = fd, .stop = UINT64_MAX };
	if (fstat(fd, &status))
		return read_error(input);
	/* Files in /proc claim to be empty, and an inherited one may be partly read. */
	if (S_ISREG(status.st_mode) && status.st_size && !lseek(fd, 0, SEEK_CUR)) {
		input->seekable = true;
		input->size = input->stop = status.st_size;
		input->modified = status.st_mtime;
	}
	return NULL;
}

void input_deinit(struct input *input)
{
	window_reset(&input->window, NULL);
	close_fd(&input->fd);
}

struct error *input_clone(const struct input *input, struct input *ret)
{
	*ret = *input;
	ret->start = input_offset(input);
	ret->window = (struct window){};
	ret->fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
	return ret->fd < 0 ? read_error(input) : NULL;
}

struct error *input_spool(struct input *input)
{
	const char *directory = getenv("TMPDIR") ?: "/tmp";
	__cleanup_close int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	struct window *window = &input->window;
	int errnum = fd < 0 ? errno : 0;

	while (!errnum && window_size(window)) {
		errnum = file_write_all(fd, window->at, window_size(window));
		window->at = window->end;
		TRY(input_need(input, 1));
	}
	if (errnum)
		return error_advise(
			error_system(errnum, "cannot copy '%s' to '%s'", input->name, directory),
			"name the file with -i, or set TMPDIR");
	lseek(fd, 0, SEEK_SET);
	input_deinit(input);
	return input_init(input, input->name, take_fd(&fd));
}

void input_narrow(struct input *input, struct file_part part)
{
	input->base = part.offset;
	input->size = part.size;
	input->modified = part.modified;
	input_select(input, 0, part.size);
}

void input_select(struct input *input, u64 start, u64 stop)
{
	window_reset(&input->window, NULL);
	input->stop = min(stop, input->size);
	input->start = min(start, input->stop);
}

void input_stop_at(struct input *input, u64 stop)
{
	struct window *window = &input->window;
	u64 offset = input_offset(input);

	input->stop = max(offset, min(stop, input->stop));
	window->end = window->at + min((u64)window_size(window), input->stop - offset);
}

static bool map_next(struct input *input)
{
	u64 offset = input_offset(input), base = offset - offset % MAPPING_STEP;
	struct chunk *chunk = chunk_map(input->name, input->fd, input->base + base,
					min(input->stop - base, MAPPING_SIZE));

	if (!chunk)
		return false;
	chunk->offset = base;
	if (input->evict && input->window.chunk)
		chunk_evict(input->window.chunk);
	window_reset(&input->window, chunk);
	input->window.at += offset - base;
	input->window.end += chunk->size;
	return true;
}

static struct error *read_more(struct input *input, u64 offset)
{
	struct window *window = &input->window;
	size_t room;
	ssize_t size;

	if (!window_room(window))
		TRY(window_renew(window, input->name, input_offset(input)));
	room = min(window_room(window), input->stop - offset);
	size = TEMP_FAILURE_RETRY(
		input->seekable ? pread(input->fd, window->end, room, input->base + offset) :
				  read(input->fd, window->end, room));
	if (size < 0)
		return read_error(input);
	if (!size)
		input->stop = offset;
	window->end += size;
	return NULL;
}

struct error *input_need(struct input *input, size_t size)
{
	while (window_size(&input->window) < size) {
		u64 offset = input_offset(input) + window_size(&input->window);

		if (offset >= input->stop)
			break;
		/* Not every file system can map. */
		if (!input->seekable || !map_next(input))
			TRY(read_more(input, offset));
	}
	return NULL;
}

struct error *input_take_record(struct input *input, const struct record_header **ret)
{
	struct window *window = &input->window;

	TRY(input_need(input, sizeof(**ret)));
	if (window_size(window) >= sizeof(**ret))
		TRY(input_need(input, ((const struct record_header *)window->at)->size));
	*ret = window_take_record(window);
	return NULL;
}

struct error *input_take_bytes(struct input *input, u64 size, struct buffer *out, bool *ret_whole)
{
	struct window *window = &input->window;

	if (!out && input->seekable && size > window_size(window)) {
		u64 offset = input_offset(input);

		*ret_whole = size <= input->stop - offset;
		input_select(input, *ret_whole ? offset + size : input->stop, input->stop);
		return NULL;
	}
	while (size) {
		size_t part;

		TRY(input_need(input, 1));
		part = min(size, window_size(window));
		if (!part)
			break;
		if (out)
			buffer_add(out, window->at, part);
		window->at += part;
		size -= part;
	}
	*ret_whole = !size;
	return out ? buffer_error(out) : NULL;
}

struct error *input_read_at(const struct input *input, u64 offset, u64 size, struct buffer *out)
{
	bool fits = offset <= input->size && size <= input->size - offset;

	out->size = 0;
	if (fits && !buffer_reserve(out, size))
		return &error_no_memory;
	while (fits && out->size < size) {
		ssize_t part = pread(input->fd, out->data + out->size, size - out->size,
				     input->base + offset + out->size);

		if (part < 0)
			return read_error(input);
		out->size += part;
		fits = part;
	}
	if (!fits)
		return error_new(ERROR_FORMAT,
				 "%" PRIu64 " bytes at offset %" PRIu64
				 " lie past the end of the file",
				 size, offset);
	return NULL;
}
