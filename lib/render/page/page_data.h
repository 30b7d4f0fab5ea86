/* What the HTML report shows, as the JSON that page/page.js reads. */
#pragma once

#include "lib/analysis/profile/call_tree.h"
#include "lib/analysis/profile/width_mix.h"
#include "lib/render/json/json.h"

/* All but the flame graph. */
__must_check struct error *page_data_fill(struct json_object *page, const struct profile *profile);

/* The stacks of the main event, from the callers down. Needs call_tree_deinit(). */
__must_check struct error *page_flame_build(struct call_tree *tree, const struct profile *profile);

/* Sets "flame", and leaves out the lightest frames until at most @max_frames remain. */
__must_check struct error *page_flame_fill(struct json_object *page, const struct profile *profile,
					   const struct call_tree *tree, size_t max_frames);

/* Appends the samples of each width to @array, but no zeros at the end. */
struct json_object *page_append_mix(struct json_object *array, const struct width_mix *mix);

/* A function's name, short enough for the page. */
struct json_object *page_name(const char *name);
