#include "lib/render/annotation_view.h"

#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/symbol/display_name.h"

static void add_callee(struct buffer *out, const struct annotated_function *function,
		       const struct annotated_insn *insn, size_t max_name_size)
{
	const struct location *location = function->location;
	const struct symbol *callee;

	if (!insn->insn.target || !code_view_of(function->arch, location, NULL).bytes.size ||
	    location->dso->kind == DSO_JIT)
		return;
	callee = location_function(location_at(location, insn->address + insn->insn.target));
	if (!callee || callee->is_unnamed || callee == location_function(location))
		return;
	buffer_add_string(out, " <");
	name_add_short(out, callee->name, max_name_size);
	buffer_add_char(out, '>');
}

void annotated_insn_format(struct buffer *out, const struct annotated_function *function,
			   const struct annotated_insn *insn, size_t max_name_size)
{
	if (!insn->insn.length) {
		buffer_add_string(out, function->arch->insns ? "(no code)" : "(not decoded)");
		return;
	}
	function->arch->insns->format(&insn->insn, insn->address, out);
	add_callee(out, function, insn, max_name_size);
}

/* A source file, cut into lines. One that cannot be read has none. */
struct source_file {
	const char *path;
	struct buffer text;
	VECTOR(char *) lines;
};

void source_files_deinit(struct source_files *files)
{
	vector_for_each(source, files) {
		buffer_deinit(&source->text);
		vector_deinit(&source->lines);
	}
	vector_deinit(files);
}

static struct error *read_source(struct source_files *files, const struct location *location,
				 const struct source_line *line)
{
	struct source_file *source;
	char *rest;

	TRY(vector_append(files, (struct source_file){ .path = line->path }));
	source = vector_last(files);
	TRY(location_read_source(location, line, &source->text));
	buffer_add_char(&source->text, '\0');
	TRY(buffer_error(&source->text));
	for (char *tab = source->text.data; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	for (rest = source->text.data; rest;)
		TRY(vector_append(&source->lines, text_trim(strsep(&rest, "\n"))));
	return NULL;
}

const char *source_files_text(struct source_files *files, const struct location *location,
			      const struct source_line *line)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		vector_for_each(source, files) {
			if (!strcmp(source->path, line->path))
				return line->line - 1 < source->lines.nr ?
					       source->lines.items[line->line - 1] :
					       "";
		}
		log_error(LOG_LEVEL_VERBOSE, read_source(files, location, line));
	}
	return "";
}
