/* How some code was built, and which advice on building it can therefore be followed. */
#pragma once

#include "arch/arch.h"
#include "lib/symbol/location.h"

enum toolchain {
	TOOLCHAIN_UNKNOWN, /* there is no debug information */
	TOOLCHAIN_GCC,
	TOOLCHAIN_CLANG,
	TOOLCHAIN_RUST,
	TOOLCHAIN_GO,
	TOOLCHAIN_ASSEMBLER,
	TOOLCHAIN_JIT,
};

struct build {
	enum toolchain toolchain;
	const char *producer; /* as the compiler calls itself, perhaps with its options; or "" */
	const struct dso *dso;
	bool is_fortran;
	bool is_installed; /* it lies where package managers put things */
};

bool dso_is_installed(const struct dso *dso);

struct build build_of(const struct location *location);

/* It takes the options of gcc, or may. */
static inline bool build_takes_options(const struct build *build)
{
	return build->toolchain <= TOOLCHAIN_CLANG;
}

/* The producer lists the options, and none of them optimizes. */
bool build_is_unoptimized(const struct build *build);

static inline bool build_lists_options(const struct build *build)
{
	return strstr(build->producer, " -g");
}

/* Its options are known to allow wide vectors. */
bool build_is_wide(const struct build *build, const struct arch *arch);

/* Its options are not known, or make the compiler keep to 128 bits. */
bool build_may_prefer_narrow(const struct build *build);

/* What a compiler must be told before it can do something. */
enum build_need {
	NEED_VECTORIZER = 1 << 0,
	NEED_WIDE_VECTORS = 1 << 1,
	NEED_REORDERING = 1 << 2, /* of floating-point sums and products */
	NEED_NO_NANS = 1 << 3,	  /* to reorder a minimum or a maximum */
	NEED_NO_ERRNO = 1 << 4,
	NEED_NO_TRAPS = 1 << 5, /* to do conditional arithmetic in any case */
	NEED_VECTOR_MATH = 1 << 6,
	NEED_PLAIN_COMPLEX = 1 << 7, /* products that do not look out for NaNs */
	NEED_RECIPROCAL = 1 << 8,
};

/* Appends " OPTION" for each that meets one of @needs and may be lacking. False if there is none.
 */
bool build_add_options(struct buffer *out, const struct build *build, const struct arch *arch,
		       unsigned int needs);

/* Starts a remedy with what a user can do about a library that others built. */
void remedy_begin(struct buffer *out, const struct build *build);

/* For a loop that the compiler was free to vectorize. */
void remedy_help_the_vectorizer(struct buffer *out, const struct build *build);

/* Appends a sentence, after a space if it is not the first. */
__printf(2, 3) void add_sentence(struct buffer *out, const char *format, ...);
