#include "cmd/options.h"

#include <getopt.h>
#include <limits.h>

#include "cmd/command.h"
#include "lib/base/text.h"

enum {
	MAX_OPTIONS = 64,
	HELP_COLUMN = 30,
	/* getopt_long() reports a long option as this plus its index. */
	LONG_OPTION = UCHAR_MAX + 1,
};

size_t nr_options_given;

struct error *option_set_flag(const struct option_spec *option, const char *arg __maybe_unused)
{
	*(bool *)option->value = true;
	return NULL;
}

struct error *option_clear_flag(const struct option_spec *option, const char *arg __maybe_unused)
{
	*(bool *)option->value = false;
	return NULL;
}

struct error *option_set_string(const struct option_spec *option, const char *arg)
{
	*(const char **)option->value = arg ?: "";
	return NULL;
}

struct error *option_set_u64(const struct option_spec *option, const char *arg)
{
	if (!text_to_u64(arg, option->value))
		return error_new(ERROR_USAGE, "--%s takes a whole number, not '%s'",
				 option->long_name, arg);
	return NULL;
}

struct error *option_set_percent(const struct option_spec *option, const char *arg)
{
	if (!text_to_percent(arg, option->value))
		return error_new(ERROR_USAGE, "--%s takes a number from 0 to 100, not '%s'",
				 option->long_name, arg);
	return NULL;
}

struct error *option_set_verbosity(const struct option_spec *option, const char *arg __maybe_unused)
{
	verbosity = option->short_name == 'q' ? -1 : 1;
	return NULL;
}

static void print_help(const struct usage *usage)
{
	printf("usage: %s\n\n", usage->synopsis);
	for (const struct option_spec *option = usage->options; option->set; option++) {
		int width;

		if (!option->help)
			continue;
		width = option->short_name ? printf("  -%c, ", option->short_name) :
					     printf("      ");
		width += printf("--%s", option->long_name);
		if (option->arg_name)
			width += printf(option->arg_optional ? "[=%s]" : " %s", option->arg_name);
		if (width > HELP_COLUMN - 2) {
			putchar('\n');
			width = 0;
		}
		printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
	}
}

static void getopt_tables(const struct usage *usage, char *shorts, struct option *longs)
{
	int index = 0;

	shorts = stpcpy(shorts, usage->operands_are_command ? "+:h" : ":h");
	for (const struct option_spec *option = usage->options; option->set; option++, index++) {
		int has_arg = !option->arg_name	   ? no_argument :
			      option->arg_optional ? optional_argument :
						     required_argument;

		*longs++ = (struct option){ option->long_name, has_arg, NULL, LONG_OPTION + index };
		if (option->short_name)
			shorts += sprintf(shorts, "%c%.*s", option->short_name, has_arg, "::");
	}
	*longs = (struct option){ "help", no_argument, NULL, 'h' };
}

static struct error *apply_option(const struct usage *usage, int key, char **argv)
{
	const struct option_spec *option = usage->options;
	const char *typed = argv[optind - 1];

	if (key == ':')
		return error_new(ERROR_USAGE, "option '%s' needs a value", typed);
	if (key == '?' && optopt >= LONG_OPTION)
		return error_new(ERROR_USAGE, "option '--%s' takes no value",
				 option[optopt - LONG_OPTION].long_name);
	if (key == '?' && optopt)
		return error_new(ERROR_USAGE, "unknown option '-%c'; see 'xperf %s --help'", optopt,
				 argv[0]);
	if (key == '?')
		return error_new(ERROR_USAGE,
				 "unknown or ambiguous option '%s'; see 'xperf %s --help'", typed,
				 argv[0]);

	if (key >= LONG_OPTION)
		option += key - LONG_OPTION;
	else
		while (option->short_name != key)
			option++;
	return option->set(option, optarg);
}

char **parse_options(int argc, char **argv, const struct usage *usage)
{
	struct option longs[MAX_OPTIONS + 2] = {};
	char shorts[3 * MAX_OPTIONS + 4];
	struct error *err = NULL;
	int key;

	getopt_tables(usage, shorts, longs);
	while (!err && (key = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (key == 'h') {
			print_help(usage);
			exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
		}
		err = apply_option(usage, key, argv);
		nr_options_given++;
	}
	if (!err && !usage->operands_are_command && argc - optind > usage->max_operands)
		err = error_new(ERROR_USAGE, "unexpected argument '%s'; see 'xperf %s --help'",
				argv[optind + usage->max_operands], argv[0]);
	if (err)
		exit(exit_status(err));
	return argv + optind;
}
