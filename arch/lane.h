/* The ways to cut a vector into lanes, and what a lane holds. */
#pragma once

#include "lib/perf/sample.h"

enum lane_type {
	LANE_NONE, /* just bits */
	LANE_F16,
	LANE_BF16,
	LANE_F32,
	LANE_F64,
	LANE_I8,
	LANE_I16,
	LANE_I32,
	LANE_I64,
	LANE_U8,
	LANE_U16,
	LANE_U32,
	LANE_U64,
	LANE_HEX8, /* just bits too: what an instruction uses of a predicate */
	LANE_HEX16,
	LANE_HEX32,
	NR_LANE_TYPES
} __attribute__((packed));

struct lane_format {
	const char *name;
	u8 size;
	u8 fraction_bits; /* 0 for an integer */
	bool is_signed;
};

/* LANE_NONE is "hex", in qwords. */
static const struct lane_format lane_formats[NR_LANE_TYPES] = {
	[LANE_NONE] = { "hex", 8, 0, false },  [LANE_F16] = { "f16", 2, 10, true },
	[LANE_BF16] = { "bf16", 2, 7, true },  [LANE_F32] = { "f32", 4, 23, true },
	[LANE_F64] = { "f64", 8, 52, true },   [LANE_I8] = { "i8", 1, 0, true },
	[LANE_I16] = { "i16", 2, 0, true },    [LANE_I32] = { "i32", 4, 0, true },
	[LANE_I64] = { "i64", 8, 0, true },    [LANE_U8] = { "u8", 1, 0, false },
	[LANE_U16] = { "u16", 2, 0, false },   [LANE_U32] = { "u32", 4, 0, false },
	[LANE_U64] = { "u64", 8, 0, false },   [LANE_HEX8] = { "hex", 1, 0, false },
	[LANE_HEX16] = { "hex", 2, 0, false }, [LANE_HEX32] = { "hex", 4, 0, false },
};

static inline const char *lane_type_name(enum lane_type type)
{
	return lane_formats[type].name;
}

static inline unsigned int lane_size(enum lane_type type)
{
	return lane_formats[type].size;
}

static inline bool lane_is_float(enum lane_type type)
{
	return lane_formats[type].fraction_bits;
}

static inline bool lane_is_hex(enum lane_type type)
{
	return !type || type >= LANE_HEX8;
}

/* The smallest that has room for @nr bits, or else LANE_NONE. */
static inline enum lane_type lane_hex_type(unsigned int nr)
{
	return nr <= 8 ? LANE_HEX8 : nr <= 16 ? LANE_HEX16 : nr <= 32 ? LANE_HEX32 : LANE_NONE;
}

/* The bits of lane @n, zero-extended. */
static inline u64 lane_bits(const void *vector, enum lane_type type, unsigned int n)
{
	switch (lane_size(type)) {
	case 1:
		return ((const u8 *)vector)[n];
	case 2:
		return ((const unaligned_u16 *)vector)[n];
	case 4:
		return ((const unaligned_u32 *)vector)[n];
	default:
		return ((const unaligned_u64 *)vector)[n];
	}
}

static inline u64 lane_sign_bit(enum lane_type type)
{
	return BIT(8 * lane_size(type) - 1);
}

static inline s64 lane_signed(u64 bits, enum lane_type type)
{
	return (bits ^ lane_sign_bit(type)) - lane_sign_bit(type);
}

/* A bit for each lane of a vector. All zeros is empty. */
struct lane_set {
	u64 words[VECTOR_MAX_BYTES / 64];
};

static inline bool lane_set_has(const struct lane_set *set, unsigned int n)
{
	return set->words[n / 64] >> n % 64 & 1;
}

/* The first lane in @set from @n on, or VECTOR_MAX_BYTES. */
static inline unsigned int lane_set_next(const struct lane_set *set, unsigned int n)
{
	for (; n < VECTOR_MAX_BYTES; n = ALIGN(n + 1, 64)) {
		u64 rest = set->words[n / 64] >> n % 64;

		if (rest)
			return n + __builtin_ctzll(rest);
	}
	return n;
}

static inline void lane_set_add(struct lane_set *set, unsigned int n)
{
	set->words[n / 64] |= BIT(n % 64);
}

static inline struct lane_set lane_set_all(void)
{
	return (struct lane_set){ { [0 ... VECTOR_MAX_BYTES / 64 - 1] = UINT64_MAX } };
}

/* Keeps only lanes 0 to @nr - 1. */
static inline void lane_set_clip(struct lane_set *set, unsigned int nr)
{
	for (unsigned int i = nr / 64; i < ARRAY_SIZE(set->words); i++)
		set->words[i] &= i == nr / 64 ? low_bits(nr % 64) : 0;
}

static inline unsigned int lane_set_count(const struct lane_set *set)
{
	unsigned int count = 0;

	array_for_each(word, set->words)
		count += *word ? count_bits(*word) : 0;
	return count;
}

enum lane_class {
	LANE_NORMAL, /* also any integer but 0 */
	LANE_ZERO,
	LANE_DENORMAL,
	LANE_INF,
	LANE_NAN,
	NR_LANE_CLASSES
};

static inline enum lane_class lane_classify(u64 bits, enum lane_type type)
{
	u64 least_normal = BIT(lane_formats[type].fraction_bits);
	u64 infinity = lane_sign_bit(type) - least_normal;
	u64 magnitude = bits & ~lane_sign_bit(type);

	if (!lane_is_float(type))
		return bits ? LANE_NORMAL : LANE_ZERO;
	if (magnitude < least_normal)
		return magnitude ? LANE_DENORMAL : LANE_ZERO;
	if (magnitude < infinity)
		return LANE_NORMAL;
	return magnitude == infinity ? LANE_INF : LANE_NAN;
}

const char *lane_class_name(enum lane_class class);

/* Exact for every float and for integers up to 2^53. */
double lane_value(u64 bits, enum lane_type type);

/* Writes all digits of a lane in hex, in the manner of lib/base/digits.h. */
char *lane_format_hex(char *out, u64 bits, enum lane_type type);

/*
 * Writes a lane as a decimal number that reads back to the same bits, or as
 * nan, inf or -inf, in the manner of lib/base/digits.h.
 */
char *lane_format(char *out, u64 bits, enum lane_type type);
