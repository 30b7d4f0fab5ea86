/* Annotated functions as JSON. */
#pragma once

#include "lib/analysis/annotate/annotation.h"
#include "lib/render/json/json.h"

struct json_object *annotation_json(const struct annotated_function *function);
struct json_object *lane_stats_json(const struct lane_stats *stats);
