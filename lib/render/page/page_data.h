/* One profile, as the JSON that the page's scripts read. */
#pragma once

#include "lib/analysis/profile/profile.h"
#include "lib/render/json/json.h"

struct page_request {
	const struct profile *profile;
	u32 event;
	size_t max_size; /* as page_add_json() writes it */
	bool can_narrow; /* to a thread or a span of time */
};

/* Sets the members of @object. */
__must_check struct error *page_data_fill(struct json_object *object,
					  const struct page_request *request);

/* Appends @value so that it cannot end the script element that holds it. */
void page_add_json(struct buffer *out, struct json_object *value);

/* How many bytes that takes. */
__must_check struct error *page_measure_json(struct json_object *value, size_t *ret);

/* A function's name, short enough for the page. */
struct json_object *page_name(const char *name);

/* Tells functions apart. As in a listing, all of a binary that is in no known function is one. */
static inline u32 page_function_id(const struct profile *profile, u32 place)
{
	const struct function *function = profile_function(profile, place);

	return function->symbol ? 2 * profile->places.items[place].function :
				  2 * function->label + 1;
}
