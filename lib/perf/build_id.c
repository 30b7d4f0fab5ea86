#include "lib/perf/build_id.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"

struct build_id build_id_of_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = min(size, sizeof(id.bytes)) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_of_elf(Elf *elf)
{
	const void *bytes;
	ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return size > 0 ? build_id_of_bytes(bytes, size) : (struct build_id){};
}

static struct build_id build_id_then_end(Elf *elf)
{
	struct build_id id = build_id_of_elf(elf);

	elf_end(elf);
	return id;
}

struct build_id build_id_of_file(int fd)
{
	elf_version(EV_CURRENT);
	/* Not mapped: the workload may be cutting the file short right now. */
	return build_id_then_end(elf_begin(fd, ELF_C_READ, NULL));
}

struct build_id build_id_of_image(const void *image, size_t size)
{
	elf_version(EV_CURRENT);
	return build_id_then_end(elf_memory((char *)image, size));
}

/* Consumes @err, the result of reading @notes. */
static struct build_id build_id_of_notes(struct error *err, const struct buffer *notes)
{
	struct cursor cursor = cursor_over(notes->data ?: "", notes->size);

	error_destroy(err);
	while (cursor_left(&cursor)) {
		u64 name_size = cursor_u32(&cursor);
		u64 size = cursor_u32(&cursor);
		u32 type = cursor_u32(&cursor);
		const char *name = cursor_bytes(&cursor, ALIGN(name_size, 4));
		const void *bytes = cursor_bytes(&cursor, ALIGN(size, 4));

		if (!cursor.overrun && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof(ELF_NOTE_GNU) && !memcmp(name, ELF_NOTE_GNU, name_size))
			return build_id_of_bytes(bytes, size);
	}
	return (struct build_id){};
}

struct build_id build_id_of_kernel(void)
{
	__cleanup_buffer struct buffer notes = {};

	return build_id_of_notes(file_read(&notes, "/sys/kernel/notes"), &notes);
}

struct build_id build_id_of_module(const char *name)
{
	__cleanup_buffer struct buffer notes = {};

	if (strchr(name, '/'))
		return (struct build_id){};
	return build_id_of_notes(file_read(&notes, "/sys/module/%s/notes/.note.gnu.build-id", name),
				 &notes);
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text text = {};

	for (size_t i = 0; i < id->size; i++)
		sprintf(text.hex + 2 * i, "%02x", id->bytes[i]);
	return text;
}

void build_id_cache_dir(char ret[PATH_MAX])
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (chosen && *chosen)
		snprintf(ret, PATH_MAX, "%s", chosen);
	else if (home && *home)
		snprintf(ret, PATH_MAX, "%s/.debug", home);
	else
		*ret = '\0';
}

/* They are private, as the binary may be. */
static struct error *make_parents(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0700) && errno != EEXIST)
			return error_system(errno, "cannot create '%s'", path);
		*slash = '/';
	}
	return NULL;
}

/* Readers never see half a copy. */
static struct error *copy_file(int from, const char *path)
{
	__cleanup_buffer struct buffer temporary = {};
	__cleanup_close int to = -1;
	off_t offset = 0;
	ssize_t copied;
	int errnum;

	buffer_printf(&temporary, "%s.XXXXXX", path);
	buffer_string(&temporary);
	TRY(buffer_error(&temporary));
	TRY(make_parents(temporary.data));
	to = mkostemp(temporary.data, O_CLOEXEC);
	if (to < 0)
		return error_system(errno, "cannot create '%s'", path);
	do
		copied = TEMP_FAILURE_RETRY(sendfile(to, from, &offset, INT_MAX));
	while (copied > 0);
	if (!copied && !rename(temporary.data, path))
		return NULL;
	errnum = errno;
	unlink(temporary.data);
	return error_system(errnum, "cannot write '%s'", path);
}

/* perf's layout: PATH/ID/elf holds the binary, and .build-id/I/D links to its directory. */
struct error *build_id_cache_add(const struct build_id *id, const char *path, int fd)
{
	__cleanup_buffer struct buffer link = {}, target = {}, copy = {};
	struct build_id_text text = build_id_text(id);
	char cache[PATH_MAX];

	build_id_cache_dir(cache);
	if (!*cache)
		return error_new(ERROR_OTHER, "there is no build-id cache; set PERF_BUILDID_DIR");
	if (!id->size || *path != '/' || strstr(path, "/.."))
		return error_new(ERROR_OTHER,
				 "cannot cache '%s': it needs a build id and a full path", path);

	buffer_printf(&link, "%s/.build-id/%.2s/%s", cache, text.hex, text.hex + 2);
	buffer_printf(&copy, "%s/elf", buffer_string(&link));
	if (!access(buffer_string(&copy), R_OK))
		return NULL;
	copy.size = 0;
	buffer_printf(&copy, "%s%s/%s/elf", cache, path, text.hex);
	buffer_printf(&target, "../..%s/%s", path, text.hex);
	TRY(buffer_error(&link) ?: buffer_error(&copy) ?: buffer_error(&target));

	TRY(copy_file(fd, buffer_string(&copy)));
	TRY(make_parents(link.data));
	unlink(link.data);
	if (symlink(buffer_string(&target), link.data) && errno != EEXIST)
		return error_system(errno, "cannot create '%s'", link.data);
	return NULL;
}
