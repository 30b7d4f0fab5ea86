#include "lib/symbol/unwind_index.h"

#include <dwarf.h>

#include "lib/base/cursor.h"

/* Both are relative to .eh_frame_hdr. */
struct index_row {
	s32 start;
	s32 entry;
} __packed;

struct index_rows {
	const struct index_row *items;
	size_t nr;
};

static struct cursor bytes_from(const struct elf_file *file, u64 address)
{
	struct byte_span bytes = elf_file_bytes_from(file, address);

	return cursor_over(bytes.data ?: (const u8 *)"", bytes.size);
}

static struct index_rows index_rows_of(const struct elf_file *file)
{
	static const u8 usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct cursor header = bytes_from(file, file->eh_frame_hdr);
	const void *encodings = cursor_bytes(&header, sizeof(usual) + sizeof(u32));
	struct index_rows rows = { .nr = cursor_u32(&header) };

	rows.items = cursor_array(&header, rows.nr, sizeof(*rows.items));
	if (header.overrun || memcmp(encodings, usual, sizeof(usual)))
		rows.nr = 0;
	return rows;
}

/* After an entry's length and CIE come its start, relative to itself, and its size. */
static struct range extent_of_entry(const struct elf_file *file, u64 entry)
{
	u64 field = entry + 2 * sizeof(u32);
	struct cursor bytes = bytes_from(file, field);
	u64 start = field + (s32)cursor_u32(&bytes);

	return (struct range){ .start = start, .end = start + cursor_u32(&bytes) };
}

/* Empty if the entry has another encoding. */
static struct range extent_of_row(const struct elf_file *file, const struct index_row *row)
{
	struct range extent = extent_of_entry(file, file->eh_frame_hdr + row->entry);

	return extent.start == file->eh_frame_hdr + row->start ? extent : (struct range){};
}

bool unwind_index_find(const struct elf_file *file, u64 address, u64 *ret_start, u64 *ret_end)
{
	struct index_rows rows = index_rows_of(file);
	size_t low = 0, high = rows.nr;
	struct range extent;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (file->eh_frame_hdr + rows.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	extent = extent_of_row(file, &rows.items[low - 1]);
	*ret_start = extent.start;
	*ret_end = extent.end;
	return address < extent.end;
}

static struct error *add_if_code(const struct elf_file *file, struct range extent,
				 struct ranges *ranges)
{
	const GElf_Phdr *segment = elf_file_segment_at_address(file, extent.start);

	if (!segment || !(segment->p_flags & PF_X) || extent.end <= extent.start ||
	    extent.end - segment->p_vaddr > segment->p_filesz)
		return NULL;
	return ranges_add(ranges, extent.start, extent.end, 0);
}

static struct error *list_by_walking(const struct elf_file *file, struct ranges *ranges)
{
	GElf_Shdr section = elf_file_section(file, ".eh_frame").header;

	for (u64 at = 0; at < section.sh_size;) {
		struct cursor entry = bytes_from(file, section.sh_addr + at);
		u32 length = cursor_u32(&entry), cie = cursor_u32(&entry);

		if (!length)
			break;
		if (cie)
			TRY(add_if_code(file, extent_of_entry(file, section.sh_addr + at), ranges));
		at += sizeof(length) + length;
	}
	return NULL;
}

struct error *unwind_index_list(const struct elf_file *file, struct ranges *ranges)
{
	struct index_rows rows = index_rows_of(file);

	if (!rows.nr)
		return list_by_walking(file, ranges);
	for (size_t i = 0; i < rows.nr; i++)
		TRY(add_if_code(file, extent_of_row(file, &rows.items[i]), ranges));
	return NULL;
}
