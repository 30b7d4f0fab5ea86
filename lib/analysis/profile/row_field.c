#include "lib/analysis/profile/row_field.h"

#include "lib/base/text.h"

static const char *const figure_names[NR_FIGURES] = {
	[FIGURE_CHILDREN] = "overhead_children",
	[FIGURE_SELF] = "overhead",
	[FIGURE_KERNEL] = "overhead_sys",
	[FIGURE_USER] = "overhead_us",
	[FIGURE_SAMPLES] = "sample",
	[FIGURE_PERIOD] = "period",
	[FIGURE_WIDTHS] = "widths",
};

bool row_fields_have(const struct row_fields *fields, struct row_field wanted)
{
	row_fields_for_each(field, fields) {
		if (field->figure == wanted.figure && field->key == wanted.key)
			return true;
	}
	return false;
}

void row_fields_add(struct row_fields *fields, struct row_field field)
{
	if (!row_fields_have(fields, field))
		fields->items[fields->nr++] = field;
}

void row_fields_add_all(struct row_fields *fields, const struct row_fields *more)
{
	row_fields_for_each(field, more)
		row_fields_add(fields, *field);
}

static struct error *add_named(struct row_fields *fields, const char *name)
{
	__cleanup_buffer struct buffer names = {};
	const struct sort_key *key;
	struct error *err;

	for (enum figure figure = FIGURE_NONE + 1; figure < NR_FIGURES; figure++) {
		if (text_names_key(name, figure_names[figure])) {
			row_fields_add(fields, (struct row_field){ .figure = figure });
			return NULL;
		}
		buffer_printf(&names, ", %s", figure_names[figure]);
	}
	err = sort_key_find(name, buffer_string(&names), &key);
	if (!err)
		row_fields_add(fields, (struct row_field){ .key = key });
	return err;
}

struct error *row_fields_parse(struct row_fields *fields, const char *text)
{
	__cleanup_free char *copy = strdup(text);
	char *list = copy, *name;

	if (!copy)
		return &error_no_memory;
	while ((name = text_next_item(&list))) {
		fields->extends |= *name == '+' && !fields->nr;
		TRY(add_named(fields, text_trim(name + (*name == '+'))));
	}
	if (!fields->nr)
		return error_new(ERROR_USAGE, "'%s' names no sort key; try comm,dso,sym", text);
	return NULL;
}

void sort_order_add_fields(struct sort_order *order, const struct row_fields *fields)
{
	row_fields_for_each(field, fields) {
		if (field->key)
			sort_order_add(order, field->key);
	}
}
