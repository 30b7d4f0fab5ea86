#include "lib/data/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "lib/base/file_id.h"
#include "lib/base/text.h"

s32 job_rank(void)
{
	/* An MPI launcher inside a Slurm step knows better than Slurm. */
	static const char *const variables[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
						 "SLURM_PROCID" };
	u64 rank;

	array_for_each(variable, variables) {
		if (text_to_u64(getenv(*variable) ?: "", &rank) && rank <= INT32_MAX)
			return rank;
	}
	return -1;
}

static struct error *expand_name(const char *pattern, char **ret)
{
	__cleanup_buffer struct buffer name = {};
	struct utsname host;

	uname(&host);
	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || !at[1] || !strchr("rhp%", at[1])) {
			buffer_add_char(&name, *at);
			continue;
		}
		switch (*++at) {
		case 'r':
			buffer_printf(&name, "%d", max(job_rank(), 0));
			break;
		case 'h':
			buffer_add_string(&name, host.nodename);
			break;
		case 'p':
			buffer_printf(&name, "%d", getpid());
			break;
		default:
			buffer_add_char(&name, '%');
		}
	}
	*ret = strdup(buffer_string(&name));
	return *ret ? buffer_error(&name) : &error_no_memory;
}

static struct error *unwritable(const struct output_file *file)
{
	return error_advise(error_system(errno, "cannot write '%s'", file->name),
			    "name another file with -o");
}

static struct error *open_standard_output(struct output_file *file)
{
	if (isatty(STDOUT_FILENO))
		return error_new(
			ERROR_USAGE,
			"'-o %s' would write a recording to the terminal; pipe or redirect it",
			file->name);
	file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	/* What the workload prints must stay out of the recording. */
	if (file->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return unwritable(file);
	return NULL;
}

struct error *output_file_reopen(struct output_file *file)
{
	const char *slash = strrchr(file->path, '/');
	__cleanup_free char *temporary = NULL;

	if (asprintf(&temporary, "%.*s.xperf-XXXXXX", slash ? (int)(slash + 1 - file->path) : 0,
		     file->path) < 0)
		return &error_no_memory;
	/* Registers hold whatever memcpy and AES last touched: this creates with mode 0600. */
	file->fd = mkostemp(temporary, O_CLOEXEC);
	if (file->fd < 0)
		return unwritable(file);
	file->temporary = take(temporary);
	return NULL;
}

static struct error *open_temporary(struct output_file *file)
{
	file->path = realpath(file->name, NULL) ?: strdup(file->name);
	return file->path ? output_file_reopen(file) : &error_no_memory;
}

struct error *output_file_open(struct output_file *file, const char *pattern)
{
	struct file_id standard_output = file_id_of_fd(STDOUT_FILENO), id;
	struct stat status;

	*file = (struct output_file){ .fd = -1 };
	if (!*pattern)
		return error_new(ERROR_USAGE, "the output's name is empty; give one after -o");
	TRY(expand_name(pattern, &file->name));
	id = strcmp(pattern, "-") ? file_id_of_path(file->name) : standard_output;
	if (file_ids_collide(id, file_id_of_fd(STDERR_FILENO)) && !S_ISCHR(id.mode))
		return error_new(
			ERROR_USAGE,
			"'-o %s' would mix the recording with standard error; send that elsewhere",
			file->name);
	if (!strcmp(pattern, "-") || file_ids_collide(id, standard_output))
		return open_standard_output(file);
	if (stat(file->name, &status))
		return errno == ENOENT ? open_temporary(file) : unwritable(file);
	if (S_ISREG(status.st_mode))
		return access(file->name, W_OK) ? unwritable(file) : open_temporary(file);
	file->fd = open(file->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return file->fd < 0 ? unwritable(file) : NULL;
}

struct error *output_file_commit(struct output_file *file)
{
	__cleanup_free char *old = NULL;
	struct stat status;

	if (!file->temporary)
		return NULL;
	if (asprintf(&old, "%s.old", file->path) < 0)
		return &error_no_memory;
	if (!stat(file->path, &status) && status.st_size && rename(file->path, old))
		return error_advise(
			error_system(errno, "cannot keep the previous recording as '%s'", old),
			"move it, or name another file with -o");
	if (rename(file->temporary, file->path))
		return unwritable(file);
	free(take(file->temporary));
	return NULL;
}

struct error *output_file_close(struct output_file *file)
{
	return close(take_fd(&file->fd)) ? error_system(errno, "cannot write '%s'", file->name) :
					   NULL;
}

void output_file_deinit(struct output_file *file)
{
	close_fd(&file->fd);
	if (file->temporary)
		unlink(file->temporary);
	free(take(file->temporary));
	free(take(file->path));
	free(take(file->name));
}
