/* Findings as JSON. */
#pragma once

#include "lib/analysis/findings/finding.h"
#include "lib/render/json/json.h"

/* Sets @key to the names of the @kinds of finding. */
void json_set_kinds(struct json_object *object, const char *key, u64 kinds);

struct json_object *finding_json(const struct finding *finding);

/* Sets "findings", "notes", "unjudged" and "ignored" in @object. */
void findings_set_json(struct json_object *object, const struct findings *findings);

/* An object of only those. */
void findings_print_json(struct buffer *out, const struct findings *findings);
