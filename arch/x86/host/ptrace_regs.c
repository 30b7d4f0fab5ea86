/* A stopped thread, as its tracer sees it. */
#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "arch/x86/host/xsave.h"

static void copy_gprs(const struct user_regs_struct *regs, u64 *gprs)
{
	const u64 values[HOST_NR_GPRS] = {
		regs->rax, regs->rbx, regs->rcx, regs->rdx,    regs->rsi, regs->rdi,
		regs->rbp, regs->rsp, regs->rip, regs->eflags, regs->cs,  regs->ss,
		regs->ds,  regs->es,  regs->fs,	 regs->gs,     regs->r8,  regs->r9,
		regs->r10, regs->r11, regs->r12, regs->r13,    regs->r14, regs->r15,
	};

	memcpy(gprs, values, sizeof(values));
}

bool host_read_tracee(pid_t tid, const struct host_layout *layout, unsigned int max_qwords,
		      u64 *ret_gprs, struct vector_state *ret)
{
	u64 image[ALIGN(layout->size, sizeof(u64)) / sizeof(u64)];
	struct iovec xsave = { image, sizeof(image) };
	int regset = layout->size > XSAVE_LEGACY_SIZE ? NT_X86_XSTATE : NT_PRFPREG;
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, 0, &regs) || ptrace(PTRACE_GETREGSET, tid, regset, &xsave))
		return false;
	copy_gprs(&regs, ret_gprs);
	return xsave_extract(layout, image, xsave.iov_len, max_qwords, ret);
}

u64 host_thread_pointer(pid_t tid)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, 0, &regs))
		return 0;
	return regs.cs == X86_USER_CS_64 ? regs.fs_base : regs.gs_base;
}

bool host_read_call(pid_t tid, struct call_regs *ret)
{
	struct user_regs_struct user;

	if (ptrace(PTRACE_GETREGS, tid, 0, &user))
		return false;
	*ret = (struct call_regs){
		.number = user.orig_rax,
		.result = user.rax,
		.args = { user.rdi, user.rsi, user.rdx, user.r10, user.r8, user.r9 },
		.ip = user.rip,
		.sp = user.rsp,
		.is_64_bit = user.cs == X86_USER_CS_64,
		.all = { user },
	};
	return true;
}

bool host_write_call(pid_t tid, const struct call_regs *regs)
{
	struct user_regs_struct user = regs->all.user;

	user.orig_rax = regs->number;
	user.rax = regs->result;
	user.rdi = regs->args[0];
	user.rsi = regs->args[1];
	user.rdx = regs->args[2];
	user.r10 = regs->args[3];
	user.r8 = regs->args[4];
	user.r9 = regs->args[5];
	user.rip = regs->ip;
	user.rsp = regs->sp;
	return !ptrace(PTRACE_SETREGS, tid, 0, &user);
}

/* RAX has the number on the way in, and the result on the way out. */
void host_reload_call(struct call_regs *regs)
{
	regs->result = regs->number;
	regs->number = NO_CALL;
}
