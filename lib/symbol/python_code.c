#include "lib/symbol/python_code.h"

#include "lib/symbol/display_name.h"

/* All that a location would look up in a binary is there from the start. */
struct python_spot {
	struct python_line line;
	struct symbol symbol;
	struct binary_location spot;
};

void python_resolver_deinit(struct python_resolver *resolver)
{
	python_line_map_deinit(&resolver->known);
	vector_deinit(&resolver->woven);
}

static bool name_line(struct arena *arena, const struct python_frame *frame,
		      struct python_spot *made)
{
	struct python_line *line = &made->line;
	__cleanup_buffer struct buffer text = {};

	line->function = name_printable(arena, raw_name_of(frame->function));
	line->source.path = name_printable(arena, raw_name_of(frame->file));
	if (!line->function || !line->source.path)
		return false;
	line->source.name = basename(line->source.path);
	line->source.line = frame->line;
	line->owner = python_file_owner(frame->file);

	buffer_printf(&text, "%s:%u", line->source.name, frame->line);
	line->label = arena_string(arena, buffer_string(&text), text.size);
	text.size = 0;
	buffer_printf(&text, "%s (%s)", line->function, line->label ?: "");
	made->symbol.name = arena_string(arena, buffer_string(&text), text.size);
	made->symbol.name_size = text.size;
	return line->label && made->symbol.name && !text.failed;
}

static const struct python_line *new_line(struct symbol_store *store,
					  const struct python_frame *frame, u64 key)
{
	struct arena *arena = &store->python->arena;
	struct python_spot *made = arena_alloc(arena, sizeof(*made));
	struct source_frames *frames = arena_alloc(arena, sizeof(*frames) + sizeof(*frames->items));
	struct location *location;

	if (!made || !frames || !name_line(arena, frame, made))
		return NULL;
	made->symbol.key = key;
	frames->items[frames->nr++] = (struct source_frame){ &made->symbol, made->line.source };
	made->line.location = location = &made->spot.location;
	location->dso = &store->python->dso;
	location->id = store->nr_locations++;
	location->symbol = &made->symbol;
	location->line = made->line.source;
	location->frames = location->functions = frames;
	location->has_symbol = location->has_recovered = location->has_line = true;
	return &made->line;
}

static const struct python_line *find_in_store(struct symbol_store *store,
					       const struct python_frame *frame, u64 key)
{
	LOCK_SCOPE(&store->python->lock);
	const struct python_line **line = python_line_map_get(&store->python_lines, key);

	if (line && !*line)
		*line = new_line(store, frame, key);
	return line ? *line : NULL;
}

const struct python_line *python_find_line(struct python_resolver *resolver,
					   const struct python_frame *frame)
{
	const u64 key = hash_combine(
		hash_combine(hash_string(frame->file), hash_string(frame->function)), frame->line);
	const struct python_line **line = python_line_map_get(&resolver->known, key);

	if (line && !*line)
		*line = find_in_store(resolver->store, frame, key);
	if (line && *line)
		return *line;
	resolver->store->out_of_memory = true;
	return NULL;
}

struct python_place python_find_place(struct python_resolver *resolver, struct byte_span frames)
{
	struct python_place place = {};
	struct python_frame frame;

	for (size_t at = 0; !(place.line && place.line->owner == OWNER_USER) &&
			    python_frame_next(frames, &at, &frame);) {
		const struct python_line *line = python_find_line(resolver, &frame);

		place.innermost = place.innermost ?: line;
		if (line && (!place.line || line->owner > place.line->owner))
			place.line = line;
	}
	return place;
}
