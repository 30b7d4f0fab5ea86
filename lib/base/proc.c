#include "lib/base/proc.h"

#include <elf.h>
#include <sys/auxv.h>

#include "lib/base/file.h"

const char *proc_field(const char *text, const char *key)
{
	for (const char *at = text; (at = strstr(at, key)); at++) {
		const char *colon = at + strlen(key);

		colon += strspn(colon, " \t");
		if ((at == text || at[-1] == '\n') && *colon == ':')
			return colon + 1 + strspn(colon + 1, " \t");
	}
	return NULL;
}

bool proc_field_copy(const char *text, const char *key, struct buffer *out)
{
	const char *value = proc_field(text, key);

	if (value)
		buffer_add(out, value, strcspn(value, "\n"));
	return value;
}

u64 proc_field_number(const char *text, const char *key, int base)
{
	return strtoull(proc_field(text, key) ?: "", NULL, base);
}

const char *proc_read(struct buffer *text, pid_t id, const char *file)
{
	text->size = 0;
	error_destroy(file_read(text, "/proc/%d/%s", id, file));
	return buffer_string(text);
}

const char *proc_thread_name(struct buffer *text, pid_t tid)
{
	if (*proc_read(text, tid, "comm"))
		text->size--; /* the newline */
	return buffer_string(text);
}

u64 proc_status_number(pid_t id, const char *key)
{
	__cleanup_buffer struct buffer status = {};

	return proc_field_number(proc_read(&status, id, "status"), key, 10);
}

const char *proc_getenv(struct buffer *text, pid_t pid, const char *name)
{
	const char *entries = proc_read(text, pid, "environ"), *value = NULL;
	size_t length = strlen(name);

	/* The last one counts, as it does for the dynamic linker. */
	for (size_t at = 0; at < text->size && !text->failed; at += strlen(entries + at) + 1) {
		if (!strncmp(entries + at, name, length) && entries[at + length] == '=')
			value = entries + at + length + 1;
	}
	return value;
}

static struct error *list_numbered_entries(const char *path, struct pid_list *list)
{
	__cleanup_closedir DIR *dir = opendir(path);
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		pid_t id = atoi(entry->d_name);

		if (id)
			TRY(vector_append(list, id));
	}
	return NULL;
}

struct error *proc_list_threads(pid_t pid, struct pid_list *list)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_numbered_entries(path, list);
}

struct error *proc_list_processes(struct pid_list *list)
{
	return list_numbered_entries("/proc", list);
}

char proc_state(pid_t tid)
{
	__cleanup_buffer struct buffer status = {};

	return *(proc_field(proc_read(&status, tid, "status"), "State") ?: "X");
}

bool proc_is_alive(pid_t id, bool any_thread)
{
	/* A main thread that exits first stays a zombie until the others follow. */
	return !strchr("XZ", proc_state(id)) ||
	       (any_thread && proc_status_number(id, "Threads") > 1);
}

struct byte_span vdso_of_host(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct byte_span){};
	/* The section headers come last. */
	return (struct byte_span){ (const u8 *)header,
				   header->e_shoff + header->e_shnum * header->e_shentsize };
}
