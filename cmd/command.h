/*
 * cmd: options in; messages and exit status out. Only this folder prints.
 *
 * The subcommands, and how they speak to the user.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/log.h"

enum {
	EXIT_USAGE = 2,
};

/* Each takes its own name as argv[0] and returns the exit status. */
int cmd_record(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_script(int argc, char **argv);
int cmd_regs(int argc, char **argv);
int cmd_annotate(int argc, char **argv);
int cmd_archive(int argc, char **argv);
int cmd_convert(int argc, char **argv);

/* Negative with -q, positive with -v. */
extern int verbosity;

/* Sends lib/'s warnings to stderr. */
void messages_init(void);

/* Prints a message of lib/'s, if the verbosity asks for its level. */
void print_log(enum log_level level, const char *message);

/* Prints "xperf: MESSAGE" on stderr, made safe for a terminal. */
__printf(1, 2) void print_message(const char *format, ...);

/* While a screen is drawn, messages are held back. Those that nobody takes are dropped. */
void messages_hold(bool holds);

/* Moves them to @out, a line each; or drops them, if that is NULL. */
void messages_take(struct buffer *out);
void messages_print(const struct buffer *taken);

/* Prints and consumes @err, and returns the exit status for it: 0 for NULL. */
int exit_status(struct error *err);
