#include "lib/symbol/archived.h"

#include <inttypes.h>

#include "lib/base/intern.h"
#include "lib/base/log.h"
#include "lib/symbol/debug_info.h"
#include "lib/symbol/machine_private.h"
#include "lib/symbol/text_cursor.h"

#define SOURCE_KEY "source %s"

/* An inode counts only where the recording has nothing better. */
static const char *key_of(struct buffer *key, const struct binary *binary, const char *role)
{
	struct build_id id = identity_cache_id(&binary->identity);
	const char *path = binary->file ?: binary->dso.path;

	key->size = 0;
	if (id.size)
		buffer_printf(key, "%s %s %s", role, build_id_text(&id).hex, path);
	else
		buffer_printf(key, "%s %" PRIu64 " %s", role, binary->identity.inode.number, path);
	return buffer_string(key);
}

u64 archived_size(const struct bundle *archive, const struct binary *binary)
{
	__cleanup_buffer struct buffer key = {};
	u64 size = bundle_extracted_size(archive, key_of(&key, binary, ROLE_ELF));

	return size + bundle_extracted_size(archive, key_of(&key, binary, ROLE_DEBUG));
}

static bool extract(struct binary *binary, const char *role, struct buffer *out)
{
	__cleanup_buffer struct buffer key = {};

	if (binary->archive)
		binary_failed(binary,
			      bundle_extract(binary->archive, key_of(&key, binary, role), out));
	return out->size;
}

bool archived_elf(struct binary *binary, const char *role, struct elf_file **ret)
{
	__cleanup_buffer struct buffer image = {};

	return extract(binary, role, &image) &&
	       !binary_failed(binary, elf_file_adopt(take(image.data), image.size, ret));
}

bool archived_functions(struct binary *binary, const char *role)
{
	struct buffer *text = &binary->extracted;
	struct byte_span bytes;
	struct error *err;

	if (text->size || !extract(binary, role, text))
		return false;
	bytes = (struct byte_span){ (const u8 *)text->data, text->size };
	err = strcmp(role, ROLE_JITDUMP) ? jit_code_add_perf_map(&binary->jit, bytes) :
					   jit_code_add_jitdump(&binary->jit, bytes);
	if (err)
		binary_failed(binary, error_wrap(err, "cannot read all of the archived %s of '%s'",
						 role, binary->dso.name));
	return true;
}

/* Fills the empty lines of @text from @more. */
static void overlay_lines(struct buffer *text, const struct buffer *more)
{
	__cleanup_buffer struct buffer old = *text;
	struct cursor a = cursor_over(buffer_string(&old), old.size);
	struct cursor b = cursor_over(more->data, more->size);

	*text = (struct buffer){ .failed = old.failed };
	while (cursor_left(&a) || cursor_left(&b)) {
		struct cursor line = cursor_line(&a), other = cursor_line(&b);

		line = cursor_left(&line) ? line : other;
		buffer_add(text, line.at, cursor_left(&line));
		buffer_add_char(text, '\n');
	}
}

/* Each archive has only the lines that its own recording needs. */
bool archived_source(const struct binary *binary, const char *path, struct buffer *ret)
{
	__cleanup_buffer struct buffer key = {}, excerpt = {};
	bool is_found = false;

	buffer_printf(&key, SOURCE_KEY, path);
	vector_for_each(archive, &binary->context->store->archives) {
		if (!binary->archive || !bundle_find(*archive, buffer_string(&key)) ||
		    (*archive != binary->archive && !archived_size(*archive, binary)))
			continue;
		is_found = true;
		excerpt.size = 0;
		log_error(LOG_LEVEL_WARNING, bundle_extract(*archive, key.data, &excerpt));
		if (excerpt.size)
			overlay_lines(ret, &excerpt);
	}
	return is_found;
}

struct error *archive_source(struct bundle_writer *writer, const char *path, struct byte_span text)
{
	__cleanup_buffer struct buffer key = {};

	buffer_printf(&key, SOURCE_KEY, path);
	return buffer_error(&key) ?: bundle_add_compressed(writer, buffer_string(&key), text);
}

struct packing {
	struct bundle_writer *writer;
	struct intern_table keys;
	struct buffer key;
};

static void packing_deinit(struct packing *packing)
{
	intern_table_deinit(&packing->keys);
	buffer_deinit(&packing->key);
}

static struct error *pack(struct packing *packing, const struct binary *binary, const char *role,
			  struct byte_span bytes)
{
	const char *key = key_of(&packing->key, binary, role);
	size_t nr_before = packing->keys.nr;
	u32 id;

	if (!bytes.size)
		return NULL;
	TRY(buffer_error(&packing->key) ?: intern_string(&packing->keys, key, &id));
	return packing->keys.nr > nr_before ? bundle_add_compressed(packing->writer, key, bytes) :
					      NULL;
}

static struct byte_span bytes_of(const struct elf_file *file)
{
	return file ? file->bytes : (struct byte_span){};
}

/* All of kallsyms would be large, and tell more of the machine than the recording does. */
static struct error *pack_kernel_symbols(struct packing *packing, const struct binary *binary)
{
	__cleanup_buffer struct buffer text = {};

	hash_map_for_each(entry, &binary->named) {
		const struct symbol *symbol = entry->value;

		if (symbol)
			buffer_printf(&text, "%" PRIx64 " %" PRIx64 " %s\n", symbol->start,
				      symbol->end - symbol->start, symbol->name);
	}
	TRY(buffer_error(&text));
	return pack(packing, binary, ROLE_KERNEL_SYMBOLS,
		    (struct byte_span){ (const u8 *)text.data, text.size });
}

static struct error *pack_binary(struct packing *packing, const struct binary *binary)
{
	if (dso_in_kernel(&binary->dso))
		return pack_kernel_symbols(packing, binary);
	TRY(pack(packing, binary, ROLE_ELF, bytes_of(binary->elf)));
	TRY(pack(packing, binary, ROLE_DEBUG, bytes_of(binary->debug_file)));
	TRY(pack(packing, binary, ROLE_SHARED_DEBUG,
		 bytes_of(debug_info_shared_file(binary->debug_info))));
	if (binary->perf_map.bytes.size)
		return pack(packing, binary, ROLE_PERF_MAP, binary->perf_map.bytes);
	return pack(packing, binary, ROLE_JITDUMP, binary->jitdump.bytes);
}

struct error *machine_archive(const struct machine *machine, struct bundle_writer *writer)
{
	__cleanup(packing_deinit) struct packing packing = { .writer = writer };

	vector_for_each(binary, &machine->binaries.all)
		TRY(pack_binary(&packing, *binary));
	return NULL;
}
