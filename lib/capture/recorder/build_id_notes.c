#include "lib/capture/recorder/build_id_notes.h"

#include <limits.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/proc.h"
#include "lib/base/regular_file.h"
#include "lib/capture/capture.h"
#include "lib/data/record_write.h"
#include "lib/perf/build_id_cache.h"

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

static int open_if_same(const struct seen_file *file, const char *path)
{
	__cleanup_close int fd = -1;
	struct build_id id;
	struct stat status;

	error_destroy(regular_file_open(path, &fd));
	if (fd < 0)
		return -1;
	/* Overlay file systems report another device than the one mapped, but the same inode. */
	if (!file->is_known_by_id)
		return !fstat(fd, &status) && status.st_ino == file->inode ? take_fd(&fd) : -1;
	id = build_id_of_file(fd);
	return build_ids_equal(&id, &file->id) ? take_fd(&fd) : -1;
}

int seen_file_open(const struct seen_file *file, pid_t pid, u64 start, u64 end)
{
	int fd = open_if_same(file, file->name);
	char path[PATH_MAX + 32];

	if (fd >= 0)
		return fd;
	/* It is deleted, or in another mount namespace. */
	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, file->name);
	fd = open_if_same(file, path);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	fd = open_if_same(file, path);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%lx-%lx", pid, start, end);
	return open_if_same(file, path);
}

/* cp -p leaves the time of modification as it was, and deleting changes the other. */
static u64 time_of_change(const struct stat *status)
{
	return nanoseconds_of(status->st_nlink ? status->st_ctim : status->st_mtim);
}

/* Of a file that has already gone, nothing becomes known. */
static void read_identity(struct seen_file *file, const struct mmap2_body *map)
{
	__cleanup_close int fd = seen_file_open(file, map->pid, map->start, map->start + map->size);
	struct stat status;

	if (fd < 0)
		return;
	file->id = build_id_of_file(fd);
	if (!file->id.size)
		file->stamp = file_stamp_of(fd);
	if (!fstat(fd, &status))
		file->changed = time_of_change(&status);
}

/* cp leaves the inode as it is, and a linker often gets the same number again. */
static bool was_overwritten(const struct seen_file *file)
{
	struct stat status;

	return !file->is_known_by_id && !stat(file->name, &status) &&
	       status.st_ino == file->inode && time_of_change(&status) != file->changed;
}

static struct seen_file *describe_file(const char *name, const struct mmap2_body *map,
				       bool by_build_id, struct buffer *out)
{
	struct seen_file *file = calloc(1, sizeof(*file) + strlen(name) + 1);

	out->failed |= !file;
	if (!file)
		return NULL;
	memcpy(file->name, name, strlen(name) + 1);
	file->is_known_by_id = by_build_id;
	if (by_build_id) {
		file->id = build_id_of_bytes(map->build_id, map->build_id_size);
	} else {
		file->inode = map->inode;
		read_identity(file, map);
	}
	add_build_id(out, &file->id, name, PERF_RECORD_MISC_USER);
	file->has_own_id = file->id.size;
	if (!file->has_own_id)
		file->id = build_id_of_stamp(&file->stamp);
	return file;
}

static struct seen_file *find_file(struct seen_files *seen, const char *name,
				   const struct mmap2_body *map, bool by_build_id,
				   struct buffer *out)
{
	u64 identity = hash_bytes(&map->major, offsetof(struct mmap2_body, prot) -
						       offsetof(struct mmap2_body, major));
	struct seen_file **known = seen_files_get(seen, hash_combine(hash_string(name), identity));
	struct seen_file *file;

	if (!known)
		return NULL;
	if (*known && !was_overwritten(*known))
		return *known;
	file = describe_file(name, map, by_build_id, out);
	if (file) {
		file->overwritten = *known;
		*known = file;
	}
	return file;
}

struct seen_file *build_id_notes_add(struct seen_files *seen, const struct record_header *record,
				     struct buffer *out)
{
	const struct mmap2_body *map = (const void *)(record + 1);
	const char *name = (const char *)(map + 1);

	if (record->type == PERF_RECORD_MMAP) {
		describe_kernel((const char *)&map->major, out);
	} else if (!strcmp(name, "[vdso]")) {
		if (map->start > UINT32_MAX && !seen_files_find(seen, 0) && seen_files_get(seen, 0))
			describe_vdso(out);
	} else if (name[0] == '/' && name[1] != '/' && strncmp(name, "/memfd:xperf-", 13)) {
		return find_file(seen, name, map, record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID,
				 out);
	}
	return NULL;
}

/* A file server's clock may be ahead, so a time in the future says nothing. */
static bool has_changed_since(const struct seen_file *file, u64 time)
{
	u64 age = clock_read(CLOCK_REALTIME) - file->changed;

	return time && age < clock_now() - time;
}

bool seen_file_describe_mapping(const struct seen_file *file, const struct record_header *record,
				struct buffer *out)
{
	const struct record_trailer *trailer = record_trailer(record);
	bool is_same = !has_changed_since(file, trailer->time);
	size_t start = out->size;

	buffer_add(out, record, (const u8 *)trailer - (const u8 *)record);
	if (!file->is_known_by_id) {
		buffer_add_string(out, NOTE_MAGIC);
		if (is_same && file->has_own_id)
			item_add(out, MAP_BUILD_ID, file->id.bytes, file->id.size);
		else
			item_add(out, MAP_STAMP, is_same ? &file->stamp : &(struct file_stamp){},
				 sizeof(file->stamp));
	}
	buffer_add(out, trailer, sizeof(*trailer));
	record_end(out, start);
	return is_same;
}

void seen_files_free(struct seen_files *seen)
{
	hash_map_for_each(entry, seen) {
		for (struct seen_file *file = entry->value, *next; file; file = next) {
			next = file->overwritten;
			free(file);
		}
	}
	seen_files_deinit(seen);
}
