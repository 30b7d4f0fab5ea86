/* A comma-separated list whose items hold names of functions, which may have commas too. */
#pragma once

#include "lib/session/filter.h"

static inline void name_items_deinit(struct name_list *items)
{
	vector_for_each(item, items)
		free(*item);
	vector_deinit(items);
}

/* name_list_parse(), but without the entry for all of @text. */
static inline struct error *name_items_parse(struct name_list *items, const char *text)
{
	TRY(name_list_parse(items, text));
	if (items->nr > 1 && name_is_list(text))
		free(items->items[--items->nr]);
	return NULL;
}
