#include "lib/analysis/explore/subject.h"

#include <sys/stat.h>

#include "lib/base/file_id.h"
#include "lib/base/file_watch.h"
#include "lib/data/rewrite.h"

struct error *subject_create(const struct session_options *options, struct subject **ret)
{
	*ret = calloc(1, sizeof(**ret));
	if (!*ret)
		return &error_no_memory;
	(*ret)->options = *options;
	return NULL;
}

void subject_destroy(struct subject *subject)
{
	if (!subject)
		return;
	profile_deinit(&subject->profile);
	vector_for_each(input, &subject->inputs) {
		file_watch_destroy(input->watch);
		close(input->fd);
	}
	vector_deinit(&subject->inputs);
	buffer_deinit(&subject->warnings);
	free(subject);
}

struct error *subject_hold(struct subject *subject, const char *path, int fd)
{
	struct error *err = vector_append(&subject->inputs, (struct held_input){ path, fd, NULL });

	if (err) {
		close(fd);
		return err;
	}
	return S_ISREG(file_id_of_fd(fd).mode) ?
		       file_watch_create(path, fd, true, &vector_last(&subject->inputs)->watch) :
		       NULL;
}

struct fd_path {
	char text[sizeof("/proc/self/fd/2147483647")];
};

static struct fd_path path_of_fd(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

struct error *subject_open(const struct held_input *input, struct session_options *options,
			   struct session **ret)
{
	options->name = input->path;
	/* Only its path leads to the files beside it. */
	if (file_ids_collide(file_id_of_path(input->path), file_id_of_fd(input->fd)))
		return session_open(input->path, options, ret);
	return session_open(path_of_fd(input->fd).text, options, ret);
}

u64 subject_duration(const struct subject *subject)
{
	u64 duration = 0;

	vector_for_each(input, &subject->profile.inputs)
		duration = max(duration, recording_duration(input->recording));
	return duration;
}

size_t subject_count_warnings(const struct subject *subject)
{
	size_t nr = 0;

	for (size_t at = 0; at < subject->warnings.size; at++)
		nr += subject->warnings.data[at] == '\n';
	return nr;
}

struct error *subject_save(const struct subject *subject, const char *path)
{
	__cleanup(output_file_deinit) struct output_file file = { .fd = -1 };
	__cleanup(reader_destroy_p) struct reader *reader = NULL;
	u64 size;

	TRY(output_file_open(&file, path));
	TRY(reader_open(path_of_fd(subject->inputs.items->fd).text, 0, &reader));
	TRY(recording_rewrite(reader, LAYOUT_FILE, DEFAULT_COMPRESSION_LEVEL, &file, &size));
	TRY(output_file_close(&file));
	return output_file_commit(&file);
}
