#include "lib/capture/workload/exe_inspect.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "arch/host.h"
#include "lib/base/cleanup.h"
#include "lib/base/regular_file.h"

enum {
	/* The kernel's limits. */
	SCRIPT_DEPTH_MAX = 5,
	SCRIPT_LINE_MAX = 256,
};

static const char has_leak_check[] = "has LeakSanitizer, which fails under ptrace";

static void path_as_seen_by(pid_t pid, const char *path, char *ret, size_t size)
{
	snprintf(ret, size, "/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
}

static void check_privilege(const char *path, struct program *program)
{
	struct stat status;

	if (stat(path, &status))
		return;
	if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	    (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
	    (getuid() && getxattr(path, "security.capability", NULL, 0) > 0)) {
		program->no_agent = "is set-user-ID or otherwise privileged";
		program->gains_privilege = getuid();
	}
	if (program->gains_privilege)
		program->no_tracer = program->no_agent;
}

/* Another C library, or an older one, would fail to load the agent and so end the program. */
static bool is_own_loader(const char *loader, pid_t pid)
{
	struct stat own, theirs;
	char path[PATH_MAX];

	path_as_seen_by(pid, loader, path, sizeof(path));
	return !stat(host_system.loader, &own) && !stat(path, &theirs) &&
	       own.st_dev == theirs.st_dev && own.st_ino == theirs.st_ino;
}

static const char *loader_of(Elf *elf)
{
	size_t size, count = 0;
	const char *image = elf_rawfile(elf, &size);
	GElf_Phdr header;

	elf_getphdrnum(elf, &count);
	for (size_t i = 0; image && i < count && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_INTERP && header.p_offset < size &&
		    memchr(image + header.p_offset, 0, size - header.p_offset))
			return image + header.p_offset;
	}
	return NULL;
}

static bool has_string(const Elf_Data *strings, const char *string)
{
	return strings && strings->d_buf &&
	       memmem(strings->d_buf, strings->d_size, string, strlen(string));
}

static void check_sanitizers(Elf *elf, Elf_Scn *dynamic, size_t strings_index,
			     struct program *program)
{
	Elf_Data *strings = elf_getdata(elf_getscn(elf, strings_index), NULL),
		 *entries = elf_getdata(dynamic, NULL);
	GElf_Dyn entry;

	if (has_string(strings, "__asan_init") || has_string(strings, "__lsan_") ||
	    has_string(strings, "liblsan.so"))
		program->no_tracer = has_leak_check;
	if (has_string(strings, "__tsan_init") || has_string(strings, "__msan_init"))
		program->no_agent = "has a sanitizer that must see every signal";
	for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
		const char *name = entry.d_tag == DT_NEEDED ?
					   elf_strptr(elf, strings_index, entry.d_un.d_val) :
					   NULL;

		if (name && (strstr(name, "libasan.so") || strstr(name, "libclang_rt.asan")))
			snprintf(program->first_library, sizeof(program->first_library), "%s",
				 name);
	}
}

static void check_elf(Elf *elf, pid_t pid, struct program *program)
{
	const char *loader = loader_of(elf);
	size_t names = 0;
	GElf_Shdr header;

	if (!loader)
		program->no_agent = "is statically linked";
	else if (!is_own_loader(loader, pid))
		program->no_agent = "uses another C library than xperf";

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (header.sh_type == SHT_DYNAMIC)
			check_sanitizers(elf, section, header.sh_link, program);
		else if (!strcmp(name, ".go.buildinfo") || !strcmp(name, ".note.go.buildid"))
			program->no_agent =
				"is a Go program, which handles signals without the C library";
	}
}

void exe_inspect(const char *path, pid_t pid, struct program *ret)
{
	char line[SCRIPT_LINE_MAX + 1], interpreter[PATH_MAX];
	__cleanup_close int fd = -1;
	Elf *elf;

	*ret = (struct program){};
	for (int depth = 0; depth < SCRIPT_DEPTH_MAX; depth++) {
		char *name;

		close_fd(&fd);
		error_destroy(regular_file_open(path, &fd));
		memset(line, 0, sizeof(line));
		if (pread(fd, line, SCRIPT_LINE_MAX, 0) < 2 || strncmp(line, "#!", 2))
			break;
		name = line + 2 + strspn(line + 2, " \t");
		name[strcspn(name, " \t\n")] = '\0';
		path_as_seen_by(pid, name, interpreter, sizeof(interpreter));
		path = interpreter;
	}

	elf_version(EV_CURRENT);
	elf = fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
	if (elf && elf_kind(elf) == ELF_K_ELF)
		check_elf(elf, pid, ret);
	else
		ret->no_agent = "is not an ELF program that xperf can read";
	elf_end(elf);
	check_privilege(path, ret);
}

void program_add_preload(struct program *program, const char *libraries)
{
	if (strstr(libraries, "asan") || strstr(libraries, "lsan"))
		program->no_tracer = has_leak_check;
}
