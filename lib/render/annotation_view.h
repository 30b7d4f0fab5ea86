/* The text of an annotated function's instructions and source lines, for every form. */
#pragma once

#include "lib/analysis/annotate/annotation.h"

/* The instruction as assembly, with the name of a function that it calls. */
void annotated_insn_format(struct buffer *out, const struct annotated_function *function,
			   const struct annotated_insn *insn, size_t max_name_size);

/* Those that have been asked for. All zeros is empty. */
struct source_files {
	VECTOR(struct source_file);
};

void source_files_deinit(struct source_files *files);

/* The trimmed text of @line, of the binary that holds @location; "" if it cannot be read. */
const char *source_files_text(struct source_files *files, const struct location *location,
			      const struct source_line *line);
