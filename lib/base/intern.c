#include "lib/base/intern.h"

void intern_table_deinit(struct intern_table *table)
{
	vector_for_each(item, table)
		free((void *)item->bytes);
	vector_deinit(table);
	intern_ids_deinit(&table->ids);
}

struct error *intern(struct intern_table *table, const void *bytes, size_t size, u32 *ret)
{
	struct interned item = { size ? bytes : "", size };
	u32 *id = intern_ids_find(&table->ids, item);
	char *copy;

	if (!id) {
		TRY(vector_reserve(table, table->nr + 1));
		copy = malloc(size + 1);
		if (!copy)
			return &error_no_memory;
		*(char *)mempcpy(copy, item.bytes, size) = '\0';
		item.bytes = copy;
		id = intern_ids_get(&table->ids, item);
		if (!id) {
			free(copy);
			return &error_no_memory;
		}
		*id = table->nr;
		table->items[table->nr++] = item;
	}
	*ret = *id;
	return NULL;
}
