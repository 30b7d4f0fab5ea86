#include "lib/capture/python/python_find.h"

#include <gelf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "lib/base/proc.h"
#include "lib/base/regular_file.h"

enum {
	PUBLISHED_SIZE = 1024, /* holds any _Py_DebugOffsets */
};

/* What one file has. Addresses are as it was linked, and 0 for what it lacks. */
struct python_file {
	Elf *elf;
	bool is_python;
	u64 runtime;
	u64 version;
	Elf_Scn *constants;
};

static void read_exports(struct python_file *file, Elf_Scn *section, size_t names_index)
{
	const Elf_Data *names = elf_getdata(elf_getscn(file->elf, names_index), NULL);
	Elf_Data *symbols;
	GElf_Sym symbol;

	if (!names || !names->d_buf ||
	    !memmem(names->d_buf, names->d_size, "Py_GetVersion", sizeof("Py_GetVersion")))
		return;
	symbols = elf_getdata(section, NULL);
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, names_index, symbol.st_name);

		if (!name || symbol.st_shndx == SHN_UNDEF)
			continue;
		if (!strcmp(name, "Py_GetVersion"))
			file->is_python = true;
		else if (!strcmp(name, "_PyRuntime"))
			file->runtime = symbol.st_value;
		else if (!strcmp(name, "Py_Version"))
			file->version = symbol.st_value;
	}
}

/* From 3.10 the runtime has a section of its own, which a program without symbols still has. */
static void read_sections(struct python_file *file)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(file->elf, names, header.sh_name) ?: "";

		if (header.sh_type == SHT_DYNSYM) {
			read_exports(file, section, header.sh_link);
		} else if (!strcmp(name, ".rodata")) {
			file->constants = section;
		} else if (!strcmp(name, ".PyRuntime")) {
			file->is_python = true;
			file->runtime = header.sh_addr;
		}
	}
}

/* The first that is loaded and ends after @address. */
static bool find_segment(Elf *elf, u64 address, GElf_Phdr *ret)
{
	for (int i = 0; gelf_getphdr(elf, i, ret); i++) {
		if (ret->p_type == PT_LOAD && address < ret->p_vaddr + ret->p_memsz)
			return true;
	}
	return false;
}

/* Empty unless the file has them all. */
static struct byte_span bytes_at(Elf *elf, u64 address, size_t size)
{
	const Elf_Data *data;
	GElf_Phdr segment;

	if (!address || !find_segment(elf, address, &segment))
		return (struct byte_span){};
	data = elf_getdata_rawchunk(elf, address - segment.p_vaddr + segment.p_offset, size,
				    ELF_T_BYTE);
	return data ? (struct byte_span){ data->d_buf, size } : (struct byte_span){};
}

/* Before 3.11 no symbol has it, but the tag for __pycache__ does: "cpython-310". */
static unsigned int minor_version(const struct python_file *file)
{
	static const char tag[] = "cpython-3";
	const struct byte_span version = bytes_at(file->elf, file->version, sizeof(u32));
	const Elf_Data *constants;
	const char *at;
	char digits[3] = "";

	if (version.size)
		return version.data[3] == 3 ? version.data[2] : 0;
	constants = elf_getdata(file->constants, NULL);
	if (!constants || !constants->d_buf || constants->d_size < sizeof(digits))
		return 0;
	at = memmem(constants->d_buf, constants->d_size - sizeof(digits), tag, strlen(tag));
	if (at)
		memcpy(digits, at + strlen(tag), sizeof(digits) - 1);
	return strtoul(digits, NULL, 10);
}

/* The file at @path is mapped from @start on. */
static struct python_runtime inspect(const char *path, u64 start)
{
	struct python_runtime found = {};
	__cleanup_close int fd = -1;
	struct python_file file = {};
	GElf_Phdr first;

	error_destroy(regular_file_open(path, &fd));
	elf_version(EV_CURRENT);
	file.elf = fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
	read_sections(&file);
	found.is_present = file.is_python;
	if (file.is_python && file.runtime && gelf_getclass(file.elf) == ELFCLASS64 &&
	    find_segment(file.elf, 0, &first)) {
		found.address = start - (first.p_vaddr - first.p_offset) + file.runtime;
		found.layout = python_layout_of(minor_version(&file),
						bytes_at(file.elf, file.runtime, PUBLISHED_SIZE));
	}
	elf_end(file.elf);
	return found;
}

struct python_runtime python_find(pid_t pid)
{
	static const char format[] = "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64;
	char program[PATH_MAX] = "", exe[32], path[sizeof(exe) + PATH_MAX];
	__cleanup_buffer struct buffer maps = {};
	char *rest = *proc_read(&maps, pid, "maps") ? maps.data : NULL;
	struct python_runtime found = {};
	bool has_lost_library = false;

	snprintf(exe, sizeof(exe), "/proc/%d/exe", pid);
	if (readlink(exe, program, sizeof(program) - 1) < 0)
		return found;
	for (char *line; !found.is_present && (line = strsep(&rest, "\n"));) {
		const char *name = strchr(line, '/');
		const bool is_program = name && !strcmp(name, program);
		u64 start, end, offset;

		if (!name || (!is_program && !path_may_be_python(name)))
			continue;
		if (sscanf(line, format, &start, &end, &offset) != 3 || offset)
			continue;
		if (is_program) {
			found = inspect(exe, start);
			continue;
		}
		snprintf(path, sizeof(path), "/proc/%d/root%s", pid, name);
		/* An upgrade may have replaced it since, and then only root can get at it. */
		if (access(path, R_OK))
			snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
				 start, end);
		found = inspect(path, start);
		has_lost_library |= strstr(name, "/libpython") && access(path, R_OK);
	}
	found.is_present |= has_lost_library;
	return found;
}
