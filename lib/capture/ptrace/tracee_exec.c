#include "lib/capture/ptrace/tracee_exec.h"

#include <elf.h>
#include <limits.h>
#include <sys/ptrace.h>

#include "lib/base/buffer.h"
#include "lib/capture/remote_memory.h"

/* A new program's stack holds argc, then argv, envp and the auxiliary vector, each with its end. */
struct stack_reader {
	pid_t pid;
	u64 address;
	u64 words[64];
	size_t at, nr;
	bool failed;
};

static u64 next_word(struct stack_reader *reader)
{
	if (reader->at == reader->nr) {
		reader->nr = remote_read(reader->pid, reader->address, reader->words,
					 sizeof(reader->words)) /
			     sizeof(u64);
		reader->address += reader->nr * sizeof(u64);
		reader->at = 0;
	}
	reader->failed |= !reader->nr;
	return reader->nr ? reader->words[reader->at++] : 0;
}

/* Copies entries of @width words up to, but without, the one that starts with zero. */
static void copy_list(struct stack_reader *reader, unsigned int width, struct buffer *out)
{
	for (u64 word; (word = next_word(reader));) {
		buffer_add_u64(out, word);
		for (unsigned int i = 1; i < width; i++)
			buffer_add_u64(out, next_word(reader));
	}
}

static bool read_64_bit_regs(pid_t pid, struct call_regs *regs)
{
	return host_read_call(pid, regs) && regs->is_64_bit;
}

bool tracee_extend_environment(pid_t pid, const char *entries, size_t size)
{
	__cleanup_buffer struct buffer lists = {};
	struct stack_reader reader = { .pid = pid };
	struct call_regs regs;
	u64 strings;

	if (!read_64_bit_regs(pid, &regs))
		return false;
	reader.address = regs.sp;
	strings = regs.sp - size;

	buffer_add_u64(&lists, next_word(&reader));
	copy_list(&reader, 1, &lists);
	buffer_add_u64(&lists, 0);
	copy_list(&reader, 1, &lists);
	for (size_t at = 0; at < size; at += strlen(entries + at) + 1)
		buffer_add_u64(&lists, strings + at);
	buffer_add_u64(&lists, 0);
	copy_list(&reader, 2, &lists);
	buffer_add_repeated(&lists, AT_NULL, sizeof(Elf64_auxv_t));

	/* The copy goes below the original, which stays valid until the stack pointer moves. */
	regs.sp = (strings - lists.size) & ~UINT64_C(15);
	return !reader.failed && !lists.failed && remote_write(pid, strings, entries, size) &&
	       remote_write(pid, regs.sp, lists.data, lists.size) && host_write_call(pid, &regs);
}

bool tracee_exec_again(pid_t pid)
{
	char link[32], path[PATH_MAX] = "";
	struct call_regs regs;
	ssize_t length;
	u64 argc = 0;
	long word;

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	length = readlink(link, path, sizeof(path) - 1);
	if (length < 0 || !read_64_bit_regs(pid, &regs) ||
	    remote_read(pid, regs.sp, &argc, sizeof(argc)) != sizeof(argc))
		return false;
	regs.args[0] = regs.sp - sizeof(path);
	regs.args[1] = regs.sp + sizeof(u64);
	regs.args[2] = regs.args[1] + (argc + 1) * sizeof(u64);
	memcpy(&word, host_exec_stub, sizeof(word));
	return remote_write(pid, regs.args[0], path, length + 1) &&
	       !ptrace(PTRACE_POKETEXT, pid, regs.ip, word) && host_write_call(pid, &regs);
}
