/*
 * What the commands that read recordings have in common. See xperf-reading(7).
 *
 *	__cleanup(reading_deinit) struct reading reading = {};
 *	const struct option_spec options[] = { OPT_READING(&reading), ..., {} };
 *
 *	TRY(reading_open_only(&reading, &session));
 *	TRY(session_run(session, &ops, &context));
 *	...
 *	return session_conclude(session);
 */
#pragma once

#include "cmd/options.h"
#include "lib/base/file_id.h"
#include "lib/session/session.h"

#define DEFAULT_INPUT "perf.data"

struct profile;

struct reading {
	VECTOR(const char *) inputs; /* each -i */
	struct symbol_options symbols;
	struct session_options session;
	bool force;
};

void reading_deinit(struct reading *reading);

/* Opens @path with the user's options, and shows progress if stderr is a terminal. */
__must_check struct error *reading_open(struct reading *reading, const char *path,
					struct session **ret);

/* Opens the one -i, or the default if there is none; refuses several. */
__must_check struct error *reading_open_only(struct reading *reading, struct session **ret);

/* session_conclude() for each input of @nr profiles. What several have to say is said once. */
__must_check struct error *reading_conclude(const struct profile *profiles, size_t nr);

/* The filters that the user has typed, each after a space and safe to print; or NULL. */
const char *reading_typed_filters(void);

/* For --python. */
void reading_warn_unless_stacks(const struct recording *recording);

/* Refuses an @output that is one of the inputs; @what names it for the user. */
__must_check struct error *reading_check_output(const struct reading *reading, const char *what,
						struct file_id output);

/* The same for the @path of an output_save(), which may be no other recording either. */
__must_check struct error *reading_check_path(const struct reading *reading, const char *option,
					      const char *path, struct file_id *ret);

option_fn option_add_input, option_add_names, option_add_symbols, option_add_ranges,
	option_add_time, option_sort, option_syntax;

#define OPT_SYNTAX(is_att)                                                  \
	OPT_CALLBACK('M', "disassembler-style", "att|intel", option_syntax, \
		     OPTION_VALUE(bool, is_att), "the syntax of instructions (default: intel)")

/* A filter, and its spelling in the singular or the plural. */
#define OPT_FILTER(short_name, name, other_name, function, value, help) \
	OPT_CALLBACK(short_name, name, "LIST", function, value, help),  \
		OPT_CALLBACK(0, other_name, "LIST", function, value, NULL)

#define OPT_FILTERS(filter)                                                                      \
	OPT_FILTER('c', "comms", "comm", option_add_names, &(filter)->comms,                     \
		   "only threads with these names"),                                             \
		OPT_FILTER(0, "pid", "pids", option_add_ranges, &(filter)->pids,                 \
			   "only these processes"),                                              \
		OPT_FILTER(0, "tid", "tids", option_add_ranges, &(filter)->tids,                 \
			   "only these threads"),                                                \
		OPT_FILTER('C', "cpu", "cpus", option_add_ranges, &(filter)->cpus,               \
			   "only these CPUs"),                                                   \
		OPT_FILTER('d', "dsos", "dso", option_add_names, &(filter)->dsos,                \
			   "only these programs and libraries"),                                 \
		OPT_FILTER('S', "symbols", "sym", option_add_symbols, &(filter)->symbols,        \
			   "only these functions: names, parts of them, globs or addresses"),    \
		OPT_CALLBACK(0, "symbol", "LIST", option_add_symbols, &(filter)->symbols, NULL), \
		OPT_CALLBACK(0, "time", "START,STOP", option_add_time, filter,                   \
			     "only this span, in seconds; +0.6,+0.9 from the start, or 10%-20%")

#define OPT_SYMBOL_PLACES(symbols)                                                       \
	OPT_STRING(0, "symfs", "DIR", &(symbols)->symfs, "look for binaries under DIR"), \
		OPT_STRING(0, "kallsyms", "FILE", &(symbols)->kallsyms,                  \
			   "take the kernel's symbols from FILE"),                       \
		OPT_STRING(0, "buildid-dir", "DIR", &(symbols)->buildid_dir,             \
			   "the build-id cache (default: ~/.debug)"),                    \
		OPT_FLAG(0, "debuginfod", &(symbols)->debuginfod,                        \
			 "ask DEBUGINFOD_URLS for what is missing")

#define OPT_SYMBOLS(symbols)                                        \
	OPT_SYMBOL_PLACES(symbols),                                 \
		OPT_FLAG(0, "no-demangle", &(symbols)->no_demangle, \
			 "show names as the linker has them"),      \
		OPT_CLEAR(0, "demangle", &(symbols)->no_demangle, NULL)

/* Takes the short options -i, -c, -C, -d, -S, -f, -q and -v. perf needs -f; xperf ignores it. */
#define OPT_READING(reading)                                                               \
	OPT_CALLBACK('i', "input", "FILE", option_add_input, reading,                      \
		     "read FILE, or - for a pipe (default: perf.data)"),                   \
		OPT_FILTERS(&(reading)->session.filter), OPT_SYMBOLS(&(reading)->symbols), \
		OPT_FLAG(0, "no-inline", &(reading)->session.no_inline,                    \
			 "do not show inlined functions"),                                 \
		OPT_FLAG(0, "inline", &(reading)->session.always_inline, NULL),            \
		OPT_U64(0, "threads", "N", &(reading)->session.nr_threads,                 \
			"work on N threads (default: one for each CPU)"),                  \
		OPT_FLAG('f', "force", &(reading)->force, NULL), OPT_VERBOSITY
