/* The exceptions of SSE and AVX. MXCSR has a sticky flag for each, and further up a mask. */
#include <xmmintrin.h>

#include "arch/host.h"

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
