/* Growable typed arrays. All zeros is an empty vector. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "lib/base/error.h"

/* A type for one variable or member; `struct name { VECTOR(type); }` names it. */
#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t nr;       \
		size_t capacity; \
	}

/* Makes room for @count items in all. */
#define vector_reserve(vector, count)                                                              \
	((count) <= (vector)->capacity ? NULL :                                                    \
					 vector_grow(&(vector)->items, &(vector)->capacity, count, \
						     sizeof(*(vector)->items)))

#define vector_append(vector, ...)                                              \
	({                                                                      \
		struct error *full_ = vector_reserve(vector, (vector)->nr + 1); \
		if (!full_) {                                                   \
			(vector)->items[(vector)->nr] = (__VA_ARGS__);          \
			(vector)->nr++;                                         \
		}                                                               \
		full_;                                                          \
	})

/* Appends items of all zeros until there are at least @count. */
#define vector_extend(vector, count)                                                         \
	({                                                                                   \
		struct error *full_ = vector_reserve(vector, count);                         \
		for (; !full_ && (vector)->nr < (count); (vector)->nr++)                     \
			memset(&(vector)->items[(vector)->nr], 0, sizeof(*(vector)->items)); \
		full_;                                                                       \
	})

#define vector_last(vector) (&(vector)->items[(vector)->nr - 1])

#define vector_for_each(item, vector)                          \
	for (typeof(*(vector)->items) *item = (vector)->items; \
	     item && item < (vector)->items + (vector)->nr; item++)

#define vector_sort(vector, comparator)                                                \
	do {                                                                           \
		if ((vector)->nr > 1)                                                  \
			qsort((vector)->items, (vector)->nr, sizeof(*(vector)->items), \
			      comparator);                                             \
	} while (0)

#define vector_deinit(vector)                          \
	do {                                           \
		free((vector)->items);                 \
		(vector)->items = NULL;                \
		(vector)->nr = (vector)->capacity = 0; \
	} while (0)

/* @items points to the array's pointer. */
__must_check struct error *vector_grow(void *items, size_t *capacity, size_t count,
				       size_t item_size);
