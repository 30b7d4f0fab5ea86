#include "lib/capture/recorder/build_id_notes.h"

#include <limits.h>
#include <sys/stat.h>

#include "lib/base/log.h"
#include "lib/base/proc.h"
#include "lib/base/regular_file.h"
#include "lib/capture/synthesize.h"
#include "lib/data/record_write.h"
#include "lib/perf/build_id.h"

#define KERNEL_NAME "[kernel.kallsyms]"

static void add_build_id(struct buffer *out, const struct build_id *id, const char *path, u16 mode)
{
	struct build_id_record record = { { RECORD_BUILD_ID, mode | BUILD_ID_HAS_SIZE, 0 },
					  .pid = -1,
					  .size = id->size };
	size_t start = out->size;

	if (!id->size)
		return;
	memcpy(record.id, id->bytes, id->size);
	buffer_add(out, &record, sizeof(record));
	buffer_add(out, path, strlen(path) + 1);
	record_end(out, start);
}

static void describe_kernel(const char *name, struct buffer *out)
{
	struct build_id id;
	char module[64];

	if (!strncmp(name, KERNEL_NAME, strlen(KERNEL_NAME))) {
		id = build_id_of_kernel();
		add_build_id(out, &id, KERNEL_NAME, PERF_RECORD_MISC_KERNEL);
	} else if (sscanf(name, "[%63[^]]", module) == 1) {
		id = build_id_of_module(module);
		add_build_id(out, &id, name, PERF_RECORD_MISC_KERNEL);
	}
}

/* It has no file, and every 64-bit process has the same one as the recorder. */
static void describe_vdso(struct buffer *out)
{
	struct byte_span image = vdso_of_host();
	struct build_id id;

	if (!image.size || image.size > NOTE_SIZE_MAX)
		return;
	id = build_id_of_image(image.data, image.size);
	add_build_id(out, &id, "[vdso]", PERF_RECORD_MISC_USER);
	record_add_note(out, NOTE_VDSO, image.data, image.size, NULL);
}

static bool is_mapped_file(int fd, const struct mmap2_body *map, bool by_build_id)
{
	struct build_id id;
	struct stat status;

	/* Overlay file systems report another device than the one mapped, but the same inode. */
	if (!by_build_id)
		return !fstat(fd, &status) && status.st_ino == map->inode;
	id = build_id_of_file(fd);
	return id.size == map->build_id_size && !memcmp(id.bytes, map->build_id, id.size);
}

static int open_if_mapped(const char *path, const struct mmap2_body *map, bool by_build_id)
{
	__cleanup_close int fd = -1;

	error_destroy(regular_file_open(path, &fd));
	return fd >= 0 && is_mapped_file(fd, map, by_build_id) ? take_fd(&fd) : -1;
}

/* For a file that is deleted, or in another mount namespace. */
static int open_through_process(const char *name, const struct mmap2_body *map, bool by_build_id)
{
	char path[PATH_MAX + 32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/root%s", map->pid, name);
	fd = open_if_mapped(path, map, by_build_id);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/exe", map->pid);
	fd = open_if_mapped(path, map, by_build_id);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%lx-%lx", map->pid, map->start,
		 map->start + map->size);
	return open_if_mapped(path, map, by_build_id);
}

static void add_stamp(struct buffer *out, int fd, const char *name)
{
	struct note_file_stamp stamp = {};
	struct stat status;

	/* The stamp of a file that has already gone matches none. */
	if (fd >= 0 && !fstat(fd, &status)) {
		stamp.size = status.st_size;
		stamp.mtime = status.st_mtim.tv_sec * NSEC_PER_SEC + status.st_mtim.tv_nsec;
	}
	record_add_note(out, NOTE_FILE_STAMP, &stamp, sizeof(stamp), name);
}

static void describe_file(const char *name, const struct mmap2_body *map, bool by_build_id,
			  struct buffer *out)
{
	__cleanup_close int fd = open_if_mapped(name, map, by_build_id);
	bool is_findable = fd >= 0;
	struct build_id id = {};

	if (!is_findable)
		fd = open_through_process(name, map, by_build_id);
	if (by_build_id) {
		id.size = min(map->build_id_size, BUILD_ID_MAX);
		memcpy(id.bytes, map->build_id, id.size);
	} else if (fd >= 0) {
		id = build_id_of_file(fd);
	}
	if (!id.size) {
		add_stamp(out, fd, name);
		return;
	}
	add_build_id(out, &id, name, PERF_RECORD_MISC_USER);
	if (!is_findable && fd >= 0)
		log_error(LOG_LEVEL_VERBOSE, build_id_cache_add(&id, name, fd));
}

static bool first_sight(struct seen_files *seen, u64 key)
{
	bool *was_seen = seen_files_get(seen, key);

	if (!was_seen || *was_seen)
		return false;
	*was_seen = true;
	return true;
}

void build_id_notes_add(struct seen_files *seen, const struct record_header *record,
			struct buffer *out)
{
	const struct mmap2_body *map = (const void *)(record + 1);
	const char *name = (const char *)(map + 1);

	if (record->type == PERF_RECORD_MMAP) {
		describe_kernel((const char *)&map->major, out);
	} else if (!strcmp(name, "[vdso]")) {
		if (map->start > UINT32_MAX && first_sight(seen, 0))
			describe_vdso(out);
	} else if (name[0] == '/' && name[1] != '/' && strncmp(name, "/memfd:xperf-", 13)) {
		u64 identity = hash_bytes(&map->major, offsetof(struct mmap2_body, prot) -
							       offsetof(struct mmap2_body, major));

		if (first_sight(seen, hash_combine(hash_string(name), identity)))
			describe_file(name, map, record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID,
				      out);
	}
}
