/* tests/scenarios/python.bats holds each of these against its version's own headers. */
#include "lib/capture/python/layout.h"

#include "lib/base/cursor.h"

enum {
	FIRST_MINOR = 9,
	FIRST_PUBLISHING_MINOR = 13,
	RELEASE_CANDIDATE = 0xc,
};

/* clang-format off */
#define BASIC_OBJECTS(ascii_data) \
	.object = { 8, 24 }, .bytes = { 16, 32 }, .string = { 16, 32, ascii_data, 2 }

static const struct python_layout layouts[] = {
	{ 9, .runtime = { 32 }, .interpreter = { 0, 8 }, .thread = { 8, 176, 24 },
	  .frame = { 24, 32, 104 }, .code = { 104, 112, 40, 120 }, BASIC_OBJECTS(48) },
	{ 10, .runtime = { 32 }, .interpreter = { 0, 8 }, .thread = { 8, 176, 24 },
	  .frame = { 24, 32, 96 }, .code = { 104, 112, 40, 120 }, BASIC_OBJECTS(48) },
	{ 11, .runtime = { 40 }, .interpreter = { 0, 16 }, .thread = { 8, 152, 56, 8 },
	  .frame = { 48, 32, 56, .is_entry = 68 }, .code = { 112, 128, 72, 136, 184 },
	  BASIC_OBJECTS(48) },
	{ 12, .runtime = { 40 }, .interpreter = { 0, 72 }, .thread = { 8, 136, 56, 0 },
	  .frame = { 8, 0, 56, .owner = 70 }, .code = { 112, 128, 68, 136, 192 },
	  BASIC_OBJECTS(40) },

	/* These are no offsets, but say which word of _Py_DebugOffsets has each. */
	{ 13, .runtime = { 5 }, .interpreter = { 8, 9 }, .thread = { 21, 24, 23 },
	  .frame = { 29, 30, 31, .owner = 33 }, .code = { 35, 37, 39, 38, 43 },
	  .object = { 45, 47 }, .bytes = { 65, 66 }, .string = { 69, 68, 70 } },
	{ 14, .runtime = { 5 }, .interpreter = { 8, 9 }, .thread = { 24, 27, 26 },
	  .frame = { 32, 33, 34, .owner = 36, .copy = 38 }, .code = { 40, 42, 44, 43, 48, 49 },
	  .object = { 51, 53 }, .bytes = { 75, 76 }, .string = { 79, 78, 80 } },
};
/* clang-format on */

static struct python_layout published_layout(struct python_layout layout, struct byte_span runtime)
{
	struct cursor in = cursor_over(runtime.data, runtime.size);
	const char *cookie = cursor_bytes(&in, sizeof(u64));
	const u64 version = cursor_u64(&in), is_free_threaded = cursor_u64(&in);
	unaligned_u32 *members = (unaligned_u32 *)&layout;

	/* Before its release candidates, a version may order the words otherwise. */
	if (in.overrun || memcmp(cookie, "xdebugpy", sizeof(u64)) ||
	    version >> 16 != (3 << 8 | layout.minor) || (version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return (struct python_layout){};
	for (size_t i = 1; i < sizeof(layout) / sizeof(*members); i++) {
		if (members[i] >= runtime.size / sizeof(u64))
			return (struct python_layout){};
		if (members[i])
			members[i] = ((const unaligned_u64 *)runtime.data)[members[i]];
	}
	layout.string.kind_bit = is_free_threaded && layout.minor >= 14 ? 8 : 2;
	return layout;
}

struct python_layout python_layout_of(unsigned int minor, struct byte_span runtime)
{
	if (minor - FIRST_MINOR >= ARRAY_SIZE(layouts))
		return (struct python_layout){};
	if (minor >= FIRST_PUBLISHING_MINOR)
		return published_layout(layouts[minor - FIRST_MINOR], runtime);
	return layouts[minor - FIRST_MINOR];
}
