/*
 * lib/render/json: output as JSON.
 *
 * This is json-c, for names that may hold any bytes and numbers that may not be finite.
 *
 * A NULL value is JSON's null. Containers own what is put into them, and keys
 * must outlive their object.
 */
#pragma once

#include <json.h>

#include "lib/base/buffer.h"

static inline void json_destroy(struct json_object *value)
{
	json_object_put(value);
}

DEFINE_CLEANUP(struct json_object, json_destroy)
#define __cleanup_json __cleanup(json_destroy_p)

/* @text as buffer_add_printable() shows it; null for NULL. */
struct json_object *json_text(const char *text);

/* The same, but cut after a few hundred bytes. */
struct json_object *json_clipped_text(const char *text);

/* A number of up to nine digits; null if it is not finite. */
struct json_object *json_real(double value);

/* As text, such as "0x1f40". */
struct json_object *json_address(u64 address);

/* Both return @value. */
struct json_object *json_set(struct json_object *object, const char *key,
			     struct json_object *value);
struct json_object *json_append(struct json_object *array, struct json_object *value);

#define json_set_text(object, key, text) json_set(object, key, json_text(text))
#define json_set_address(object, key, address) json_set(object, key, json_address(address))
#define json_set_real(object, key, value) json_set(object, key, json_real(value))
#define json_set_u64(object, key, value) json_set(object, key, json_object_new_uint64(value))
#define json_set_s64(object, key, value) json_set(object, key, json_object_new_int64(value))
#define json_set_bool(object, key, value) json_set(object, key, json_object_new_boolean(value))
#define json_set_array(object, key) json_set(object, key, json_object_new_array())
#define json_set_object(object, key) json_set(object, key, json_object_new_object())

/* Appends @value and a newline. @flags is JSON_C_TO_STRING_PLAIN or _PRETTY, and so on. */
void buffer_add_json(struct buffer *out, struct json_object *value, int flags);
