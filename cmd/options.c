#include "cmd/options.h"

#include <getopt.h>
#include <limits.h>

#include "cmd/abbreviations.h"
#include "cmd/command.h"
#include "cmd/perf_habits.h"
#include "lib/base/text.h"

enum {
	HELP_COLUMN = 30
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

struct error *option_choose(const struct option_spec *option, const char *arg, const char *no,
			    const char *yes)
{
	if (strcasecmp(arg, no) && strcasecmp(arg, yes))
		return error_new(ERROR_USAGE, "--%s takes %s or %s, not '%s'", option->long_name,
				 yes, no, arg);
	*(bool *)option->value = !strcasecmp(arg, yes);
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

static __attribute__((noreturn)) void exit_with_help(const struct usage *usage)
{
	print_help(usage);
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* To getopt(), a long option is the value of the short option '-'. */
static void getopt_letters(const struct usage *usage, char *letters)
{
	letters = stpcpy(letters, usage->operands_are_command ? "+:h-:" : ":h-:");
	for (const struct option_spec *option = usage->options; option->set; option++) {
		if (option->short_name)
			letters += sprintf(letters, "%c%.*s", option->short_name,
					   !!option->arg_name + option->arg_optional, "::");
	}
}

static const struct option_spec *find_long(const struct usage *usage, const char *name)
{
	for (const struct option_spec *option = usage->options; option->set; option++) {
		if (!strcmp(option->long_name, name))
			return option;
	}
	return NULL;
}

/* How many options start with @name, counting only those of the first release if @released_in. */
static size_t count_expansions(const struct usage *usage, const char *name, const char *released_in,
			       const struct option_spec **ret)
{
	size_t nr = text_starts_with("help", name);

	*ret = NULL;
	for (const struct option_spec *option = usage->options; option->set; option++) {
		if (text_starts_with(option->long_name, name) &&
		    (!released_in || option_is_released(released_in, option->long_name))) {
			*ret = option;
			nr++;
		}
	}
	return nr;
}

static struct error *follow_habit(const struct habit *habit, const char *command, const char *typed)
{
	if (!habit->nearest)
		return NULL;
	return error_new(ERROR_USAGE, "'%s %s' is perf's, and not in xperf; %s", command, typed,
			 habit->nearest);
}

/* Answers @typed, which is none of the command's options. perf has --no-X for each --X. */
static struct error *meet_stranger(const struct usage *usage, const char *command,
				   const char *typed, bool is_ambiguous)
{
	const struct habit *habit = habit_find(command, typed, false);
	char opposite[NAME_MAX];

	if (!habit && !is_ambiguous)
		habit = habit_find(command, typed, true);
	if (habit)
		return follow_habit(habit, command, typed);
	if (typed[1] != '-')
		return error_new(ERROR_USAGE, "unknown option '%s'; see 'xperf %s --help'", typed,
				 command);

	if (text_starts_with(typed, "--no-"))
		snprintf(opposite, sizeof(opposite), "--%s", typed + strlen("--no-"));
	else
		snprintf(opposite, sizeof(opposite), "--no-%s", typed + strlen("--"));
	if (find_long(usage, opposite + 2) || habit_find(command, opposite, false))
		return error_new(ERROR_USAGE,
				 "'%s %s' is not in xperf; leave it out, and %s as well", command,
				 typed, opposite);
	return error_new(ERROR_USAGE, "unknown or ambiguous option '%s'; see 'xperf %s --help'",
			 typed, command);
}

/* @word is "--NAME" or "--NAME=VALUE", where NAME may be abbreviated. */
static struct error *apply_long(const struct usage *usage, char **argv, const char *word)
{
	__cleanup_free char *typed = strndup(word, strcspn(word, "="));
	const struct option_spec *option;
	const char *name, *arg;

	if (!typed)
		return &error_no_memory;
	name = typed + strlen("--");
	arg = word[strlen(typed)] ? word + strlen(typed) + 1 : NULL;
	option = find_long(usage, name);
	if (!option && count_expansions(usage, name, argv[0], &option) != 1) {
		size_t nr = count_expansions(usage, name, NULL, &option);

		if (nr != 1 || habit_find(argv[0], typed, false)) {
			TRY(meet_stranger(usage, argv[0], typed, nr > 1));
			return arg ? error_new(ERROR_USAGE, "option '%s' takes no value", typed) :
				     NULL;
		}
	}
	if (!option)
		exit_with_help(usage);
	if (arg && !option->arg_name)
		return error_new(ERROR_USAGE, "option '--%s' takes no value", option->long_name);
	if (!arg && option->arg_name && !option->arg_optional) {
		if (!argv[optind])
			return error_new(ERROR_USAGE, "option '--%s' needs a value",
					 option->long_name);
		arg = argv[optind++];
	}
	return option->set(option, arg);
}

static struct error *apply_option(const struct usage *usage, int key, char **argv)
{
	const struct option_spec *option = usage->options;
	const char *word = argv[optind - 1];

	if (key == 'h')
		exit_with_help(usage);
	if (key == '-' && optarg == word + strlen("--"))
		return apply_long(usage, argv, word);
	if (key == '-' || (key == ':' && optopt == '-'))
		return error_new(ERROR_USAGE, "unknown option '--'; see 'xperf %s --help'",
				 argv[0]);
	if (key == ':')
		return error_new(ERROR_USAGE, "option '%s' needs a value", word);
	if (key == '?')
		return meet_stranger(usage, argv[0], (char[]){ '-', optopt, '\0' }, true);
	while (option->short_name != key)
		option++;
	return option->set(option, optarg);
}

char **parse_options(int argc, char **argv, const struct usage *usage)
{
	char letters[3 * CHAR_MAX];
	struct error *err = NULL;
	int key;

	getopt_letters(usage, letters);
	while (!err && (key = getopt(argc, argv, letters)) != -1) {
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
