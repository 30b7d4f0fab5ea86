/* Two runs side by side, as the JSON that diff.js reads. */
#pragma once

#include "lib/analysis/profile/comparison.h"
#include "lib/render/json/json.h"

/* Sets the members of @object, which then takes at most @max_size bytes. */
__must_check struct error *page_diff_fill(struct json_object *object,
					  const struct comparison *comparison, size_t max_size);
