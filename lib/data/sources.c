#include "lib/data/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "lib/data/limits.h"

#define MEMBER_KEY "recording %zu"

enum {
	MEMBER_KEY_SIZE = sizeof(MEMBER_KEY) + 20
};

void sources_close(struct sources *sources)
{
	vector_for_each(source, sources) {
		file_watch_destroy(take(source->watch));
		stream_close(&source->stream);
	}
}

void sources_deinit(struct sources *sources)
{
	sources_close(sources);
	vector_for_each(source, sources) {
		error_destroy(source->stream.damage);
		free(source->path);
	}
	vector_deinit(sources);
	bundle_destroy(take(sources->archive));
}

/* Takes over @fd. */
static struct error *add_source(struct sources *sources, const char *path, int fd)
{
	struct source *source;
	struct error *err = vector_append(sources, (struct source){});

	if (err) {
		close(fd);
		return err;
	}
	source = vector_last(sources);
	source->path = strdup(path);
	TRY(input_init(&source->stream.input, source->path ?: "", fd));
	if (!source->path)
		return &error_no_memory;
	return source->stream.input.seekable ? file_watch_create(path, fd, true, &source->watch) :
					       NULL;
}

/* What lies in someone else's directory must not block, as a FIFO would. */
static struct error *add_from_directory(struct sources *sources, const char *directory,
					const char *name)
{
	__cleanup_buffer struct buffer path = {};
	struct stat status;
	int fd;

	buffer_printf(&path, "%s/%s", directory, name);
	TRY(buffer_error(&path));
	if (!stat(path.data, &status) && !S_ISREG(status.st_mode))
		return error_new(ERROR_FORMAT, "'%s' is not a regular file", path.data);
	fd = open(path.data, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return error_system(errno, "cannot open '%s'", path.data);
	return add_source(sources, path.data, fd);
}

static const struct file_part *find_member(const struct sources *sources, size_t index)
{
	char key[MEMBER_KEY_SIZE];

	snprintf(key, sizeof(key), MEMBER_KEY, index);
	return bundle_find(sources->archive, key);
}

static struct error *open_if_archive(struct sources *sources)
{
	struct input *input = &sources->items->stream.input;
	const size_t magic_size = strlen(BUNDLE_MAGIC);

	TRY(input_need(input, magic_size));
	if (window_size(&input->window) < magic_size ||
	    memcmp(input->window.at, BUNDLE_MAGIC, magic_size))
		return NULL;
	if (!input->seekable)
		TRY(input_spool(input));
	TRY(bundle_open(input->name, input->fd, &sources->archive));
	if (!find_member(sources, 0))
		return error_new(ERROR_FORMAT, "the archive '%s' is cut off before its recording",
				 input->name);
	sources->are_archived = true;
	input_narrow(input, *find_member(sources, 0));
	return NULL;
}

static struct error *add_members(struct sources *sources)
{
	for (const struct file_part *part;
	     sources->nr <= LIMIT_DATA_FILES && (part = find_member(sources, sources->nr));) {
		struct source *source;

		TRY(vector_append(sources, (struct source){ .stream.input.fd = -1 }));
		source = vector_last(sources);
		source->path = strdup(sources->items->path);
		if (!source->path)
			return &error_no_memory;
		TRY(input_clone(&sources->items->stream.input, &source->stream.input));
		input_narrow(&source->stream.input, *part);
	}
	return NULL;
}

struct error *sources_archive(const struct sources *sources, struct bundle_writer *writer)
{
	for (size_t i = 0; i < sources->nr; i++) {
		const struct input *input = &sources->items[i].stream.input;
		char key[MEMBER_KEY_SIZE];

		snprintf(key, sizeof(key), MEMBER_KEY, i);
		TRY(bundle_add_plain(
			writer, key, input->fd,
			(struct file_part){ input->base, input->size, input->modified }));
	}
	return NULL;
}

struct error *sources_add_main(struct sources *sources, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;
	int fd;

	if (is_stdin && isatty(STDIN_FILENO))
		return error_new(ERROR_USAGE, "standard input is a terminal; pipe a recording in");
	if (!is_stdin && !stat(path, &status) && S_ISDIR(status.st_mode)) {
		struct error *err = add_from_directory(sources, path, "data");

		return err ? error_wrap(err, "'%s' is a directory, but not a recording", path) :
			     NULL;
	}
	fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "cannot open '%s'", path);
	TRY(add_source(sources, is_stdin ? "standard input" : path, fd));
	return open_if_archive(sources);
}

static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");

	return !strncmp(entry->d_name, "data.", strlen("data.")) && *number &&
	       !number[strspn(number, "0123456789")];
}

struct error *sources_add_parts(struct sources *sources)
{
	__cleanup_free char *main_path = strdup(sources->items[0].path);
	__cleanup_free struct dirent **entries = NULL;
	struct error *err = NULL;
	const char *directory;
	int count;

	if (sources->are_archived)
		return add_members(sources);
	if (!main_path)
		return &error_no_memory;
	directory = dirname(main_path);
	count = scandir(directory, &entries, is_part, versionsort);
	if (count < 0)
		return error_system(errno, "cannot list '%s'", directory);
	if (count > LIMIT_DATA_FILES)
		err = error_new(ERROR_FORMAT, "'%s' has more data files than the limit of %d",
				directory, LIMIT_DATA_FILES);
	for (int i = 0; i < count; i++) {
		err = err ?: add_from_directory(sources, directory, entries[i]->d_name);
		free(entries[i]);
	}
	return err;
}
