/* One open ELF file. libelf is not thread-safe, so its owner locks around any use. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "arch/abi.h"
#include "lib/base/vector.h"
#include "lib/perf/build_id.h"

struct elf_section {
	Elf_Scn *scn; /* NULL if there is no such section */
	GElf_Shdr header;
	const char *name;
};

struct elf_file {
	Elf *elf;
	char *path; /* NULL for an image */
	struct stat status;
	u64 generation; /* of the inode; 0 if the file system has none */
	struct byte_span bytes;
	GElf_Ehdr header;
	struct build_id id;
	const struct abi *abi; /* NULL if xperf does not know it */
	VECTOR(GElf_Phdr) segments;
	VECTOR(struct elf_section) plts;
	u64 eh_frame_hdr; /* its address; 0 if there is none */

	int fd;
	struct file_watch *watch;
	VECTOR(void *) owned; /* the image, and decompressed sections */
};

__must_check struct error *elf_file_open(const char *path, struct elf_file **ret);
/* Takes over @bytes, also on failure. */
__must_check struct error *elf_file_adopt(char *bytes, size_t size, struct elf_file **ret);
/* Copies @image. */
__must_check struct error *elf_file_from_image(struct byte_span image, struct elf_file **ret);
void elf_file_destroy(struct elf_file *file);
DEFINE_CLEANUP(struct elf_file, elf_file_destroy)

/* Steps @section, which starts as all zeros, to the next section. False after the last. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);

/* Finds only sections with contents. ".debug_x" finds ".zdebug_x" too. */
struct elf_section elf_file_section(const struct elf_file *file, const char *name);

/* The loaded segment that holds a byte of the file, or NULL. */
const GElf_Phdr *elf_file_segment_at_offset(const struct elf_file *file, u64 offset);
const GElf_Phdr *elf_file_segment_at_address(const struct elf_file *file, u64 address);

bool elf_file_in_plt(const struct elf_file *file, u64 address);

/* From @address to the end of its segment; empty if the file has no such address. */
struct byte_span elf_file_bytes_from(const struct elf_file *file, u64 address);

typedef struct error *pointer_fn(u64 address, u64 target, void *context);

/*
 * Visits the words of data that hold an address in the file, which must have an ABI. In a program
 * at a fixed address no relocation marks them, so that is every word of the segments with @flag.
 */
__must_check struct error *elf_file_visit_pointers(const struct elf_file *file, u32 flag,
						   pointer_fn *visit, void *context);

/*
 * Readies the file for libdw, which would decompress every debug section, slowly
 * and without a limit: decompresses those that xperf needs, and hides the others.
 */
__must_check struct error *elf_file_unpack_dwarf(struct elf_file *file);

/* The symbols that Fedora and its kin keep in .gnu_debugdata; NULL if there are none. */
__must_check struct error *elf_file_open_minidebuginfo(const struct elf_file *file,
						       struct elf_file **ret);
