#include "lib/render/archive/source_excerpts.h"

#include "lib/analysis/code/disasm.h"
#include "lib/base/log.h"
#include "lib/symbol/machine.h"
#include "lib/symbol/text_cursor.h"

void source_excerpts_deinit(struct source_excerpts *excerpts)
{
	hash_map_for_each(entry, &excerpts->by_path)
		number_set_deinit(&entry->value.lines);
	excerpt_map_deinit(&excerpts->by_path);
	number_set_deinit(&excerpts->functions);
}

static struct error *add_line(struct source_excerpts *excerpts, const struct location *location)
{
	const struct source_line *line = author_line(location);
	struct excerpt *excerpt;

	if (!line->path)
		return NULL;
	excerpt = excerpt_map_get(&excerpts->by_path, line->path);
	if (!excerpt || !number_set_get(&excerpt->lines, line->line))
		return &error_no_memory;
	excerpt->location = location;
	return NULL;
}

struct error *source_excerpts_add(struct source_excerpts *excerpts, const struct arch *arch,
				  const struct location *location)
{
	struct code_view code = code_view_of(arch, location, NULL);
	struct insn insn;
	bool *is_added;
	u64 at, end;

	TRY(add_line(excerpts, location));
	if (!location_line(location)->path || !location_function_range(location, &at, &end))
		return NULL;
	is_added = number_set_get(&excerpts->functions, (uintptr_t)location_function(location));
	if (!is_added)
		return &error_no_memory;
	for (; !*is_added && at < end && code_decode(&code, at - location->address, &insn);
	     at += insn.length)
		TRY(add_line(excerpts, location_at(location, at)));
	*is_added = true;
	return NULL;
}

static struct error *archive_excerpt(const char *path, const struct excerpt *excerpt,
				     struct bundle_writer *writer)
{
	__cleanup_buffer struct buffer whole = {}, kept = {};
	struct error *err =
		location_read_source(excerpt->location, author_line(excerpt->location), &whole);
	struct cursor text = cursor_over(buffer_string(&whole), whole.size);

	if (err) {
		log_error(LOG_LEVEL_VERBOSE, err);
		return NULL;
	}
	for (u64 number = 1; cursor_left(&text); number++) {
		struct cursor line = cursor_line(&text);

		if (number_set_find(&excerpt->lines, number))
			buffer_add(&kept, line.at, cursor_left(&line));
		buffer_add_char(&kept, '\n');
	}
	TRY(buffer_error(&kept));
	return archive_source(writer, path, (struct byte_span){ (const u8 *)kept.data, kept.size });
}

struct error *source_excerpts_archive(const struct source_excerpts *excerpts,
				      struct bundle_writer *writer)
{
	hash_map_for_each(entry, &excerpts->by_path)
		TRY(archive_excerpt(entry->key, &entry->value, writer));
	return NULL;
}
