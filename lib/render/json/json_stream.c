#include "lib/render/json/json_stream.h"

#include "lib/base/text.h"

void stream_address(struct buffer *out, const char *key, u64 address)
{
	stream_raw(out, key, "\"0x");
	buffer_add_hex(out, address, 0);
	buffer_add_char(out, '"');
}

/* Printable text has no control characters, which leaves two to escape. */
void stream_text(struct buffer *out, const char *key, const char *text)
{
	size_t start, more = 0;

	stream_raw(out, key, text ? "\"" : "null");
	if (!text)
		return;
	start = out->size;
	buffer_add_printable(out, text);
	for (size_t i = start; i < out->size; i++)
		more += out->data[i] == '"' || out->data[i] == '\\';
	buffer_add_repeated(out, '"', more + 1);
	for (size_t to = out->size - 1; more && !out->failed;) {
		const char moved = out->data[--to - more];

		out->data[to] = moved;
		if (moved == '"' || moved == '\\') {
			out->data[--to] = '\\';
			more--;
		}
	}
}
