/* The machine code that the tracer puts into a process. */
#include "arch/host.h"

/* Like a system call, it changes only rax, rcx and r11. */
const u8 host_stub[HOST_STUB_SIZE] = {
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

struct stub_frame host_stub_frame(const struct call_regs *earlier)
{
	return (struct stub_frame){
		.count = earlier->result,
		.rsi = earlier->args[1],
		.rdx = earlier->args[2],
		.r10 = earlier->args[3],
		.flags = earlier->all.user.eflags,
		.rip = earlier->ip,
		.rsp = earlier->sp,
	};
}

/* mov $SYS_execve, %al; syscall; ud2. The first exec returns 0 in RAX. */
const u8 host_exec_stub[sizeof(long)] = { 0xb0, SYS_execve, 0x0f, 0x05, 0x0f, 0x0b };
