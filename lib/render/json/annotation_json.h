/* Annotated functions as JSON. */
#pragma once

#include "lib/analysis/annotate/annotation.h"
#include "lib/render/json/json.h"

struct json_object *annotation_json(const struct annotated_function *function);

/* Its parts: the function without its instructions, and one of those. */
struct json_object *annotated_function_json(const struct annotated_function *function);
struct json_object *annotated_insn_json(const struct annotated_function *function,
					const struct annotated_insn *insn, size_t max_name_size);
