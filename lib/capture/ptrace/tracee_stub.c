#include "lib/capture/ptrace/tracee_stub.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>

#include "lib/base/proc.h"
#include "lib/capture/remote_memory.h"

/* The end of the vDSO's last page, which the kernel pads with zeros. */
struct padding {
	u64 margin[4]; /* the image itself ends with a few zeros */
	u64 code[3];
};

/* Like a system call, it changes only rax, rcx and r11. */
static const u8 stub[sizeof((struct padding){}.code)] = {
	0x0f, 0x05,		/* syscall */
	0x59,			/* pop %rcx */
	0x48, 0x01, 0xc8,	/* add %rcx, %rax */
	0x48, 0x39, 0xc8,	/* cmp %rcx, %rax */
	0x48, 0x0f, 0x4c, 0xc1, /* cmovl %rcx, %rax: an error adds nothing */
	0x5e,			/* pop %rsi */
	0x5a,			/* pop %rdx */
	0x41, 0x5a,		/* pop %r10 */
	0x9d,			/* popf */
	0x59,			/* pop %rcx */
	0x5c,			/* pop %rsp */
	0xff, 0xe1,		/* jmp *%rcx */
};

static u64 end_of_vdso(pid_t tid)
{
	__cleanup_buffer struct buffer text = {};
	const char *maps = proc_read(&text, tid, "maps"), *line = strstr(maps, "  [vdso]\n");

	if (!line)
		return 0;
	while (line > maps && line[-1] != '\n')
		line--;
	return strtoull(strchr(line, '-') + 1, NULL, 16);
}

u64 stub_install(pid_t tid)
{
	u64 end = end_of_vdso(tid), address = end - sizeof(stub);
	struct padding padding;

	if (!end ||
	    remote_read(tid, end - sizeof(padding), &padding, sizeof(padding)) != sizeof(padding))
		return 0;
	if (!memcmp(padding.code, stub, sizeof(stub)))
		return address;
	if (memcmp(&padding, &(struct padding){}, sizeof(padding)))
		return 0;

	/* As with a debugger's breakpoint, the process gets a copy of the page. */
	memcpy(padding.code, stub, sizeof(stub));
	for (size_t i = 0; i < ARRAY_SIZE(padding.code); i++) {
		if (ptrace(PTRACE_POKETEXT, tid, address + i * sizeof(u64), padding.code[i]))
			return 0;
	}
	return address;
}
