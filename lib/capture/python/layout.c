/* tests/scenarios/python.bats holds each of these against its version's own headers. */
#include "lib/capture/python/layout.h"

#include "lib/base/cursor.h"

enum {
	FIRST_MINOR = 9,
	FIRST_PUBLISHING_MINOR = 13,
	RELEASE_CANDIDATE = 0xc,
};

/* clang-format off */
#define OLDER_OBJECTS(ascii) \
	.object = { .type = 8, .name_in_type = 24 }, .bytes = { .size = 16, .data = 32 }, \
	.string = { .length = 16, .state = 32, .ascii_data = (ascii), .kind_bit = 2 }

static const struct python_layout layouts[] = {
	{ .minor = 9, .runtime = { .interpreters = 32 }, .interpreter = { .next = 0, .threads = 8 },
	  .thread = { .next = 8, .id = 176, .frame = 24 },
	  .frame = { .previous = 24, .code = 32, .position = 104 },
	  .code = { .file = 104, .name = 112, .first_line = 40, .line_table = 120 },
	  OLDER_OBJECTS(48) },
	{ .minor = 10, .runtime = { .interpreters = 32 }, .interpreter = { .next = 0, .threads = 8 },
	  .thread = { .next = 8, .id = 176, .frame = 24 },
	  .frame = { .previous = 24, .code = 32, .position = 96 },
	  .code = { .file = 104, .name = 112, .first_line = 40, .line_table = 120 },
	  OLDER_OBJECTS(48) },
	{ .minor = 11, .runtime = { .interpreters = 40 }, .interpreter = { .next = 0, .threads = 16 },
	  .thread = { .next = 8, .id = 152, .frame = 56, .frame_in_cframe = 8 },
	  .frame = { .previous = 48, .code = 32, .position = 56, .is_entry = 68 },
	  .code = { .file = 112, .name = 128, .first_line = 72, .line_table = 136, .bytecode = 184 },
	  OLDER_OBJECTS(48) },
	{ .minor = 12, .runtime = { .interpreters = 40 }, .interpreter = { .next = 0, .threads = 72 },
	  .thread = { .next = 8, .id = 136, .frame = 56, .frame_in_cframe = 0 },
	  .frame = { .previous = 8, .code = 0, .position = 56, .owner = 70 },
	  .code = { .file = 112, .name = 128, .first_line = 68, .line_table = 136, .bytecode = 192 },
	  OLDER_OBJECTS(40) },

	/* These are no offsets, but say which word of _Py_DebugOffsets has each. */
	{ .minor = 13, .runtime = { .interpreters = 5 }, .interpreter = { .next = 8, .threads = 9 },
	  .thread = { .next = 21, .id = 24, .frame = 23 },
	  .frame = { .previous = 29, .code = 30, .position = 31, .owner = 33 },
	  .code = { .file = 35, .name = 37, .first_line = 39, .line_table = 38, .bytecode = 43 },
	  .object = { .type = 45, .name_in_type = 47 }, .bytes = { .size = 65, .data = 66 },
	  .string = { .length = 69, .state = 68, .ascii_data = 70 } },
	{ .minor = 14, .runtime = { .interpreters = 5 }, .interpreter = { .next = 8, .threads = 9 },
	  .thread = { .next = 24, .id = 27, .frame = 26 },
	  .frame = { .previous = 32, .code = 33, .position = 34, .owner = 36, .copy = 38 },
	  .code = { .file = 40, .name = 42, .first_line = 44, .line_table = 43, .bytecode = 48,
		    .copies = 49 },
	  .object = { .type = 51, .name_in_type = 53 }, .bytes = { .size = 75, .data = 76 },
	  .string = { .length = 79, .state = 78, .ascii_data = 80 } },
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
