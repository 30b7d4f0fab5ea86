/*
 * Typed hash maps with linear probing. All zeros is an empty map.
 *
 * DEFINE_HASH_MAP(name, key_type, value_type, hash, equal) defines struct name and:
 *
 *	value_type *name_find(map, key)		NULL if absent
 *	value_type *name_get(map, key)		adds a zeroed value if absent; NULL without memory
 *	void name_remove(map, key)
 *	void name_deinit(map)
 *
 * Adding or removing moves entries, so it ends iterations and invalidates pointers to values.
 */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "lib/base/util.h"

/* The map takes its index from the high bits, which a multiplication mixes well. */
static inline u64 hash_integer(u64 value)
{
	return value * UINT64_C(0x9e3779b97f4a7c15);
}

static inline u64 hash_combine(u64 hash, u64 value)
{
	return hash_integer((hash ^ hash >> 32) + value);
}

static inline u64 hash_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

static inline u64 hash_string(const char *string)
{
	return hash_bytes(string, strlen(string));
}

#define scalars_equal(a, b) ((a) == (b))
#define strings_equal(a, b) (strcmp(a, b) == 0)

/* Visits each entry, which has ->key and ->value. */
#define hash_map_for_each(entry, map)                                    \
	for (typeof(*(map)->entries) *entry = (map)->entries;            \
	     entry && entry < (map)->entries + (map)->capacity; entry++) \
		if (!entry->tag) {                                       \
		} else

#define DEFINE_INTEGER_MAP(name, value_type) \
	DEFINE_HASH_MAP(name, u64, value_type, hash_integer, scalars_equal)

#define DEFINE_HASH_MAP(name, key_type, value_type, hash, equal)                                   \
	struct name##_entry {                                                                      \
		u32 tag; /* the top of the hash; 0 in a free entry */                              \
		key_type key;                                                                      \
		value_type value;                                                                  \
	};                                                                                         \
                                                                                                   \
	struct name {                                                                              \
		struct name##_entry *entries;                                                      \
		size_t nr;                                                                         \
		size_t capacity;                                                                   \
	};                                                                                         \
                                                                                                   \
	static inline size_t name##_home(const struct name *map, u32 tag)                          \
	{                                                                                          \
		return (u64)tag * map->capacity >> 32;                                             \
	}                                                                                          \
                                                                                                   \
	/* The entry of @key, or the free one where it belongs. */                                 \
	static inline struct name##_entry *name##_probe(const struct name *map, key_type key,      \
							u32 tag)                                   \
	{                                                                                          \
		for (size_t i = name##_home(map, tag);; i = (i + 1) & (map->capacity - 1)) {       \
			struct name##_entry *entry = &map->entries[i];                             \
                                                                                                   \
			if (!entry->tag || (entry->tag == tag && equal(entry->key, key)))          \
				return entry;                                                      \
		}                                                                                  \
	}                                                                                          \
                                                                                                   \
	static inline __maybe_unused value_type *name##_find(const struct name *map, key_type key) \
	{                                                                                          \
		struct name##_entry *entry;                                                        \
                                                                                                   \
		if (!map->nr)                                                                      \
			return NULL;                                                               \
		entry = name##_probe(map, key, hash(key) >> 32 | 1);                               \
		return entry->tag ? &entry->value : NULL;                                          \
	}                                                                                          \
                                                                                                   \
	static inline __maybe_unused void name##_prefetch(const struct name *map, key_type key)    \
	{                                                                                          \
		if (map->nr)                                                                       \
			prefetch_object(&map->entries[name##_home(map, hash(key) >> 32 | 1)]);     \
	}                                                                                          \
                                                                                                   \
	static inline bool name##_grow(struct name *map)                                           \
	{                                                                                          \
		struct name grown = { .nr = map->nr, .capacity = map->capacity * 2 ?: 16 };        \
                                                                                                   \
		grown.entries = reallocarray(NULL, grown.capacity, sizeof(*grown.entries));        \
		if (!grown.entries)                                                                \
			return false;                                                              \
		/* A fresh page that is probed before it is written faults twice. */               \
		explicit_bzero(grown.entries, grown.capacity * sizeof(*grown.entries));            \
		hash_map_for_each(entry, map)                                                      \
			*name##_probe(&grown, entry->key, entry->tag) = *entry;                    \
		free(map->entries);                                                                \
		*map = grown;                                                                      \
		return true;                                                                       \
	}                                                                                          \
                                                                                                   \
	static inline __maybe_unused value_type *name##_get(struct name *map, key_type key)        \
	{                                                                                          \
		u32 tag = hash(key) >> 32 | 1;                                                     \
		struct name##_entry *entry;                                                        \
                                                                                                   \
		if (map->nr * 4 >= map->capacity * 3 && !name##_grow(map))                         \
			return NULL;                                                               \
		entry = name##_probe(map, key, tag);                                               \
		if (!entry->tag) {                                                                 \
			*entry = (struct name##_entry){ .tag = tag, .key = key };                  \
			map->nr++;                                                                 \
		}                                                                                  \
		return &entry->value;                                                              \
	}                                                                                          \
                                                                                                   \
	static inline __maybe_unused void name##_remove(struct name *map, key_type key)            \
	{                                                                                          \
		value_type *value = name##_find(map, key);                                         \
		size_t mask = map->capacity - 1, hole;                                             \
                                                                                                   \
		if (!value)                                                                        \
			return;                                                                    \
		hole = container_of(value, struct name##_entry, value) - map->entries;             \
		/* Close the hole with each later entry that probed past it. */                    \
		for (size_t i = (hole + 1) & mask; map->entries[i].tag; i = (i + 1) & mask) {      \
			if (((i - name##_home(map, map->entries[i].tag)) & mask) >=                \
			    ((i - hole) & mask)) {                                                 \
				map->entries[hole] = map->entries[i];                              \
				hole = i;                                                          \
			}                                                                          \
		}                                                                                  \
		map->entries[hole].tag = 0;                                                        \
		map->nr--;                                                                         \
	}                                                                                          \
                                                                                                   \
	static inline __maybe_unused void name##_deinit(struct name *map)                          \
	{                                                                                          \
		free(map->entries);                                                                \
		*map = (struct name){};                                                            \
	}                                                                                          \
	struct name
