#include "lib/render/text/lanes.h"

#include <float.h>

#include "lib/base/digits.h"
#include "lib/base/number.h"

enum {
	LABEL_COLUMNS = 12, /* a mark, a name and a type */
	BRIEF_CHARS = 11,
	MIN_FLOAT_CHARS = 7,
	MIN_QWORD_COLUMNS = 12,
	HEX_QWORD_COLUMNS = 17,
	MAX_QWORD_COLUMNS = 40,
	CELL_MAX = DIGITS_MAX + 2,
};

const char *lane_class_color(enum lane_class class)
{
	static const char *const colors[NR_LANE_CLASSES] = {
		[LANE_DENORMAL] = COLOR_BOLD ";" COLOR_YELLOW,
		[LANE_INF] = COLOR_BOLD ";" COLOR_MAGENTA,
		[LANE_NAN] = COLOR_BOLD ";" COLOR_RED,
	};

	return colors[class];
}

void buffer_add_brief_lane(struct buffer *out, u64 bits, enum lane_type type, int width)
{
	char text[DIGITS_MAX];
	int size = lane_format(text, bits, type) - text;

	if (size > BRIEF_CHARS)
		size = snprintf(text, sizeof(text), "%.4g", lane_value(bits, type));
	buffer_printf(out, "%*.*s", width, size, text);
}

void buffer_add_share(struct buffer *out, u64 part, u64 whole, int width)
{
	double percent = percent_of(part, whole);

	if (part && percent < 1)
		buffer_printf(out, "%*s", width, "<1%");
	else if (part < whole && percent > 99)
		buffer_printf(out, "%*s", width, ">99%");
	else
		buffer_printf(out, "%*.0f%%", max(width - 1, 0), percent);
}

static bool is_masked_off(const struct lane_row *row, unsigned int n)
{
	return n < row->nr_used && !lane_set_has(&row->lanes.active, n);
}

/* The two characters around lane @n, or NULL. */
static const char *enclosure_of(const struct lane_row *row, unsigned int n)
{
	if (is_masked_off(row, n))
		return "()";
	return lane_set_has(&row->faults, n) ? "[]" : NULL;
}

/* Writes lane @n, in at most @room characters if it is a float, and returns its length. */
static unsigned int cell_text(char text[CELL_MAX], const struct lane_row *row, unsigned int n,
			      unsigned int room)
{
	enum lane_type type = row->lanes.type;
	u64 bits = lane_bits(row->lanes.data, type, n);
	const char *enclosure = enclosure_of(row, n);
	char *number = text + !!enclosure;
	int size = (lane_is_hex(type) ? lane_format_hex : lane_format)(number, bits, type) - number;
	int number_room = max((int)room - (enclosure ? 2 : 0), 1);

	/* A mask from a comparison is no NaN. */
	if (!row->certain && lane_is_float(type) && bits == low_bits(8 * lane_size(type)))
		size = stpcpy(number, "~0") - number;
	for (int digits = min(number_room, DBL_DIG);
	     lane_is_float(type) && size > number_room && digits; digits--)
		size = snprintf(number, DIGITS_MAX, "%.*g", digits, lane_value(bits, type));
	if (!enclosure)
		return size;
	text[0] = enclosure[0];
	number[size] = enclosure[1];
	return size + 2;
}

/* The columns for each qword that @row needs if floats may be cut to @room characters. */
static unsigned int qword_columns_needed(const struct lane_row *row, unsigned int room)
{
	unsigned int longest = 0;
	char text[CELL_MAX];

	for (unsigned int i = 0; i < row->lanes.nr; i++) {
		unsigned int size = cell_text(text, row, i, CELL_MAX);

		if (lane_is_float(row->lanes.type))
			size = min(size, room + (enclosure_of(row, i) ? 2 : 0));
		longest = max(longest, size);
	}
	return (longest + 1) * sizeof(u64) / lane_size(row->lanes.type);
}

struct grid {
	unsigned int indent;
	unsigned int room; /* for lanes in a line */
	unsigned int qword_columns;
};

static struct grid fit_grid(const struct style *style, unsigned int indent,
			    const struct lane_row *rows, size_t nr)
{
	struct grid grid = { indent, UINT16_MAX, MIN_QWORD_COLUMNS };
	unsigned int qwords = 1;

	if (style->columns)
		grid.room =
			max((int)(style->columns - indent - LABEL_COLUMNS), 2 * HEX_QWORD_COLUMNS);
	for (const struct lane_row *row = rows; row < rows + nr; row++) {
		unsigned int needed = qword_columns_needed(row, CELL_MAX);

		grid.qword_columns = max(grid.qword_columns, min(needed, MAX_QWORD_COLUMNS));
		qwords = max(qwords, row->lanes.nr * lane_size(row->lanes.type) / sizeof(u64));
	}
	while (qwords > 1 &&
	       grid.room / qwords < min(grid.qword_columns, 2 * (MIN_FLOAT_CHARS + 1)))
		qwords /= 2;
	grid.qword_columns = min(grid.qword_columns, grid.room / qwords);
	return grid;
}

static void render_cell(struct buffer *out, const struct style *style, const struct lane_row *row,
			unsigned int n, unsigned int columns, unsigned int room)
{
	const struct lanes *lanes = &row->lanes;
	enum lane_class class = lane_classify(lane_bits(lanes->data, lanes->type, n), lanes->type);
	const char *color = !lane_set_has(&lanes->active, n) ? COLOR_DIM :
			    row->certain		     ? lane_class_color(class) :
							       NULL;
	char text[CELL_MAX];
	unsigned int size = cell_text(text, row, n, room);

	buffer_add_repeated(out, ' ', size < columns ? columns - size : 1);
	color_begin(out, style, color);
	buffer_add(out, text, size);
	color_end(out, style, color);
}

static void render_row(struct buffer *out, const struct style *style, struct grid grid,
		       const struct lane_row *row)
{
	unsigned int needed =
		qword_columns_needed(row, style->columns ? MIN_FLOAT_CHARS : CELL_MAX);
	unsigned int size = lane_size(row->lanes.type), per_line = VECTOR_MAX_BYTES;
	unsigned int usual = grid.qword_columns;
	const char *color = row->mark ? COLOR_BOLD : COLOR_DIM;

	/* Twice the width keeps lanes aligned with the other rows; hex gains nothing by it. */
	while (grid.qword_columns < needed)
		grid.qword_columns *= 2;
	if (grid.qword_columns * size / sizeof(u64) > grid.room ||
	    (lane_is_hex(row->lanes.type) && grid.qword_columns > usual))
		grid.qword_columns = needed;
	while (per_line > 1 && per_line * size * grid.qword_columns / sizeof(u64) > grid.room)
		per_line /= 2;

	buffer_add_repeated(out, ' ', grid.indent);
	color_begin(out, style, color);
	buffer_printf(out, "%-2s %-5s", row->mark ?: "", row->name);
	color_end(out, style, color);
	color_begin(out, style, COLOR_DIM);
	buffer_printf(out, " %3s", lane_type_name(row->lanes.type));
	color_end(out, style, COLOR_DIM);
	for (unsigned int i = 0; i < row->lanes.nr; i++) {
		unsigned int step = size * grid.qword_columns, left = i % per_line * step;

		if (i && !left) {
			buffer_add_char(out, '\n');
			buffer_add_repeated(out, ' ', grid.indent + LABEL_COLUMNS);
		}
		render_cell(out, style, row, i, (left + step) / sizeof(u64) - left / sizeof(u64),
			    step / sizeof(u64) - 1);
	}
	buffer_add_char(out, '\n');
}

void lane_rows_render(struct buffer *out, const struct style *style, unsigned int indent,
		      const struct lane_row *rows, size_t nr)
{
	struct grid grid = fit_grid(style, indent, rows, nr);

	for (size_t i = 0; i < nr; i++)
		render_row(out, style, grid, &rows[i]);
}
