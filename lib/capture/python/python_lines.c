#include "lib/capture/python/python_lines.h"

enum {
	NO_LINE_STEP = -128,
	CODE_UNIT = 2,
	STARTS_ENTRY = 0x80,
	VARINT_GOES_ON = 0x40,
};

/* The forms of an entry from 3.11 on. Those below the first keep the line. */
enum {
	FORM_SAME_LINE = 10, /* and the next two: one and two lines further */
	FORM_FIRST_WITH_STEP = 13,
	FORM_NO_LINE = 15,
};

/* 3.9: pairs of a step in the bytecode and one in the lines, each to where a line starts. */
static s64 line_by_starts(struct view_stream *table, s64 line, u64 offset)
{
	for (u64 start = 0; table->left;) {
		start += view_stream_next(table);
		if (start > offset)
			break;
		line += (s8)view_stream_next(table);
	}
	return line;
}

/* 3.10: pairs of a length and a step to its line. */
static s64 line_by_ranges(struct view_stream *table, s64 line, u64 offset)
{
	for (u64 end = 0; table->left;) {
		s8 step;

		end += view_stream_next(table);
		step = (s8)view_stream_next(table);
		line += step == NO_LINE_STEP ? 0 : step;
		if (offset < end)
			return step == NO_LINE_STEP ? 0 : line;
	}
	return 0;
}

/* Six bits in each byte, the lowest first; the very lowest is the sign. */
static inline s64 take_step(struct view_stream *table)
{
	u8 byte = VARINT_GOES_ON;
	s64 value = 0;

	for (unsigned int shift = 0; byte & VARINT_GOES_ON && shift <= 32; shift += 6) {
		byte = view_stream_next(table);
		value |= (s64)(byte % VARINT_GOES_ON) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: entries whose first byte has a form and a length. The rest is mostly columns. */
static s64 line_by_entries(struct view_stream *table, s64 line, u64 offset)
{
	for (u64 end = 0; table->left;) {
		const u8 byte = view_stream_next(table), form = byte >> 3 & 0xf;

		if (!(byte & STARTS_ENTRY))
			continue;
		end += (u64)CODE_UNIT * (1 + (byte & 7));
		if (form < FORM_FIRST_WITH_STEP)
			line += max(form - FORM_SAME_LINE, 0);
		else if (form != FORM_NO_LINE)
			line += take_step(table);
		if (offset < end)
			return form == FORM_NO_LINE ? 0 : line;
	}
	return 0;
}

u32 python_line_at(unsigned int minor, struct view_stream table, u32 first_line, u64 offset)
{
	const s64 line = minor == 9  ? line_by_starts(&table, first_line, offset) :
			 minor == 10 ? line_by_ranges(&table, first_line, offset) :
				       line_by_entries(&table, first_line, offset);

	return line > 0 && line <= INT32_MAX ? line : 0;
}
