#include "cmd/reading.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <malloc.h>
#include <sys/stat.h>

#include "cmd/command.h"
#include "cmd/digest.h"
#include "cmd/progress.h"
#include "lib/analysis/profile/sort_key.h"
#include "lib/base/log.h"
#include "lib/session/symbol_survey.h"

void reading_deinit(struct reading *reading)
{
	vector_deinit(&reading->inputs);
	filter_deinit(&reading->session.filter);
	symbol_store_destroy(reading->session.store);
}

/* Chunks and text come and go by the megabyte; each trip to the kernel would fault them in anew. */
static void keep_freed_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, 2 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
	mallopt(M_TOP_PAD, 2 << 20);
}

static bool is_part_of(const char *directory, struct file_id file)
{
	DIR *entries = opendir(directory);
	char path[PATH_MAX];
	bool found = false;

	if (!entries)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(entries));) {
		snprintf(path, sizeof(path), "%s/%s", directory, entry->d_name);
		found = (!strcmp(entry->d_name, "data") ||
			 !fnmatch("data.+([0-9])", entry->d_name, FNM_EXTMATCH)) &&
			file_ids_collide(file_id_of_path(path), file);
	}
	closedir(entries);
	return found;
}

static struct error *check_output(const char *path, const char *what, struct file_id output)
{
	struct file_id input =
		strcmp(path, "-") ? file_id_of_path(path) : file_id_of_fd(STDIN_FILENO);

	/* Terminals and sockets have two directions. */
	if (!S_ISREG(output.mode) && !S_ISFIFO(output.mode))
		return NULL;
	if (!file_ids_collide(input, output) && !is_part_of(path, output))
		return NULL;
	return error_new(ERROR_USAGE,
			 "%s would overwrite the recording '%s'; write to another file", what,
			 path);
}

struct error *reading_check_output(const struct reading *reading, const char *what,
				   struct file_id output)
{
	vector_for_each(path, &reading->inputs)
		TRY(check_output(*path, what, output));
	if (reading->inputs.nr)
		return NULL;
	return check_output(access(DEFAULT_INPUT, F_OK) ? "-" : DEFAULT_INPUT, what, output);
}

/* "xperf report --html perf.data" is an easy slip. */
static struct error *check_not_a_recording(const char *option, const char *path)
{
	__cleanup_close int fd = -1;
	struct stat status;
	char magic[8];

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, magic, sizeof(magic)) != sizeof(magic) ||
	    memcmp(magic, PERF_MAGIC, sizeof(magic)))
		return NULL;
	return error_new(
		ERROR_USAGE,
		"%s would overwrite the recording '%s'; name that with -i, and a new file here",
		option, path);
}

struct error *reading_check_path(const struct reading *reading, const char *option,
				 const char *path, struct file_id *ret)
{
	if (strcmp(path, "-")) {
		TRY(check_not_a_recording(option, path));
		*ret = file_id_of_path(path);
	} else {
		*ret = file_id_of_fd(STDOUT_FILENO);
	}
	return reading_check_output(reading, option, *ret);
}

/* @path is the first input. */
static struct error *prepare_symbols(struct reading *reading, const char *path)
{
	struct error *err;

	TRY(symbol_store_create(&reading->symbols, &reading->session.store));
	/* What there is to say of the inputs is said when they are read in earnest. */
	log_set_handler(NULL);
	err = symbol_survey(reading->inputs.nr ? reading->inputs.items : &path,
			    reading->inputs.nr ?: 1, &reading->session);
	messages_init();
	return err;
}

struct error *reading_open(struct reading *reading, const char *path, struct session **ret)
{
	TRY(check_output(path, "standard output", file_id_of_fd(STDOUT_FILENO)));
	keep_freed_memory();
	if (progress_start())
		reading->session.progress = progress_update;
	if (!reading->session.store)
		TRY(prepare_symbols(reading, path));
	return session_open(path, &reading->session, ret);
}

struct error *reading_open_only(struct reading *reading, struct session **ret)
{
	struct stat status;

	if (reading->inputs.nr > 1)
		return error_new(ERROR_USAGE, "this command reads one recording, and -i names %zu",
				 reading->inputs.nr);
	if (reading->inputs.nr)
		return reading_open(reading, reading->inputs.items[0], ret);
	if (!access(DEFAULT_INPUT, F_OK))
		return reading_open(reading, DEFAULT_INPUT, ret);
	if (!fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode))
		return reading_open(reading, "-", ret);
	return error_new(ERROR_OTHER, "there is no '" DEFAULT_INPUT
				      "' here; run 'xperf record', or name a file with -i");
}

struct error *reading_conclude(const struct profile *profiles, size_t nr)
{
	struct error *err = NULL;

	for (size_t i = 0; i < nr; i++) {
		vector_for_each(input, &profiles[i].inputs) {
			digest_begin_input(input->recording->name);
			err = err ?: session_conclude(input->session);
		}
	}
	digest_print();
	return err;
}

void reading_warn_unless_stacks(const struct recording *recording)
{
	if (!recording_samples(recording, PERF_SAMPLE_CALLCHAIN))
		log_warning(
			"'%s' has no stacks for --python; record with -g, or see 'xperf report -s pyline'",
			recording->name);
}

struct error *option_add_input(const struct option_spec *option, const char *arg)
{
	struct reading *reading = option->value;

	return vector_append(&reading->inputs, arg);
}

static struct buffer typed_filters;

const char *reading_typed_filters(void)
{
	return typed_filters.size ? buffer_string(&typed_filters) : NULL;
}

/* @err is what parsing @arg gave. */
static struct error *note_filter(const struct option_spec *option, const char *arg,
				 struct error *err)
{
	buffer_printf(&typed_filters, " --%s ", option->long_name);
	buffer_add_printable(&typed_filters, arg);
	return err ? error_wrap(err, "--%s", option->long_name) : NULL;
}

struct error *option_add_names(const struct option_spec *option, const char *arg)
{
	return note_filter(option, arg, name_list_parse(option->value, arg));
}

struct error *option_add_symbols(const struct option_spec *option, const char *arg)
{
	return note_filter(option, arg, symbol_patterns_parse(option->value, arg));
}

struct error *option_add_ranges(const struct option_spec *option, const char *arg)
{
	return note_filter(option, arg, range_list_parse(option->value, arg));
}

struct error *option_add_time(const struct option_spec *option, const char *arg)
{
	return note_filter(option, arg, filter_parse_time(option->value, arg));
}

struct error *option_sort(const struct option_spec *option, const char *arg)
{
	return sort_order_parse(option->value, arg);
}

struct error *option_syntax(const struct option_spec *option, const char *arg)
{
	return option_choose(option, arg, "intel", "att");
}
