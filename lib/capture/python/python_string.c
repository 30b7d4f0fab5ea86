#include "lib/capture/python/python_string.h"

/* In the state, from its kind_bit on. */
enum {
	STATE_WIDTH = 7,
	STATE_COMPACT = 8,
	STATE_ASCII = 16,
};

struct characters {
	struct view_stream bytes;
	unsigned int width; /* of each, in bytes */
	bool is_ascii;
};

static struct characters characters_of(struct memory_view *view, const struct python_layout *layout,
				       u64 string)
{
	const u32 state = view_number(view, string + layout->string.state, sizeof(u32)) >>
			  layout->string.kind_bit;
	const u64 length = view_word(view, string + layout->string.length);
	const unsigned int width = state & STATE_WIDTH;
	u64 data = string + layout->string.ascii_data;

	/* The others have a longer head, and then their characters or a pointer to them. */
	if (!(state & STATE_COMPACT) || !(state & STATE_ASCII))
		data += sizeof(u64) * (layout->minor < 12 ? 3 : 2);
	if (!(state & STATE_COMPACT))
		data = view_word(view, data);
	view->failed |= (width != 1 && width != 2 && width != 4) || length > INT32_MAX;
	return (struct characters){
		{ .view = view, .address = data, .left = view->failed ? 0 : length * width },
		width,
		state & STATE_ASCII && width == 1
	};
}

/* As UTF-8; but a byte of a file's name that was none gets its own value back. */
static u8 *add_character(u8 *out, u32 code)
{
	unsigned int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	if (code - 0xdc80 < 0x80)
		more = 0;
	*out++ = more ? 0xff80 >> more | code >> 6 * more : code ?: '?';
	while (more--)
		*out++ = 0x80 | (code >> 6 * more & 0x3f);
	return out;
}

size_t python_string_copy(struct memory_view *view, const struct python_layout *layout, u64 string,
			  u8 *out, size_t capacity)
{
	struct characters text = characters_of(view, layout, string);
	const unsigned int longest = text.is_ascii ? 1 : min(text.width + 1, 4); /* in UTF-8 */
	const u64 most = (capacity - sizeof("...")) / longest * text.width;
	u8 *end = out;

	if (text.bytes.left > most) {
		text.bytes.address += text.bytes.left - most;
		text.bytes.left = most;
		while (end < out + sizeof("...") - 1)
			*end++ = '.';
	}
	while (text.bytes.left && text.is_ascii) {
		const struct byte_span run = view_stream_take(&text.bytes);

		for (size_t i = 0; i < run.size; i++)
			*end++ = run.data[i];
	}
	while (text.bytes.left) {
		u32 code = 0;

		for (unsigned int i = 0; i < text.width; i++)
			code |= (u32)view_stream_next(&text.bytes) << 8 * i;
		end = add_character(end, code & 0x1fffff);
	}
	*end++ = '\0';
	return end - out;
}
