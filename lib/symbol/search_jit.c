#include <errno.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/symbol/archived.h"
#include "lib/symbol/search.h"

/* What a live process calls itself in its own pid namespace; else @pid. */
static int innermost_pid(s32 pid)
{
	__cleanup_buffer struct buffer status = {};
	const char *line;

	error_destroy(file_read(&status, "/proc/%d/status", pid));
	line = strstr(buffer_string(&status), "\nNSpid:\t");
	if (!line)
		return pid;
	return strtol(memrchr(line, '\t', strchrnul(line + 1, '\n') - line), NULL, 10);
}

/* True if the file was read. One that is not there, or not ours to see, is no problem. */
static bool is_read(struct binary *binary, struct error *err)
{
	if (err && (err->errnum == ENOENT || err->errnum == EACCES)) {
		log_error(LOG_LEVEL_VERBOSE, err);
		return false;
	}
	return !binary_failed(binary, err);
}

static void read_jitdump(struct binary *binary)
{
	const char *symfs = binary->context->options.symfs, *path = binary->file;
	struct mapped_file *dump = &binary->jitdump;
	struct error *err;

	if (!is_read(binary, regular_file_map(dump, JIT_MAX_FILE_SIZE, "%s%s", symfs, path)) &&
	    !is_read(binary, regular_file_map(dump, JIT_MAX_FILE_SIZE, "/proc/%d/root%s",
					      binary->pid, path)) &&
	    !is_read(binary, regular_file_map(dump, JIT_MAX_FILE_SIZE, "%s", basename(path))))
		return;
	err = jit_code_add_jitdump(&binary->jit, dump->bytes);
	if (err)
		binary_failed(binary, error_wrap(err, "cannot read all of '%s'", path));
}

static void read_perf_map(struct binary *binary)
{
	const char *symfs = binary->context->options.symfs, *path = binary->dso.path;
	struct mapped_file *map = &binary->perf_map;
	struct error *err;

	if (!is_read(binary, regular_file_map(map, JIT_MAX_FILE_SIZE, "%s%s", symfs, path)) &&
	    !is_read(binary,
		     regular_file_map(map, JIT_MAX_FILE_SIZE, "/proc/%d/root/tmp/perf-%d.map",
				      binary->pid, innermost_pid(binary->pid))))
		return;
	err = jit_code_add_perf_map(&binary->jit, map->bytes);
	if (err)
		binary_failed(binary, error_wrap(err, "cannot read all of '%s'", path));
}

void search_jit_code(struct binary *binary)
{
	/* Where an archive is read, a process of the same id may have left a file. */
	if (binary->archive) {
		if (!archived_functions(binary, ROLE_JITDUMP))
			archived_functions(binary, ROLE_PERF_MAP);
	} else {
		if (binary->file)
			read_jitdump(binary);
		if (!binary->jit.functions.nr)
			read_perf_map(binary);
	}
	if (binary_failed(binary, jit_code_finish(&binary->jit)))
		jit_code_deinit(&binary->jit);
}
