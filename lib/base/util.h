/*
 * lib/base: what any program needs. Nothing here knows of profiling.
 *
 * Integer types, attributes and small macros that every file uses.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

/* Records in a perf.data need not be aligned, and are read in place. */
typedef u16 unaligned_u16 __attribute__((aligned(1), may_alias));
typedef u32 unaligned_u32 __attribute__((aligned(1), may_alias));
typedef u64 unaligned_u64 __attribute__((aligned(1), may_alias));

#define __maybe_unused __attribute__((unused))
#define __must_check __attribute__((warn_unused_result))
#define __packed __attribute__((packed, may_alias))
#define __printf(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
/* In the masks of the kernel and of /proc. */
#define SIGNAL_BIT(signal) BIT((signal)-1)
/* @alignment is a power of two. */
#define ALIGN(value, alignment) (((value) + (alignment)-1) & ~((typeof(value))(alignment)-1))

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* These evaluate their arguments twice. */
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

#define array_for_each(item, array) \
	for (typeof(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)

/* Visits the numbers of the set bits of @mask, lowest first. */
#define for_each_bit(bit, mask) \
	for (unsigned int bit = next_bit(mask, 0); bit < 64; bit = next_bit(mask, bit + 1))

/* The lowest set bit at or above @from, or 64. */
static inline unsigned int next_bit(u64 mask, unsigned int from)
{
	return from < 64 && mask >> from ? from + __builtin_ctzll(mask >> from) : 64;
}

static inline unsigned int count_bits(u64 mask)
{
	return __builtin_popcountll(mask);
}

/* For one that lies in at most three cache lines. */
#define prefetch_object(object)                                                     \
	do {                                                                        \
		__builtin_prefetch(object);                                         \
		__builtin_prefetch((const char *)(object) + sizeof(*(object)) / 2); \
		__builtin_prefetch((const char *)((object) + 1) - 1);               \
	} while (0)

/* A mask of the lowest @count bits, up to all 64. */
static inline u64 low_bits(unsigned int count)
{
	return count < 64 ? BIT(count) - 1 : UINT64_MAX;
}

struct byte_span {
	const u8 *data;
	size_t size;
};

/* What follows the first @start bytes of @span, if anything. */
static inline struct byte_span byte_span_from(struct byte_span span, size_t start)
{
	return start < span.size ? (struct byte_span){ span.data + start, span.size - start } :
				   (struct byte_span){};
}
