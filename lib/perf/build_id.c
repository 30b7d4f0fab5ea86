#include "lib/perf/build_id.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/base/hash_map.h"

/* The ends of an ELF file have the sizes of all its parts, and a large one is slow to read. */
enum {
	DIGESTED_END = 64 << 10
};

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

static u64 digest_of(const u8 *head, const u8 *tail, size_t size)
{
	return XXH3_64bits_withSeed(tail, size, XXH3_64bits(head, size));
}

u64 file_stamp_digest(struct byte_span file)
{
	size_t size = min(file.size, (size_t)DIGESTED_END);

	return digest_of(file.data, file.data + file.size - size, size);
}

struct file_stamp file_stamp_of(int fd)
{
	__cleanup_free u8 *ends = malloc(2 * DIGESTED_END);
	struct stat status;
	ssize_t size;

	if (!ends || fstat(fd, &status))
		return (struct file_stamp){};
	size = min(status.st_size, (off_t)DIGESTED_END);
	if (pread(fd, ends, size, 0) != size ||
	    pread(fd, ends + size, size, status.st_size - size) != size)
		return (struct file_stamp){};
	return (struct file_stamp){ status.st_size, nanoseconds_of(status.st_mtim),
				    digest_of(ends, ends + size, size) };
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
