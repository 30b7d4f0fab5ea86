/* The bytes of a file or a pipe, a chunk at a time. Compressed records pass through as they are. */
#pragma once

#include "lib/base/bundle.h"
#include "lib/data/chunk.h"

struct input {
	const char *name;
	int fd;
	bool seekable;
	u64 base;     /* where it starts in the file, which is not 0 in an archive */
	u64 size;     /* of a seekable file */
	u64 modified; /* its time, in seconds */
	u64 start;    /* where the window is, while it has no chunk */
	u64 stop;     /* nothing is read from this offset on */
	bool evict;   /* from the resident set, each chunk that the window leaves */
	struct window window;
};

/* Takes over @fd, also on failure. @name must outlive the input and its chunks. */
__must_check struct error *input_init(struct input *input, const char *name, int fd);
void input_deinit(struct input *input);

/* A second position in a seekable file, with a descriptor of its own. */
__must_check struct error *input_clone(const struct input *input, struct input *ret);

/* Makes a pipe seekable by copying it to a temporary file. Nothing may have been taken yet. */
__must_check struct error *input_spool(struct input *input);

/* From now on @part of a seekable file is all that there is. */
void input_narrow(struct input *input, struct file_part part);

static inline u64 input_offset(const struct input *input)
{
	const struct window *window = &input->window;

	return window->chunk ? chunk_offset_of(window->chunk, window->at) : input->start;
}

/* Confines a seekable input to the bytes from @start up to @stop. */
void input_select(struct input *input, u64 start, u64 stop);

/* Nothing is read from offset @stop on, whether or not the input is seekable. */
void input_stop_at(struct input *input, u64 stop);

/* Gets @size bytes, at most 64 KiB, into the window. There are fewer only at the end. */
__must_check struct error *input_need(struct input *input, size_t size);

/* Like window_take_record(), but reads on. NULL at the end, which may leave part of a record. */
__must_check struct error *input_take_record(struct input *input, const struct record_header **ret);

/* Takes @size bytes, and appends them to @out unless that is NULL. *@ret_whole: all were there. */
__must_check struct error *input_take_bytes(struct input *input, u64 size, struct buffer *out,
					    bool *ret_whole);

/* Replaces @out with a part of a seekable file, or fails with ERROR_FORMAT if it ends first. */
__must_check struct error *input_read_at(const struct input *input, u64 offset, u64 size,
					 struct buffer *out);
