/* The modes and exceptions of SSE and AVX. Each exception has a sticky flag, and a mask. */
#include <sys/ptrace.h>
#include <xmmintrin.h>

#include "arch/host.h"
#include "arch/insn.h"

enum {
	MXCSR_FLAGS = 0x3f,
	MXCSR_MASK_SHIFT = 7,
	SIMD_EXCEPTION = 19, /* the trap number */
};

static u32 mxcsr_of(const ucontext_t *context)
{
	return context ? context->uc_mcontext.fpregs->mxcsr : _mm_getcsr();
}

u32 host_unmasked_exceptions(const ucontext_t *context)
{
	return ~mxcsr_of(context) >> MXCSR_MASK_SHIFT & MXCSR_FLAGS;
}

void host_set_unmasked_exceptions(ucontext_t *context, u32 exceptions)
{
	u32 mxcsr = (mxcsr_of(context) | MXCSR_FLAGS << MXCSR_MASK_SHIFT) &
		    ~(exceptions << MXCSR_MASK_SHIFT);

	if (context)
		context->uc_mcontext.fpregs->mxcsr = mxcsr;
	else
		_mm_setcsr(mxcsr);
}

u32 host_raised_exceptions(const ucontext_t *context)
{
	return mxcsr_of(context) & MXCSR_FLAGS;
}

void host_set_raised_exceptions(ucontext_t *context, u32 exceptions)
{
	u32 *mxcsr = &context->uc_mcontext.fpregs->mxcsr;

	*mxcsr = (*mxcsr & ~MXCSR_FLAGS) | exceptions;
}

bool host_is_fp_exception(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_TRAPNO] == SIMD_EXCEPTION;
}

static u32 mode_bits(unsigned int mode)
{
	return (mode & FP_MODE_FTZ ? MXCSR_FTZ : 0) | (mode & FP_MODE_DAZ ? MXCSR_DAZ : 0);
}

void host_add_fp_mode(unsigned int mode)
{
	_mm_setcsr(_mm_getcsr() | mode_bits(mode));
}

void host_add_tracee_fp_mode(pid_t tid, unsigned int mode)
{
	struct user_fpregs_struct regs;

	if (!mode || ptrace(PTRACE_GETFPREGS, tid, 0, &regs))
		return;
	regs.mxcsr |= mode_bits(mode);
	ptrace(PTRACE_SETFPREGS, tid, 0, &regs);
}
