/* The way back from a signal handler without sigreturn(). */
#include "arch/x86/host/xsave.h"

/* The kernel disarms such a stack for the handler, and sigreturn() arms it again. */
#define STACK_AUTODISARM (1u << 31)

/* It lies right below the red zone of the interrupted stack. */
struct return_block {
	u64 flags;
	u64 mask;
	u64 kept[8];
	u64 scratch[6]; /* what setting the mask overwrites */
	u64 ip;
};

_Static_assert(sizeof(struct return_block) == 136, "the offsets below");

__attribute__((noreturn)) void return_by_block(const struct return_block *block, const void *xsave,
					       u64 components);
extern const char return_unblocked[] __attribute__((visibility("hidden")));
extern const char return_jump[] __attribute__((visibility("hidden")));

/*
 * Signals are let in only on the program's own stack. RCX is free for the jump, because a syscall
 * instruction overwrites it. With IRETQ instead, QEMU before 9.1 would fault.
 */
/* clang-format off */
#define LOAD(offset, regs) \
	".set .Lat, " #offset "\n.irp reg, " regs "\nmov .Lat(%rsp), %\\reg\n.set .Lat, .Lat + 8\n.endr\n"
__asm__(".pushsection .text\n"
	".type return_by_block, @function\n"
	"return_by_block:\n"
	"mov %edx, %eax; shr $32, %rdx; xrstor64 (%rsi)\n"
	"pushq (%rdi); popfq\n"
	"mov %rdi, %rsp\n"
	LOAD(16, "rbx, rbp, r8, r9, r12, r13, r14, r15")
	".cfi_startproc; .cfi_signal_frame; .cfi_def_cfa_offset 136 + 128; .cfi_offset %rip, -136\n"
	/* rt_sigprocmask(SIG_SETMASK, &block->mask, NULL, 8) */
	"mov $14, %eax; mov $2, %edi; lea 8(%rsp), %rsi; mov $0, %edx; mov $8, %r10d; syscall\n"
	"return_unblocked:\n"
	LOAD(80, "rax, rdx, rsi, rdi, r10, r11, rcx")
	"lea 136 + 128(%rsp), %rsp; .cfi_def_cfa_offset 0; .cfi_register %rip, %rcx\n"
	"return_jump: jmp *%rcx; .cfi_endproc\n"
	".size return_by_block, . - return_by_block\n"
	".popsection");
/* clang-format on */

/* Only sigreturn() can unwind one. */
static bool has_shadow_stack(void)
{
	u64 pointer = 0;

	__asm__ volatile("rdsspq %0" : "+r"(pointer));
	return pointer;
}

static struct return_block *push_block(const ucontext_t *context, u64 ip)
{
	const greg_t *regs = context->uc_mcontext.gregs;
	struct return_block *block = (struct return_block *)(regs[REG_RSP] - HOST_RED_ZONE) - 1;

	*block = (struct return_block){
		.ip = ip,
		.flags = regs[REG_EFL],
		.mask = context->uc_sigmask.__val[0],
		.scratch = { regs[REG_RAX], regs[REG_RDX], regs[REG_RSI], regs[REG_RDI],
			     regs[REG_R10], regs[REG_R11] },
		.kept = { regs[REG_RBX], regs[REG_RBP], regs[REG_R8], regs[REG_R9], regs[REG_R12],
			  regs[REG_R13], regs[REG_R14], regs[REG_R15] },
	};
	return block;
}

void host_resume_if_restarting(const ucontext_t *context)
{
	const greg_t *regs = context->uc_mcontext.gregs;
	const char *at = (const char *)regs[REG_RIP];
	bool is_returning = at >= return_unblocked && at < return_jump;
	u64 ip = regs[at == return_jump ? REG_RCX : REG_RIP], ahead = regs[REG_RCX] - ip;
	/* RCX holds the end of a rewound syscall instruction; after one return, its start. */
	bool is_rewound =
		regs[REG_RAX] == SYS_restart_syscall && (ahead == HOST_SYSCALL_SIZE || !ahead);

	if (!(is_rewound || is_returning) || !about_xsave(context) || has_shadow_stack())
		return;
	if (context->uc_stack.ss_flags & STACK_AUTODISARM)
		raw_syscall(SYS_sigaltstack, &context->uc_stack, NULL);
	return_by_block(is_returning ? (const void *)regs[REG_RSP] : push_block(context, ip),
			context->uc_mcontext.fpregs, about_xsave(context)->xstate_bv);
}
