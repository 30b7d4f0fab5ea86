#include "lib/render/json/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "lib/base/text.h"

struct json_object *json_text(const char *text)
{
	__cleanup_buffer struct buffer printable = {};

	if (!text)
		return NULL;
	buffer_add_printable(&printable, text);
	return json_object_new_string(buffer_string(&printable));
}

struct json_object *json_clipped_text(const char *text)
{
	enum {
		MAX_SIZE = 400
	};
	char clipped[MAX_SIZE + sizeof("...")];
	size_t size = MAX_SIZE;

	if (!text || strnlen(text, MAX_SIZE + 1) <= MAX_SIZE)
		return json_text(text);
	/* Not inside a UTF-8 character. */
	while (size && (text[size] & 0xc0) == 0x80)
		size--;
	memcpy(mempcpy(clipped, text, size), "...", sizeof("..."));
	return json_text(clipped);
}

struct json_object *json_real(double value)
{
	struct json_object *number = isfinite(value) ? json_object_new_double(value) : NULL;

	if (number)
		json_object_set_serializer(number, json_object_double_to_json_string, "%.9g", NULL);
	return number;
}

struct json_object *json_address(u64 address)
{
	char text[sizeof("0x") + 16];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	return json_text(text);
}

struct json_object *json_set(struct json_object *object, const char *key, struct json_object *value)
{
	if (object && !json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT))
		return value;
	json_destroy(value);
	return NULL;
}

struct json_object *json_append(struct json_object *array, struct json_object *value)
{
	if (array && !json_object_array_add(array, value))
		return value;
	json_destroy(value);
	return NULL;
}

void buffer_add_json(struct buffer *out, struct json_object *value, int flags)
{
	size_t size;
	const char *text = json_object_to_json_string_length(
		value, flags | JSON_C_TO_STRING_NOSLASHESCAPE, &size);

	if (!text || !value) {
		out->failed = true;
		return;
	}
	buffer_add(out, text, size);
	buffer_add_char(out, '\n');
}
