/* An XSAVE image in the standard (uncompacted) form, which both ptrace and signal frames hold. */
#pragma once

#include <signal.h>

#include "arch/host.h"

enum {
	XSAVE_X87_STATUS_OFFSET = 2,
	XSAVE_X87_TAGS_OFFSET = 4,
	XSAVE_MXCSR_OFFSET = 24,
	XSAVE_X87_OFFSET = 32,
	XSAVE_XMM_OFFSET = 160,
	XSAVE_LEGACY_SIZE = 512, /* an FXSAVE image; the in-use bits follow it */
	XSAVE_HEADER_SIZE = 64,
};

/* Takes vectors of up to @max_qwords from the @size bytes at @image. False if it holds nothing. */
bool xsave_extract(const struct host_layout *layout, const void *image, size_t size,
		   unsigned int max_qwords, struct vector_state *ret);

/* What the kernel says of the image in a signal frame; NULL if that is FXSAVE's. */
static inline const struct _fpx_sw_bytes *about_xsave(const ucontext_t *context)
{
	const struct _fpx_sw_bytes *about = (const void *)((const u8 *)context->uc_mcontext.fpregs +
							   XSAVE_LEGACY_SIZE - sizeof(*about));

	return about->magic1 == FP_XSTATE_MAGIC1 ? about : NULL;
}
