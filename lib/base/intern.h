/* Numbers distinct runs of bytes from 0, in the order they are first seen. All zeros is empty. */
#pragma once

#include "lib/base/hash_map.h"
#include "lib/base/vector.h"

struct interned {
	const void *bytes; /* aligned, followed by a NUL, and never moved */
	size_t size;
};

#define interned_hash(a) hash_bytes((a).bytes, (a).size)
#define interned_equal(a, b) ((a).size == (b).size && !memcmp((a).bytes, (b).bytes, (a).size))
DEFINE_HASH_MAP(intern_ids, struct interned, u32, interned_hash, interned_equal);

struct intern_table {
	VECTOR(struct interned);
	struct intern_ids ids;
};

void intern_table_deinit(struct intern_table *table);
#define __cleanup_intern __cleanup(intern_table_deinit)

/* Copies @bytes if they are new; their number is then the last of the table. */
__must_check struct error *intern(struct intern_table *table, const void *bytes, size_t size,
				  u32 *ret);

static inline __must_check struct error *intern_string(struct intern_table *table,
						       const char *string, u32 *ret)
{
	return intern(table, string, strlen(string), ret);
}

static inline const char *interned_string(const struct intern_table *table, u32 id)
{
	return table->items[id].bytes;
}
