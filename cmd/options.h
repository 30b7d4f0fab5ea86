/* One table per command gives each option's spelling, destination and help. */
#pragma once

#include "lib/base/error.h"

struct option_spec;

/* @arg is NULL for an option without one. */
typedef struct error *option_fn(const struct option_spec *option, const char *arg);

struct option_spec {
	char short_name;
	const char *long_name;
	const char *arg_name; /* NULL for a flag */
	bool arg_optional;    /* then only -Xarg and --name=arg give one */
	option_fn *set;
	void *value;
	const char *help; /* NULL hides another spelling of a listed option */
};

option_fn option_set_flag, option_clear_flag, option_set_string, option_set_u64, option_set_percent,
	option_set_verbosity;

/* For a value that is one of two words: clears the option's bool for @no, and sets it for @yes. */
__must_check struct error *option_choose(const struct option_spec *option, const char *arg,
					 const char *no, const char *yes);

#define OPTION_VALUE(type, pointer) _Generic(pointer, type * : (pointer))

#define OPT_CALLBACK(short_name, long_name, arg_name, function, value, help)  \
	{                                                                     \
		short_name, long_name, arg_name, false, function, value, help \
	}
#define OPT_OPTIONAL(short_name, long_name, arg_name, function, value, help) \
	{                                                                    \
		short_name, long_name, arg_name, true, function, value, help \
	}
#define OPT_FLAG(short_name, long_name, value, help) \
	OPT_CALLBACK(short_name, long_name, NULL, option_set_flag, OPTION_VALUE(bool, value), help)
#define OPT_CLEAR(short_name, long_name, value, help)                                           \
	OPT_CALLBACK(short_name, long_name, NULL, option_clear_flag, OPTION_VALUE(bool, value), \
		     help)
#define OPT_STRING(short_name, long_name, arg_name, value, help)         \
	OPT_CALLBACK(short_name, long_name, arg_name, option_set_string, \
		     OPTION_VALUE(const char *, value), help)
#define OPT_U64(short_name, long_name, arg_name, value, help)                                   \
	OPT_CALLBACK(short_name, long_name, arg_name, option_set_u64, OPTION_VALUE(u64, value), \
		     help)
#define OPT_PERCENT(short_name, long_name, value, help)                    \
	OPT_CALLBACK(short_name, long_name, "PERCENT", option_set_percent, \
		     OPTION_VALUE(double, value), help)
#define OPT_VERBOSITY                                                                      \
	OPT_CALLBACK('q', "quiet", NULL, option_set_verbosity, NULL, "print no warnings"), \
		OPT_CALLBACK('v', "verbose", NULL, option_set_verbosity, NULL,             \
			     "say what is tried and why")

struct usage {
	const char *synopsis;		   /* the same as in the manual page */
	const struct option_spec *options; /* ends with {} */
	int max_operands;
	bool operands_are_command; /* options end at the first operand, and any number follow */
};

/* How many options parse_options() has met. */
extern size_t nr_options_given;

/*
 * Applies the options and returns the operands, NULL-terminated. Exits after
 * --help or a usage error. perf_habits.c answers the options that only perf has.
 */
char **parse_options(int argc, char **argv, const struct usage *usage);
