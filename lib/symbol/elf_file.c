#include "lib/symbol/elf_file.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

enum {
	MAX_SEGMENTS = 1024
};

static struct elf_file *elf_file_new(void)
{
	struct elf_file *file = calloc(1, sizeof(*file));

	elf_version(EV_CURRENT);
	if (file)
		file->fd = -1;
	return file;
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	file_watch_destroy(file->watch);
	elf_end(file->elf);
	close_fd(&file->fd);
	vector_for_each(bytes, &file->owned)
		free(*bytes);
	vector_deinit(&file->owned);
	vector_deinit(&file->segments);
	vector_deinit(&file->plts);
	free(file->path);
	free(file);
}

static struct error *find_plts(struct elf_file *file)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

	array_for_each(name, names) {
		struct elf_section section = elf_file_section(file, *name);

		if (section.scn)
			TRY(vector_append(&file->plts, section));
	}
	return NULL;
}

static struct error *read_headers(struct elf_file *file)
{
	GElf_Phdr segment;

	if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
		return error_new(ERROR_FORMAT, "'%s' is not an ELF file", file->path ?: "[image]");
	file->bytes.data = (const u8 *)elf_rawfile(file->elf, &file->bytes.size);
	file->id = build_id_of_elf(file->elf);
	file->abi = abi_of_binary(file->header.e_machine,
				  file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME)
			file->eh_frame_hdr = segment.p_vaddr;
		if (segment.p_type != PT_LOAD || segment.p_offset >= file->bytes.size)
			continue;
		segment.p_filesz = min(segment.p_filesz, file->bytes.size - segment.p_offset);
		TRY(vector_append(&file->segments, segment));
	}
	return find_plts(file);
}

struct error *elf_file_open(const char *path, struct elf_file **ret)
{
	__cleanup(elf_file_destroy_p) struct elf_file *file = elf_file_new();
	long generation = 0;

	if (!file)
		return &error_no_memory;
	TRY(regular_file_open(path, &file->fd));
	if (fstat(file->fd, &file->status))
		return error_system(errno, "cannot read '%s'", path);
	file->path = strdup(path);
	if (!file->path)
		return &error_no_memory;
	TRY(file_watch_create(path, file->fd, false, &file->watch));
	/* The files of /proc and /sys are empty by their size, and reading some has effects. */
	if (file->status.st_size)
		file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	TRY(read_headers(file));
	if (!ioctl(file->fd, FS_IOC_GETVERSION, &generation))
		file->generation = (u32)generation;

	/* Descriptors are scarce, but libdw needs this one to find .dwo files beside the binary. */
	if (!elf_file_section(file, ".debug_addr").scn) {
		elf_cntl(file->elf, ELF_C_FDDONE);
		close_fd(&file->fd);
	}
	*ret = take(file);
	return NULL;
}

struct error *elf_file_adopt(char *bytes, size_t size, struct elf_file **ret)
{
	__cleanup(elf_file_destroy_p) struct elf_file *file = elf_file_new();
	__cleanup_free char *image = bytes;

	if (!file || !image)
		return &error_no_memory;
	TRY(vector_append(&file->owned, image));
	file->elf = elf_memory(take(image), size);
	TRY(read_headers(file));
	*ret = take(file);
	return NULL;
}

struct error *elf_file_from_image(struct byte_span image, struct elf_file **ret)
{
	char *copy = malloc(image.size);

	return elf_file_adopt(copy ? memcpy(copy, image.data, image.size) : NULL, image.size, ret);
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return false;
	section->scn = elf_nextscn(file->elf, section->scn);
	if (!section->scn || !gelf_getshdr(section->scn, &section->header))
		return false;
	section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
	return true;
}

struct elf_section elf_file_section(const struct elf_file *file, const char *name)
{
	struct elf_section section = {};

	while (elf_file_next_section(file, &section)) {
		if (section.header.sh_type == SHT_NOBITS)
			continue;
		if (!strcmp(section.name, name) ||
		    (!strncmp(section.name, ".z", 2) && !strcmp(section.name + 2, name + 1)))
			return section;
	}
	return (struct elf_section){};
}

const GElf_Phdr *elf_file_segment_at_offset(const struct elf_file *file, u64 offset)
{
	vector_for_each(segment, &file->segments)
		if (offset - segment->p_offset < segment->p_filesz)
			return segment;
	return NULL;
}

const GElf_Phdr *elf_file_segment_at_address(const struct elf_file *file, u64 address)
{
	vector_for_each(segment, &file->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

bool elf_file_in_plt(const struct elf_file *file, u64 address)
{
	vector_for_each(plt, &file->plts)
		if (address - plt->header.sh_addr < plt->header.sh_size)
			return true;
	return false;
}

struct byte_span elf_file_bytes_from(const struct elf_file *file, u64 address)
{
	const GElf_Phdr *segment = elf_file_segment_at_address(file, address);

	if (!segment)
		return (struct byte_span){};
	return byte_span_from(
		(struct byte_span){ file->bytes.data + segment->p_offset, segment->p_filesz },
		address - segment->p_vaddr);
}

static struct error *visit_words(const struct elf_file *file, const GElf_Phdr *segment,
				 pointer_fn *visit, void *context)
{
	const size_t size = file->abi->word_size;

	for (u64 at = -segment->p_vaddr % size; at + size <= segment->p_filesz; at += size) {
		u64 word = 0;

		memcpy(&word, file->bytes.data + segment->p_offset + at, size);
		TRY(visit(segment->p_vaddr + at, word, context));
	}
	return NULL;
}

static struct error *visit_relocations(const struct elf_file *file, pointer_fn *visit,
				       void *context)
{
	struct elf_section section = {};
	GElf_Rela relocation;

	while (elf_file_next_section(file, &section)) {
		bool is_loaded =
			section.header.sh_type == SHT_RELA && section.header.sh_flags & SHF_ALLOC;
		Elf_Data *data = is_loaded ? elf_getdata(section.scn, NULL) : NULL;

		for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
			if (!GELF_R_SYM(relocation.r_info))
				TRY(visit(relocation.r_offset, relocation.r_addend, context));
		}
	}
	return NULL;
}

struct error *elf_file_visit_pointers(const struct elf_file *file, u32 flag, pointer_fn *visit,
				      void *context)
{
	if (file->header.e_type != ET_EXEC)
		return visit_relocations(file, visit, context);
	vector_for_each(segment, &file->segments) {
		if (segment->p_flags & flag)
			TRY(visit_words(file, segment, visit, context));
	}
	return NULL;
}
