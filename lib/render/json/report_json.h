/* The report as one JSON object, and the members that diff and the page share with it. */
#pragma once

#include "lib/render/json/json.h"
#include "lib/render/report_view.h"

__must_check struct error *report_print_json(struct sink *sink, const struct profile *profile,
					     const struct report_options *options);

/* Sets "width" to the usual one, and "widths" to the samples of each. */
void json_set_widths(struct json_object *object, const struct width_mix *mix);
void json_set_gaps(struct json_object *object, struct note_gaps gaps);
__must_check struct error *json_set_naming_advice(struct json_object *object,
						  const struct profile *profile);
