#include "lib/base/bundle.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "lib/base/arena.h"
#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/base/file_watch.h"
#include "lib/base/hash_map.h"

enum {
	BUNDLE_VERSION = 1,
	PLAIN_ALIGNMENT = 64 << 10, /* the largest page */
	COPY_SIZE = 1 << 20,
	/* Of an extracted member, as of a recording. */
	MAX_RATIO = 4096,
	FREE_SIZE = 64 << 20,
};

struct member_header {
	u64 key_size; /* with its NUL and any zeros after that */
	u64 size;
	u64 modified;
} __packed;

DEFINE_HASH_MAP(member_map, const char *, struct file_part, hash_string, strings_equal);

struct bundle {
	const char *name;
	struct byte_span bytes;
	struct file_watch *watch;
	struct member_map members;
	struct arena keys;
};

static struct error *list_members(struct bundle *bundle)
{
	struct cursor in = cursor_over(bundle->bytes.data, bundle->bytes.size);
	u64 version;

	cursor_bytes(&in, strlen(BUNDLE_MAGIC));
	version = cursor_u64(&in);
	if (version > BUNDLE_VERSION)
		return error_new(ERROR_FORMAT,
				 "'%s' is an archive of version %" PRIu64
				 "; it needs a later xperf",
				 bundle->name, version);
	while (cursor_left(&in)) {
		const struct member_header *header = cursor_bytes(&in, sizeof(*header));
		const char *key = header ? cursor_bytes(&in, header->key_size) : NULL;
		struct file_part *part;

		if (!key)
			break;
		key = arena_string(&bundle->keys, key, strnlen(key, header->key_size));
		part = key ? member_map_get(&bundle->members, key) : NULL;
		if (!part)
			return &error_no_memory;
		*part = (struct file_part){ in.at - bundle->bytes.data,
					    min(header->size, cursor_left(&in)), header->modified };
		cursor_bytes(&in, header->size);
	}
	return NULL;
}

struct error *bundle_open(const char *name, int fd, struct bundle **ret)
{
	__cleanup(bundle_destroy_p) struct bundle *bundle = calloc(1, sizeof(*bundle));
	struct stat status;
	void *bytes;

	if (!bundle || !(bundle->name = arena_string(&bundle->keys, name, strlen(name))))
		return &error_no_memory;
	TRY(file_watch_create(name, fd, false, &bundle->watch));
	bytes = fstat(fd, &status) ? MAP_FAILED :
				     mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_system(errno, "cannot read '%s'", name);
	bundle->bytes = (struct byte_span){ bytes, status.st_size };
	TRY(list_members(bundle));
	/* The pages around each header have come in with it, and there may be many bundles. */
	madvise(bytes, status.st_size, MADV_DONTNEED);
	*ret = take(bundle);
	return NULL;
}

void bundle_destroy(struct bundle *bundle)
{
	if (!bundle)
		return;
	file_watch_destroy(bundle->watch);
	if (bundle->bytes.size)
		munmap((void *)bundle->bytes.data, bundle->bytes.size);
	member_map_deinit(&bundle->members);
	arena_deinit(&bundle->keys);
	free(bundle);
}

const struct file_part *bundle_find(const struct bundle *bundle, const char *key)
{
	return member_map_find(&bundle->members, key);
}

u64 bundle_extracted_size(const struct bundle *bundle, const char *key)
{
	const struct file_part *part = bundle_find(bundle, key);

	return part ? ZSTD_getFrameContentSize(bundle->bytes.data + part->offset, part->size) : 0;
}

struct error *bundle_extract(const struct bundle *bundle, const char *key, struct buffer *out)
{
	const struct file_part *part = bundle_find(bundle, key);
	u64 size = bundle_extracted_size(bundle, key);

	if (!size)
		return NULL;
	if (size <= FREE_SIZE + MAX_RATIO * part->size) {
		char *room = buffer_reserve(out, size);

		if (!room)
			return &error_no_memory;
		if (ZSTD_decompress(room, size, bundle->bytes.data + part->offset, part->size) ==
		    size) {
			out->size += size;
			return NULL;
		}
	}
	return error_new(ERROR_FORMAT, "'%s' is damaged after offset %" PRIu64, bundle->name,
			 part->offset);
}

static struct error *write_bytes(struct bundle_writer *writer, const void *bytes, size_t size)
{
	int errnum = file_write_all(writer->fd, bytes, size);

	writer->size += size;
	return errnum ? error_system(errnum, "cannot write '%s'", writer->name) : NULL;
}

static struct error *write_header(struct bundle_writer *writer, const char *key,
				  struct file_part part, u64 alignment)
{
	__cleanup_buffer struct buffer out = {};
	u64 key_at;

	if (!writer->size) {
		buffer_add_string(&out, BUNDLE_MAGIC);
		buffer_add_u64(&out, BUNDLE_VERSION);
	}
	key_at = writer->size + out.size + sizeof(struct member_header);
	buffer_add(&out,
		   &(struct member_header){ ALIGN(key_at + strlen(key) + 1, alignment) - key_at,
					    part.size, part.modified },
		   sizeof(struct member_header));
	buffer_add(&out, key, strlen(key) + 1);
	buffer_add_repeated(&out, 0, -(writer->size + out.size) % alignment);
	return buffer_error(&out) ?: write_bytes(writer, out.data, out.size);
}

static void free_compressor(ZSTD_CCtx **zstd)
{
	ZSTD_freeCCtx(*zstd);
}

struct error *bundle_add_compressed(struct bundle_writer *writer, const char *key,
				    struct byte_span bytes)
{
	__cleanup(free_compressor) ZSTD_CCtx *zstd = ZSTD_createCCtx();
	size_t size = ZSTD_compressBound(bytes.size);
	__cleanup_free void *frame = malloc(size);

	if (!zstd || !frame)
		return &error_no_memory;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	size = ZSTD_compress2(zstd, frame, size, bytes.data, bytes.size);
	if (ZSTD_isError(size))
		return error_new(ERROR_OTHER, "cannot compress '%s': %s", writer->name,
				 ZSTD_getErrorName(size));
	TRY(write_header(writer, key, (struct file_part){ .size = size }, 1));
	return write_bytes(writer, frame, size);
}

struct error *bundle_add_plain(struct bundle_writer *writer, const char *key, int fd,
			       struct file_part part)
{
	__cleanup_free void *bytes = malloc(COPY_SIZE);

	if (!bytes)
		return &error_no_memory;
	TRY(write_header(writer, key, part, PLAIN_ALIGNMENT));
	for (u64 done = 0; done < part.size;) {
		ssize_t size =
			pread(fd, bytes, min(part.size - done, COPY_SIZE), part.offset + done);

		if (size <= 0)
			return error_system(size ? errno : ENODATA, "cannot copy '%s' to '%s'", key,
					    writer->name);
		TRY(write_bytes(writer, bytes, size));
		done += size;
	}
	return NULL;
}
