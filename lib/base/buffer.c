#include "lib/base/buffer.h"

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}

bool buffer_grow(struct buffer *buffer, size_t more)
{
	size_t capacity = max(buffer->size + more + 64, buffer->capacity * 2);
	char *data = more < PTRDIFF_MAX / 2 ? realloc(buffer->data, capacity) : NULL;

	if (!data) {
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list args)
{
	size_t length = 0;
	char *end;

	/* A second pass is needed only when the first did not fit. */
	while ((end = buffer_reserve(buffer, length))) {
		size_t room = buffer->capacity - buffer->size;
		va_list copy;

		va_copy(copy, args);
		length = vsnprintf(end, room, format, copy);
		va_end(copy);
		if (length < room) {
			buffer->size += length;
			return;
		}
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buffer_vprintf(buffer, format, args);
	va_end(args);
}

const char *buffer_string(struct buffer *buffer)
{
	char *end = buffer_reserve(buffer, 0);

	if (!end)
		return "";
	*end = '\0';
	return buffer->data;
}

struct error *buffer_to_string(struct buffer *buffer, char **ret)
{
	buffer_add_char(buffer, '\0');
	TRY(buffer_error(buffer));
	*ret = buffer->data;
	*buffer = (struct buffer){};
	return NULL;
}
