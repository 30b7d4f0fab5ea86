/*
 * The compressed parts of an ELF file. libelf's elf_compress() would do for the
 * sections, but on Debian 12 it lacks zstd, and its zlib slows a reader by a sixth.
 */
#include <endian.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "lib/base/cursor.h"
#include "lib/symbol/elf_file.h"

/* Real debug sections shrink to a tenth at best. */
#define MAX_UNPACKED_SIZE (UINT64_C(4) << 30)
#define MAX_RATIO 64
#define RATIO_FREE_SIZE (UINT64_C(1) << 20)

enum {
	COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	XZ_MEMORY_LIMIT = 128 << 20,
};

struct packed_section {
	u32 method;
	u64 unpacked_size;
	struct cursor bytes;
};

static u64 unpacked_limit(u64 packed_size)
{
	return min(MAX_UNPACKED_SIZE, RATIO_FREE_SIZE + packed_size * MAX_RATIO);
}

static bool is_needed(const char *name)
{
	static const char *const needed[] = { "abbrev", "addr",	      "frame",	"info",
					      "line",	"line_str",   "ranges", "rnglists",
					      "str",	"str_offsets" };

	array_for_each(suffix, needed)
		if (!strcmp(name, *suffix))
			return true;
	return false;
}

static struct packed_section read_packing(const struct elf_file *file,
					  const struct elf_section *section, const Elf_Data *data)
{
	struct packed_section packed = { .bytes = cursor_over(data->d_buf, data->d_size) };
	GElf_Chdr header;

	if (!(section->header.sh_flags & SHF_COMPRESSED)) {
		/* The older kind: "ZLIB" and the size. */
		cursor_u32(&packed.bytes);
		packed.method = ELFCOMPRESS_ZLIB;
		packed.unpacked_size = be64toh(cursor_u64(&packed.bytes));
	} else if (gelf_getchdr(section->scn, &header)) {
		cursor_bytes(&packed.bytes, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
		packed.method = header.ch_type;
		packed.unpacked_size = header.ch_size;
	}
	return packed;
}

static bool decompress(const struct packed_section *packed, void *out)
{
	size_t size = cursor_left(&packed->bytes);
	struct libdeflate_decompressor *inflater;
	bool whole;

	if (packed->method == COMPRESSION_ZSTD)
		return ZSTD_decompress(out, packed->unpacked_size, packed->bytes.at, size) ==
		       packed->unpacked_size;
	inflater = packed->method == ELFCOMPRESS_ZLIB ? libdeflate_alloc_decompressor() : NULL;
	whole = inflater && !libdeflate_zlib_decompress(inflater, packed->bytes.at, size, out,
							packed->unpacked_size, NULL);
	libdeflate_free_decompressor(inflater);
	return whole;
}

/* Takes what it uses from *@budget. */
static struct error *unpack_section(struct elf_file *file, struct elf_section *section, u64 *budget)
{
	Elf_Data *data = elf_getdata(section->scn, NULL);
	__cleanup_free void *unpacked = NULL;
	struct packed_section packed;

	if (!data || !data->d_buf)
		return error_new(ERROR_FORMAT, "section %s is damaged", section->name);
	packed = read_packing(file, section, data);
	if (packed.unpacked_size > *budget)
		return error_new(ERROR_FORMAT,
				 "section %s at offset %" PRIu64 " would unpack to %" PRIu64
				 " bytes, which is past the limit",
				 section->name, section->header.sh_offset, packed.unpacked_size);
	*budget -= packed.unpacked_size;
	unpacked = malloc(packed.unpacked_size ?: 1);
	if (!unpacked)
		return &error_no_memory;
	if (!decompress(&packed, unpacked))
		return error_new(ERROR_FORMAT, "section %s at offset %" PRIu64 " does not unpack",
				 section->name, section->header.sh_offset);
	TRY(vector_append(&file->owned, unpacked));
	data->d_buf = take(unpacked);
	data->d_size = packed.unpacked_size;
	data->d_type = ELF_T_BYTE;
	/* Later versions of libdw, such as Debian 13's, read this one. */
	*elf_rawdata(section->scn, NULL) = *data;
	section->header.sh_size = packed.unpacked_size;
	section->header.sh_flags &= ~(u64)SHF_COMPRESSED;
	return NULL;
}

struct error *elf_file_unpack_dwarf(struct elf_file *file)
{
	u64 budget = unpacked_limit(file->bytes.size);
	struct elf_section section = {};

	while (elf_file_next_section(file, &section)) {
		const char *kind = strstr(section.name, "debug_");

		if (!kind || section.header.sh_type == SHT_NOBITS ||
		    !(section.header.sh_flags & SHF_COMPRESSED || section.name[1] == 'z'))
			continue;
		if (is_needed(kind + strlen("debug_")))
			TRY(unpack_section(file, &section, &budget));
		else
			section.header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section.scn, &section.header);
	}
	return NULL;
}

static struct error *decompress_xz(const Elf_Data *data, struct buffer *out)
{
	lzma_stream stream = { .next_in = data->d_buf, .avail_in = data->d_size };
	lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0);

	while (status == LZMA_OK && out->size < unpacked_limit(data->d_size)) {
		stream.next_out = (u8 *)buffer_reserve(out, data->d_size);
		if (!stream.next_out)
			break;
		stream.avail_out = data->d_size;
		status = lzma_code(&stream, LZMA_FINISH);
		out->size = stream.total_out;
	}
	lzma_end(&stream);
	if (status != LZMA_STREAM_END)
		return error_new(ERROR_FORMAT, "section .gnu_debugdata does not unpack");
	return NULL;
}

struct error *elf_file_open_minidebuginfo(const struct elf_file *file, struct elf_file **ret)
{
	Elf_Data *data = elf_getdata(elf_file_section(file, ".gnu_debugdata").scn, NULL);
	__cleanup_buffer struct buffer image = {};

	*ret = NULL;
	if (!data || !data->d_buf)
		return NULL;
	TRY(decompress_xz(data, &image));
	return elf_file_from_image((struct byte_span){ (u8 *)image.data, image.size }, ret);
}
