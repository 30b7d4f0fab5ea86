/* Loops and their accesses as JSON. See xperf-loops(7). */
#pragma once

#include "lib/analysis/loops/loop.h"
#include "lib/render/json/json.h"

struct json_object *loop_json(const struct loop *loop);

/* For a step that accesses memory. */
struct json_object *access_json(const struct step *step, const struct step_facts *facts);
