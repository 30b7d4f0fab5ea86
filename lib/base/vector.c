#include "lib/base/vector.h"

#include <string.h>

struct error *vector_grow(void *items, size_t *capacity, size_t count, size_t item_size)
{
	size_t grown = max(count, *capacity + *capacity / 2 + 4);
	void *array;

	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, grown, item_size);
	if (!array)
		return &error_no_memory;
	memcpy(items, &array, sizeof(array));
	*capacity = grown;
	return NULL;
}
