/* For ctypes: xperf's reading of a line table that is at hand. */
#include "lib/capture/python/python_lines.h"

u32 line_at(unsigned int minor, const u8 *table, u32 size, u32 first_line, u32 offset);

/* All of the table is buffered, so there is no more. */
struct view_stream view_stream_fill(struct view_stream stream)
{
	return stream;
}

u32 line_at(unsigned int minor, const u8 *table, u32 size, u32 first_line, u32 offset)
{
	return python_line_at(minor,
			      (struct view_stream){ .left = size, .buffered = { table, size } },
			      first_line, offset);
}
