#include "lib/capture/synthesize.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "lib/capture/capture.h"
#include "lib/data/record_write.h"

enum {
	POKE_MAX_SIZE = 32 << 10
};

static void end_record(struct buffer *out, size_t start, const char *text, pid_t pid, pid_t tid,
		       u64 time)
{
	const struct record_trailer trailer = { .pid = pid, .tid = tid, .time = time };

	if (text)
		buffer_add(out, text, strlen(text) + 1);
	record_pad(out, start);
	buffer_add(out, &trailer, sizeof(trailer));
	record_end(out, start);
}

void synthesize_name(struct buffer *out, pid_t pid, pid_t tid, const char *name, u64 time,
		     bool is_exec)
{
	size_t start =
		record_begin(out, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	buffer_add_u32(out, pid);
	buffer_add_u32(out, tid);
	end_record(out, start, name, pid, tid, time);
}

static bool is_new_mapping(struct reported_maps *reported, u64 start, const char *line)
{
	u64 *known = reported ? reported_maps_get(reported, start) : NULL;
	u64 hash = hash_string(line);

	if (!known)
		return true;
	if (*known == hash)
		return false;
	*known = hash;
	return true;
}

void synthesize_maps(struct buffer *out, pid_t pid, u64 time, struct reported_maps *reported)
{
	__cleanup_buffer struct buffer maps = {};
	char *rest = *proc_read(&maps, pid, "maps") ? maps.data : NULL;

	for (char *line; (line = strsep(&rest, "\n"));) {
		struct mmap2_body map = { .pid = pid, .tid = pid };
		int name_at = 0;
		char access[5];
		size_t start;
		u64 end;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &map.start, &end, access, &map.offset, &map.major, &map.minor,
			   &map.inode, &name_at) != 7 ||
		    access[2] != 'x' || !is_new_mapping(reported, map.start, line))
			continue;
		map.size = end - map.start;
		map.prot = PROT_EXEC | (access[0] == 'r' ? PROT_READ : 0) |
			   (access[1] == 'w' ? PROT_WRITE : 0);
		map.flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
		start = record_begin(out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
		buffer_add(out, &map, sizeof(map));
		end_record(out, start, line[name_at] ? line + name_at : "//anon", pid, pid, time);
	}
}

void synthesize_process(struct buffer *out, pid_t pid)
{
	__cleanup_buffer struct buffer name = {};
	struct pid_list threads = {};

	out->failed |= !!proc_list_threads(pid, &threads);
	vector_for_each(tid, &threads)
		synthesize_name(out, pid, *tid, proc_thread_name(&name, *tid), 0, false);
	vector_deinit(&threads);
	synthesize_maps(out, pid, 0, NULL);
}

static void add_kernel_map(struct buffer *out, u64 address, u64 size, u64 offset, const char *name)
{
	size_t start = record_begin(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);

	buffer_add_u32(out, -1);
	buffer_add_u32(out, 0);
	buffer_add_u64(out, address);
	buffer_add_u64(out, size);
	buffer_add_u64(out, offset);
	end_record(out, start, name, -1, 0, 0);
}

/* It is among the first lines. Reading on to _etext would take longer than `record true` does. */
static u64 kernel_text_address(void)
{
	__cleanup_fclose FILE *symbols = fopen("/proc/kallsyms", "re");
	char name[8];
	u64 address;

	while (symbols && fscanf(symbols, "%" SCNx64 " %*c %7s%*[^\n]", &address, name) == 2) {
		if (!strcmp(name, "_text"))
			return address;
		if (!strcmp(name, "_etext"))
			break;
	}
	return 0;
}

void synthesize_kernel(struct buffer *out)
{
	const u64 text = kernel_text_address();
	__cleanup_fclose FILE *modules = fopen("/proc/modules", "re");
	char name[64], bracketed[sizeof(name) + 2];
	u64 size, address, end = host_system.kernel_end;
	__cleanup_buffer struct buffer module_maps = {};

	while (modules && fscanf(modules, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64 "%*[^\n]", name,
				 &size, &address) == 3) {
		if (!address)
			continue;
		snprintf(bracketed, sizeof(bracketed), "[%s]", name);
		add_kernel_map(&module_maps, address, size, 0, bracketed);
		end = min(end, address);
	}
	if (!text)
		return;
	add_kernel_map(out, text, end - text, text, "[kernel.kallsyms]_text");
	buffer_add(out, module_maps.data, module_maps.size);
}

static void add_poke(struct buffer *out, const struct sample *sample, u16 misc, u64 address,
		     struct byte_span code)
{
	size_t start = record_begin(out, PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_USER | misc);
	const u16 old_and_new_size[] = { 0, code.size };

	buffer_add_u64(out, address);
	buffer_add(out, old_and_new_size, sizeof(old_and_new_size));
	buffer_add(out, code.data, code.size);
	end_record(out, start, NULL, sample->pid, sample->tid, sample->time);
}

void synthesize_pokes(struct buffer *out, const struct sample *sample, u64 address,
		      struct byte_span code)
{
	for (size_t at = 0; !at || at < code.size; at += POKE_MAX_SIZE)
		add_poke(out, sample, at ? POKE_CONTINUES : 0, address + at,
			 (struct byte_span){ code.data + at,
					     min(code.size - at, (size_t)POKE_MAX_SIZE) });
}

void synthesize_lost(struct buffer *out, u64 count, u64 time)
{
	size_t start = record_begin(out, PERF_RECORD_LOST, 0);

	buffer_add_u64(out, 0);
	buffer_add_u64(out, count);
	end_record(out, start, NULL, -1, -1, time);
}

void synthesize_count(struct buffer *out, pid_t pid, pid_t tid, u64 id, u64 value, u64 time)
{
	const struct record_trailer trailer = { pid, tid, time, .id = id };
	size_t start = record_begin(out, PERF_RECORD_READ, 0);

	buffer_add_u32(out, pid);
	buffer_add_u32(out, tid);
	buffer_add_u64(out, value);
	buffer_add(out, &trailer, sizeof(trailer));
	record_end(out, start);
}
