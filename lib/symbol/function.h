/* The function that holds a location, also in a stripped binary. */
#pragma once

#include "lib/base/digits.h"
#include "lib/base/hash_map.h"
#include "lib/symbol/location.h"

/* Its key; or 0, which stands for all the code of the binary that is in no known function. */
static inline u64 function_of(const struct location *location)
{
	const struct symbol *function = location_function(location);

	return function ? function->key : 0;
}

enum {
	FUNCTION_LABEL_MAX = 20
};

/* Its name; where it is unknown, the location's address, written to @space. */
static inline const char *function_label(const struct location *location,
					 char space[FUNCTION_LABEL_MAX])
{
	const struct symbol *function = location_function(location);

	if (function)
		return function->name;
	*digits_hex64(mempcpy(space, "0x", 2), location->address) = '\0';
	return space;
}

/* What stands for any code in @dso that has no name: "[libc.so.6]". */
static inline void dso_add_label(struct buffer *out, const struct dso *dso)
{
	buffer_printf(out, *dso->name == '[' ? "%s" : "[%s]", dso->name);
}

/* Appends "dot.c:12", or nothing if the line is not known. */
static inline void source_line_add(struct buffer *out, const struct source_line *line)
{
	if (line->path)
		buffer_printf(out, "%s:%u", line->name, line->line);
}

/* The innermost frame that is no intrinsic: a line of the compiler's headers helps nobody. */
static inline const struct source_frame *author_frame(const struct source_frames *frames)
{
	const struct source_frame *frame = frames->items;

	while (frame < frames->items + frames->nr - 1 && frame->line.is_intrinsic)
		frame++;
	return frame;
}

/* That frame's line. */
static inline const struct source_line *author_line(const struct location *location)
{
	const struct source_line *line = location_line(location);

	return line->is_intrinsic ? &author_frame(location_frames(location))->line : line;
}

/* For advice, which is for whoever called the standard library too. */
static inline const struct source_line *caller_line(const struct location *location)
{
	const struct source_line *line = author_line(location);
	const struct source_frames *frames = line->is_standard ? location_frames(location) : NULL;

	for (size_t i = 0; frames && i < frames->nr; i++) {
		if (!frames->items[i].line.is_standard && !frames->items[i].line.is_intrinsic)
			return &frames->items[i].line;
	}
	return line;
}

/* For a hash map of what one event saw of each function. */
struct function_key {
	const struct dso *dso;
	u64 function;
	u64 event;
};

static inline u64 function_key_hash(struct function_key key)
{
	return hash_combine(hash_combine((uintptr_t)key.dso, key.function), key.event);
}

#define function_keys_equal(a, b) (!memcmp(&(a), &(b), sizeof(struct function_key)))

static inline struct function_key function_key_at(const struct location *location, u32 event)
{
	return (struct function_key){ location->dso, function_of(location), event };
}
